import json

import pytest
import toy

from lowres_mt import BackTranslator, Decoding, Filters, Pair
from lowres_mt.translate import judge
from lowres_mt.translate.engine import Translation

LINES = toy.sentences(40, seed=4)


def open_bt(model, **settings):
    return BackTranslator(model, from_lang="en", to_lang="de", **settings)


def reasons(model, lines, **settings):
    rejects = []
    with open_bt(model, **settings) as bt:
        pairs = list(bt.stream(lines, rejects.append))
    return pairs, {reject.line.number: reject.reason for reject in rejects}


def test_the_source_is_synthetic_and_the_target_is_the_users_own(model):
    odd = " " + LINES[0].replace(" ", "\u2028", 1)
    with open_bt(model, tag=True) as bt:
        assert bt.translate(["", odd]) == [Pair("<BT> " + toy.german(LINES[0]), odd, line=2)]
        assert bt.translate(LINES[1]).target == LINES[1]
        assert bt.translate("") is None


def test_no_filter_keeps_every_line_but_an_overlong_one(model):
    pairs, rejected = reasons(model, ["", "...", "a " * 30_000, LINES[0]], filters=Filters(standard=False))
    assert [pair.line for pair in pairs] == [1, 2, 4]
    assert rejected == {3: "too long"}


def test_optional_filters(model, tmp_path):
    test = toy.write_lines(tmp_path / "test.txt", [LINES[1].upper(), toy.german(LINES[2])])
    lines = [*LINES[:4], LINES[0].lower(), "Die Regierung hat am Dienstag höhere Steuern angekündigt."]
    filters = Filters(deduplicate=True, identify_language=True, exclude=(test,))
    assert reasons(model, lines, filters=filters)[1] == {
        2: "excluded",
        3: "excluded",
        5: "duplicate",
        6: "wrong language",
    }


def test_the_score_filter_keeps_what_scores_above_it(model):
    pairs, _ = reasons(model, LINES, scores=True)
    middle = sorted(pair.score for pair in pairs)[20]
    kept, rejected = reasons(model, LINES, filters=Filters(min_score=middle))
    assert [pair.line for pair in kept] == [pair.line for pair in pairs if pair.score >= middle]
    assert set(rejected.values()) == {"low score"}


def test_the_round_trip_filter(model, monkeypatch):
    class Reverse:
        def __init__(self, name, langs, *settings):
            assert (name, langs) == ("back", ("de", "en"))

        def translate(self, texts):
            return [[Translation(LINES[0])] for _ in texts]

        def close(self):
            pass

    monkeypatch.setattr(judge, "Engine", Reverse)
    assert reasons(model, LINES[:2], filters=Filters(round_trip="back", min_round_trip=90))[1] == {2: "round trip"}


@pytest.mark.parametrize("decoding", [Decoding(seed=None), Decoding(top_k=3, outputs=4), Decoding(beam=3, outputs=2)])
def test_every_line_and_output_is_accounted_for(model, tmp_path, decoding):
    text = toy.write_lines(tmp_path / "in.en", [*LINES, "", "?!", *LINES[:5]])
    with open_bt(model, decoding=decoding, filters=Filters(deduplicate=True)) as bt:
        summary = bt.run(text, tmp_path / "out.jsonl", rejects=tmp_path / "rejects.jsonl", sample=30)
    pairs, rejects = ([json.loads(x) for x in toy.read_lines(tmp_path / f"{n}.jsonl")] for n in ("out", "rejects"))
    assert summary.lines == 47 == summary.kept + sum(summary.left_out.values())
    assert (summary.left_out["not sampled"], summary.left_out["duplicate"]) == (11, 5)
    assert summary.written == len(pairs) == len({json.dumps(pair) for pair in pairs})
    assert len(rejects) == sum(summary.left_out.values()) + sum(summary.outputs_left_out.values())
    assert {pair["lines"]["en"] for pair in pairs} | {reject["line"] for reject in rejects} == set(range(1, 48))
    assert json.loads((tmp_path / "out.jsonl.manifest.json").read_text())["counts"]["left_out"] == summary.left_out


def test_pairs_name_their_file_and_document(model, tmp_path):
    text = toy.write_lines(tmp_path / "a.en", LINES[:1])
    docs = toy.write_lines(tmp_path / "b.jsonl", ["", json.dumps({"id": "d1", "text": " ".join(LINES[1:3])})])
    with open_bt(model) as bt:
        bt.run([text, docs], tmp_path / "out.jsonl")
    first, _, last = map(json.loads, toy.read_lines(tmp_path / "out.jsonl"))
    assert first["files"] == {"en": str(text)}
    assert last == {
        "translation": {"de": toy.german(LINES[2]), "en": LINES[2]},
        "lines": {"en": 2},
        "files": {"en": str(docs)},
        "documents": {"en": "d1"},
    }
