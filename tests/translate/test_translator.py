import itertools
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import toy
from hypothesis import given
from hypothesis import strategies as st

from lowres_mt import Compute, Decoding, InputError, LowresError, Translator
from lowres_mt.corpus.limits import LINE_LIMIT
from lowres_mt.translate import pieces, workers
from lowres_mt.translate.families import FAMILIES

LINES = toy.sentences(100, seed=2)
GERMAN = [toy.german(line) for line in LINES]


def open_translator(model, **settings):
    return Translator(model, from_lang="en", to_lang="de", **settings)


@pytest.fixture(scope="module")
def translator(model):
    with open_translator(model, chunk_size=1500) as opened:
        yield opened


def test_a_string_a_list_and_a_stream(translator, capfd):
    assert translator.translate(LINES[0]) == GERMAN[0]
    assert translator.translate(LINES) == GERMAN
    assert translator.translate([]) == []
    assert capfd.readouterr() == ("", "")


def test_a_stream_is_lazy(translator):
    read = itertools.count()
    endless = (LINES[next(read) % 100] + "\r\n" for _ in itertools.count())
    assert list(itertools.islice(translator.stream(endless), 3)) == GERMAN[:3]
    assert next(read) < 200


def test_threads_share_a_translator(translator):
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(translator.translate, LINES)) == GERMAN
        assert list(pool.map(translator.translate, [LINES] * 8)) == [GERMAN] * 8


def test_every_sentence_of_a_long_line_is_translated(translator):
    assert translator.translate(" ".join(LINES * 3)) == " ".join(GERMAN * 3)


def test_blank_and_overlong_lines_keep_their_places(translator):
    with pytest.warns(UserWarning, match="Line 3.*too long"):
        assert translator.translate(["", " \t", "a " * LINE_LIMIT, "* * *", LINES[0]]) == [
            "",
            "",
            "",
            "* * *",
            GERMAN[0],
        ]


@pytest.mark.filterwarnings("ignore:Line")
@given(st.lists(st.text(st.characters(), max_size=20), max_size=5))
def test_any_text_gives_one_line(translator, lines):
    assert [len(f"{output}.".splitlines()) for output in translator.translate(lines)] == [1] * len(lines)


def test_a_sentence_longer_than_the_position_table_is_all_decoded(translator, monkeypatch):
    seen, real = [], workers._decode
    monkeypatch.setattr(workers, "_decode", lambda *call: seen.extend(call[1].sources) or real(*call))
    next(translator.alternatives(["the dog sees " * 500]))
    assert sum(map(len, seen)) >= 1500
    assert max(map(len, seen)) <= 200


@pytest.mark.parametrize(("needs", "problem"), [(40, None), (5000, "cut short")])
def test_an_output_that_meets_the_cap_is_retried_and_never_cut_silently(translator, monkeypatch, needs, problem):
    def wordy(_, batch):
        tokens = [*(f"▁w{i}" for i in range(needs)), "</s>"]
        return [([tokens[: batch.options["max_decoding_length"]]], [])] * len(batch.sources)

    monkeypatch.setattr(workers, "_decode", wordy)
    ((output,),) = translator.alternatives(["The dog."])
    assert output.problem == problem
    assert problem or output.text.endswith("w39")


@pytest.mark.parametrize("stray", ["<0xC3>", "<0x00>", "<0x1A>", "<0x7F>"])
@pytest.mark.parametrize("cured", [True, False])
def test_a_sample_with_a_stray_byte_is_drawn_again_and_the_byte_never_written(model, monkeypatch, stray, cured):
    draws = iter([[["▁eins"], ["▁zw", stray, "ei"]], [["▁vi", stray, "er"], ["▁drei"] + [stray] * (not cured)]])
    monkeypatch.setattr(workers, "_decode", lambda *_: [([[*tokens, "</s>"] for tokens in next(draws)], [])])
    with open_translator(model, decoding=Decoding(top_k=0, outputs=2, seed=None)) as translator:
        (outputs,) = translator.alternatives(["The dog."])
    assert [(own.text, own.problem) for own in outputs] == [("eins", None), ("drei", None if cured else "lost content")]


def test_beam_search_gives_ranked_outputs(model):
    with open_translator(model, decoding=Decoding(beam=4, outputs=3), scores=True) as translator:
        for outputs, german in zip(translator.alternatives(LINES[:10]), GERMAN, strict=False):
            assert outputs[0].text == german
            assert 0 > outputs[0].score > outputs[1].score >= outputs[2].score


@pytest.mark.filterwarnings("ignore:Line")
def test_seeded_sampling_repeats_exactly(model):
    def sample(threads=2, **decoding):
        compute = Compute(threads=threads, batch_tokens=100)
        with open_translator(model, decoding=Decoding(temperature=1.5, **decoding), compute=compute) as translator:
            first = translator.translate(LINES[:1] * 100)
            assert (translator.translate(LINES[:1] * 100) == first) == (decoding.get("seed", 1) is not None)
            return first

    first = sample(top_k=10)
    assert len(set(first)) > 20
    assert sample(top_k=10, threads=3) == first != sample(top_k=10, seed=2)
    assert set(sample(top_p=0.01)) == {GERMAN[0]}
    sample(top_k=10, seed=None)


@pytest.mark.parametrize(
    "settings", [{"beam": 0}, {"outputs": 2}, {"beam": 2, "top_k": 5}, {"top_p": 1.5}, {"temperature": 0.5}]
)
def test_settings_that_make_no_sense(settings):
    with pytest.raises(InputError):
        Decoding(**settings)


def test_wrong_calls(model, translator):
    with pytest.raises(InputError, match="cannot read 'de'"):
        Translator(model, from_lang="de", to_lang="en")
    with pytest.raises(TypeError, match="Line 2"):
        translator.translate(["The dog.", None])
    closed = open_translator(model)
    closed.close()
    with pytest.raises(LowresError, match="closed"):
        closed.translate("The dog.")


def test_translating_needs_no_torch_and_leaves_the_environment_alone(model):
    script = f"""
import os, sys
before = dict(os.environ)
sys.modules["torch"] = sys.modules["transformers"] = None
import lowres_mt
print(lowres_mt.Translator({str(model)!r}, from_lang="en", to_lang="de").translate({LINES[0]!r}))
assert dict(os.environ) == before
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8")
    assert (done.stdout, done.stderr) == (GERMAN[0] + "\n", "")


@pytest.mark.parametrize(
    ("output", "source", "expected"),
    [
        (["▁Gut", "▁", "<unk>", "!"], ["▁Good", "😀"], ("Gut 😀!", True)),
        (["▁Gut"], ["▁Good", "😀"], ("Gut", False)),
        (["▁Gut", "<unk>"], ["▁Good"], ("Gut", False)),
        (["▁Gut"], ["▁Good", "ß"], ("Gut", True)),
        (["▁a", "<0x0A>", "<0xC3>", "<0xA9>", "<pad>", "__de__"], [], ("a é", True)),
        (["▁", "<unk>", "rzte", "▁der", "▁", "<unk>", "ffent", "lichkeit"], [], ("Ärzte der Öffentlichkeit", True)),
        (["▁", "<unk>", "VP"], [], ("VP", False)),
        (["▁a", "<0xC3>"], [], ("a", False)),
    ],
)
def test_decoding_restores_unknown_characters_or_says_that_it_could_not(output, source, expected):
    capitals = FAMILIES["t5"].missing_capitals["de"]
    assert pieces.decode(output, source, frozenset({"▁Good"}), "<unk>", capitals) == expected


@given(st.lists(st.sampled_from(["▁a", "b", ",", ".", "1"]), min_size=1, max_size=90), st.integers(2, 20))
def test_dividing_loses_nothing(tokens, limit):
    parts = pieces.divide(tokens, limit)
    assert list(itertools.chain(*parts)) == tokens
    assert all(0 < len(part) <= limit for part in parts)
