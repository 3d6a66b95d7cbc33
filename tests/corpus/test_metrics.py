from random import Random

import pytest
import sacrebleu
import toy
from sacrebleu.significance import PairedTest

from lowres_mt import InputError, evaluate

GOLD = toy.sentences(200, seed=0)
WORSE = [" ".join(line.split()[1:]) if i % 2 else line for i, line in enumerate(GOLD)]


def test_scores_are_sacrebleus():
    evaluation = evaluate(WORSE, GOLD)
    assert evaluation.scores[0].bleu == sacrebleu.corpus_bleu(WORSE, [GOLD]).score
    assert evaluation.scores[0].chrf == sacrebleu.corpus_chrf(WORSE, [GOLD]).score
    assert "tok:13a" in evaluation.signatures["BLEU"]


def test_the_bootstrap_tells_a_real_gain_from_none():
    base, better, same = evaluate({"base": WORSE, "better": GOLD, "same": WORSE}, GOLD).scores
    assert base.bleu_p is None
    assert better.bleu_p < 0.01 > better.chrf_p
    assert same.bleu_p == same.chrf_p == 1


def test_the_bootstrap_is_sacrebleus_over_several_blocks_and_references():
    gold, random = toy.sentences(600, seed=1), Random(0)

    def spoilt():
        return [" ".join(word for word in line.split() if random.random() < 0.8) for line in gold]

    systems, references = {name: spoilt() for name in "abc"}, [gold, spoilt()]
    metrics = {"BLEU": sacrebleu.BLEU(force=True), "chrF": sacrebleu.CHRF()}
    signatures, table = PairedTest(list(systems.items()), metrics, references, test_type="bs")()
    ours = evaluate(systems, *references)
    assert list(ours.signatures.values()) == list(map(str, signatures.values()))
    for score, bleu, chrf in zip(ours.scores, table["BLEU"], table["chrF2"], strict=True):
        assert (score.bleu, score.chrf) == (bleu.score, chrf.score)
        assert (score.bleu_p, score.chrf_p) == pytest.approx((bleu.p_value, chrf.p_value), abs=0.002)
    assert 0.01 < ours.scores[1].bleu_p < 1


@pytest.mark.parametrize(
    ("text", "lang", "tokenizer"),
    [
        ("河内今天下大雨。", None, "zh"),
        ("河内今天下大雨。", "zho_Hant", "zh"),
        ("ខ្ញុំទៅផ្ទះ។", None, "char"),
        ("雨です", "ja", "char"),
    ],
)
def test_the_tokeniser_suits_the_script(text, lang, tokenizer):
    assert f"tok:{tokenizer}|" in evaluate([text], [text], lang=lang).signatures["BLEU"]


def test_unequal_files_are_refused():
    with pytest.raises(InputError, match="199 lines but the reference has 200"):
        evaluate(GOLD[1:], GOLD)
