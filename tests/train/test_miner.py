import json
import random
import time

import lingo
import numpy as np
import pytest
import toy

import lowres_mt
from lowres_mt import Compute, Encoder, InputError, Miner, MinerSettings, Schedule, Scorer

ONE = Compute("cpu", threads=1)
SMALL = {"width": 48, "lstm": 32, "feed_forward": 32, "batch": 64, "tagger": "none"}


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    text = lingo.sentences(3000, 11)
    return toy.write_lines(tmp_path_factory.mktemp("pairs") / "a.tsv", (f"{s}\t{lingo.translated(s)}" for s in text))


@pytest.fixture(scope="module")
def student(pairs):
    settings = MinerSettings(width=96, batch=256)
    lowres_mt.train_miner(pairs, pairs.parent / "student", langs=lingo.LANGS, settings=settings, compute=ONE)
    return pairs.parent / "student"


def f1(model, size=600, parallel=60, **options):
    sources, targets, true = lingo.comparable(size, parallel, seed=77)
    with Miner(model, langs=lingo.LANGS, **options) as miner:
        found = {(pair.source, pair.target) for pair in miner.mine(sources, targets)}
    return 2 * len(found & true) / (len(found) + len(true))


def made(folder):
    return json.loads((folder / "lowres-mt.json").read_text())["made"]


def test_a_student_of_pairs_mines_and_scores_either_way_round(student):
    assert f1(student) > 0.95
    source, other = lingo.sentences(2, 78)
    with Scorer(student, langs=("de", "en")) as scorer:
        assert scorer.score(lingo.translated(source), source) > 0.5 > scorer.score(lingo.translated(other), source)
    assert made(student)["report"]["filters"]["length_ratio"]["true_pairs_discarded"] == 0


def test_a_trained_miner_refuses_other_languages(student):
    with pytest.raises(InputError, match=r"does not cover fr \(French\). Its nearest codes"):
        Miner(student, langs=("en", "fr"))


def test_a_student_can_be_the_first_stage(tmp_path, student, encoder):
    a, b, true = lingo.write_comparable(tmp_path, 3000, 100, seed=5)
    with Miner(encoder, langs=lingo.LANGS, first_stage=student, cache=False) as miner:
        summary = miner.run(a, b, tmp_path / "out.tsv")
    found = {tuple(line.split("\t")[:2]) for line in toy.read_lines(tmp_path / "out.tsv")}
    assert found >= true
    assert len(true) / len(found) > 0.9  # a shortlist gathers the best chance matches, and costs some precision
    assert summary.encoded < 1000


def test_a_teacher_and_monolingual_text_are_enough(tmp_path, cli, encoder):
    a, b, _ = lingo.write_comparable(tmp_path, 2000, 400, seed=6)
    command = "train", "miner", "--langs", "en", "de", "--mono", f"en={a}", "--mono", f"deu={b}", "--teacher", encoder
    done = cli(*command, "--width", "96", "--batch", "256", "--threads", "1", "-o", "model")
    assert made(tmp_path / "model")["report"]["mined"] == [pytest.approx(400, abs=8)]
    assert "Pairs mined in each round" in done.stderr
    assert f1(tmp_path / "model") > 0.9
    assert "already trained" in cli(*command, "--width", "96", "--batch", "256", "-o", "model").stderr


def test_the_papers_model_learns_and_its_vectors_ignore_padding(tmp_path, pairs):
    settings = MinerSettings("paper", epochs=16, learning_rate=0.01, filters=("length-ratio",), **SMALL)
    report = lowres_mt.train_miner(pairs, tmp_path / "m", langs=lingo.LANGS, settings=settings, compute=ONE)
    assert (report.retrieval > 90, report.filters_on, made(tmp_path / "m")["precision"]) == (
        True,
        ["length_ratio"],
        "int8",
    )
    assert f1(tmp_path / "m") > 0.85
    texts = ["", "?", *lingo.sentences(30, 1), " ".join(lingo.sentences(40, 2))]
    with Encoder(tmp_path / "m") as model:
        alone = np.stack([model.encode(text, "en") for text in texts])
        assert (alone * model.encode(texts, "en")).sum(axis=1).min() > 0.995
    with Scorer(tmp_path / "m", langs=lingo.LANGS) as scorer:
        assert scorer.score(texts[2], " ".join([lingo.translated(texts[2])] * 3)) == 0  # the filter


@pytest.mark.parametrize(
    ("without", "precision"),
    [
        (("word-vectors", "position", "pos", "retrieval", "contrastive"), "float32"),
        (("alignment", "refinement", "lstm", "classifier"), "int8"),
    ],
)
def test_parts_of_the_papers_model_can_be_left_out(tmp_path, pairs, without, precision):
    settings, schedule = MinerSettings("paper", without=without, **SMALL), Schedule(max_updates=10)
    options = {"langs": lingo.LANGS, "compute": ONE, "precision": precision}
    lowres_mt.train_miner(pairs, tmp_path / "m", settings=settings, schedule=schedule, **options)
    assert made(tmp_path / "m")["parity"]["mean_cosine"] > (0.99999 if precision == "float32" else 0.995)
    with Encoder(tmp_path / "m") as model:
        one, other = model.encode(["bababa cacaca", "cacaca bababa"], "en")
    assert len(one) == (48 if "lstm" in without else 64)
    assert one @ other > 0.999  # neither word is known, so only position or an LSTM could tell the two apart


def test_a_killed_run_resumes_to_the_same_model(tmp_path, cli, pairs):
    command = "train", "miner", pairs, "--langs", "en", "de", "--preset", "paper", "--tagger", "none", "--threads", "1"
    command += "--without", "word-vectors", "--width", "32", "--lstm", "32", "--max-updates", "150"
    with cli(*command, "-o", "broken", wait=False) as process:
        while not list(tmp_path.glob("broken.job/training/stage-0/update-*")):
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    assert "changed since it was begun: seed" in cli(*command, "--seed", "2", "-o", "broken", status=2).stderr
    for name in "broken", "whole":
        cli(*command, "-o", name)
    assert made(tmp_path / "broken")["fingerprint"] == made(tmp_path / "whole")["fingerprint"]


def test_adapting_teaches_one_language_and_leaves_the_others_alone(tmp_path, encoder):
    common = list(lingo.WORDS)[:60]
    swapped = dict(zip(common, common[1:30] + common[:1] + common[30:], strict=True))  # a relative, with false friends
    draw = random.Random(0)
    text = [draw.sample(common, 8) for _ in range(500)]
    new, known = [" ".join(map(swapped.get, words)) for words in text], [lingo.translated(" ".join(w)) for w in text]
    file = toy.write_lines(tmp_path / "a.tsv", map("\t".join, zip(known[100:], new[100:], strict=True)))
    settings = MinerSettings("adapt", learning_rate=0.02, epochs=8)
    lowres_mt.train_miner(file, tmp_path / "m", langs=("de", "cv"), init=encoder, settings=settings, compute=ONE)

    def retrieved(model):
        return ((model.encode(new[:100], "cv") @ model.encode(known[:100], "de").T).argmax(1) == range(100)).mean()

    with Encoder(encoder, cache=True) as before, Encoder(tmp_path / "m", cache=True) as after:
        assert retrieved(after) > retrieved(before) + 0.3
        assert (before.covers("cv"), after.covers("cv")) == (False, True)
    with Encoder(encoder) as before, Encoder(tmp_path / "m") as after:
        assert np.array_equal(before.encode(new, "en"), after.encode(new, "en"))


def test_adapting_can_find_its_own_pairs(tmp_path, encoder):
    a, b, _ = lingo.write_comparable(tmp_path, 400, 80, seed=8)
    options = {"langs": ("cv", "de"), "mono": {"cv": a, "de": b}, "init": encoder, "compute": ONE}
    report = lowres_mt.train_miner((), tmp_path / "m", settings=MinerSettings("adapt"), **options)
    assert report.mined == pytest.approx([80, 80], abs=5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pairs": ()}, "Name a file of pairs"),
        ({"teacher": "x"}, "needs --mono"),
        ({"mono": {"en": "x"}}, "Nothing would use"),
        ({"mono": {"en": "x"}, "settings": MinerSettings(rounds=1)}, "in both languages"),
        ({"mono": {"fr": "x"}, "settings": MinerSettings("paper", tagger="none")}, "not among --langs"),
        ({"init": "x"}, "--preset adapt"),
    ],
)
def test_calls_that_make_no_sense_are_refused(tmp_path, pairs, options, message):
    with pytest.raises(InputError, match=message):
        lowres_mt.train_miner(**{"pairs": pairs, "output": tmp_path / "m", "langs": lingo.LANGS, **options})


@pytest.mark.parametrize("options", [{"without": ("pos",)}, {"lstm": 8}, {"filters": ("size",)}, {"epochs": 0}])
def test_settings_that_make_no_sense_are_refused(options):
    with pytest.raises(InputError):
        MinerSettings(**options)


def test_too_few_pairs_are_refused(tmp_path):
    file = toy.write_lines(tmp_path / "a.tsv", (f"{s}\t{lingo.translated(s)}" for s in lingo.sentences(4, 0)))
    with pytest.raises(InputError, match="too few"):
        lowres_mt.train_miner(file, tmp_path / "m", langs=lingo.LANGS)
