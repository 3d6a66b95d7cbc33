import json

import lingo
import pytest
import toy

from lowres_mt import Pair, Scorer
from lowres_mt.corpus.parallel import Parallel

SOURCES = lingo.sentences(30, 1)
RIGHT = [(text, lingo.translated(text)) for text in SOURCES]
WRONG = [(text, lingo.translated(other)) for text, other in zip(SOURCES, lingo.sentences(30, 2), strict=True)]


@pytest.fixture(scope="module")
def scorer(encoder):
    with Scorer(encoder, langs=lingo.LANGS) as scorer:
        yield scorer


def test_a_score_depends_on_its_pair_alone(scorer):
    scores = scorer.score(RIGHT + WRONG)
    assert min(scores[:30]) > scorer.threshold > max(scores[30:])
    assert [scorer.score(*pair) for pair in RIGHT + WRONG] == pytest.approx(scores, abs=0.01)
    assert scorer.score([Pair(*RIGHT[0])]) == [scorer.score(*RIGHT[0])]
    assert scorer.score([]) == []


def test_a_changed_number_a_copy_and_a_blank_score_low(scorer):
    source, target = RIGHT[0]
    assert scorer.score(f"{source} 350", f"{target} 350") > 0.5
    assert scorer.score(f"{source} 350", f"{target} 850") < 0.5
    assert scorer.score([(source, source), (source, " "), ("x" * 60_000, target)]) == pytest.approx([0, 0, 0])


def test_what_is_not_a_pair_is_named(scorer):
    with pytest.raises(TypeError, match="Pair 2"):
        scorer.score([RIGHT[0], "ab"])


def test_the_command_keeps_every_row_in_order_unless_told_to_filter(tmp_path, cli, encoder):
    pairs = [RIGHT[0], WRONG[1], (SOURCES[2], ""), RIGHT[3]]
    toy.write_lines(tmp_path / "in.tsv", map("\t".join, pairs))
    toy.write_lines(tmp_path / "gold.tsv", map("\t".join, RIGHT[:4]))
    command = "score", "--langs", "en", "de", "-m", encoder
    done = cli(*command, "in.tsv", "-o", "out.tsv", "--gold", "gold.tsv")
    written = [line.split("\t") for line in toy.read_lines(tmp_path / "out.tsv")]
    assert [tuple(row[:2]) for row in written] == pairs
    assert [float(row[2]) > 0.5 for row in written] == [True, False, False, True]
    assert "1 with a blank side" in done.stderr
    assert "100.0    50.0   66.7  <- this run" in done.stderr
    assert "66.7  <-" in cli(*command, "in.tsv", "-o", "out.tsv", "--gold", "gold.tsv").stderr
    assert cli(*command, "-", stdin=(tmp_path / "in.tsv").read_text()).stdout == (tmp_path / "out.tsv").read_text()

    assert "no place for scores" in cli(*command, "in.tsv", "-o", "kept.{lang}", status=2).stderr
    cli(*command, "in.tsv", "-o", "kept.{lang}", "--threshold", "0.5")
    assert toy.read_lines(tmp_path / "kept.de") == [RIGHT[0][1], RIGHT[3][1]]


def test_an_edit_to_either_side_is_noticed(tmp_path, scorer):
    file = toy.write_lines(tmp_path / "in.tsv", ["\t".join(RIGHT[0])])
    scorer.run(file, tmp_path / "out.tsv")
    toy.write_lines(file, ["\t".join(WRONG[0])])
    with pytest.raises(ValueError, match="exists"):
        scorer.run(file, tmp_path / "out.tsv")


def test_files_of_unequal_length_are_refused(tmp_path, cli, encoder):
    toy.write_lines(tmp_path / "in.en", SOURCES)
    toy.write_lines(tmp_path / "in.de", SOURCES[:29])
    done = cli("score", "in.{lang}", "--langs", "en", "de", "-m", encoder, status=2)
    assert "has 30 lines but in.de has 29" in done.stderr
    assert not done.stdout


def test_scored_back_translations_are_still_known_for_what_they_are(tmp_path, scorer):
    source, target = RIGHT[0]
    toy.write_lines(tmp_path / "bt.tsv", [f"<BT> {target}\t{source}"])
    manifest = {"format": 1, "columns": ["de", "en"], "synthetic": True, "tag": "<BT>"}
    (tmp_path / "bt.tsv.manifest.json").write_text(json.dumps(manifest))
    scorer.run(tmp_path / "bt.tsv", tmp_path / "out.tsv", threshold=0.5)
    assert toy.read_lines(tmp_path / "out.tsv")[0].startswith(f"{source}\t<BT> {target}\t")
    scored = Parallel(tmp_path / "out.tsv", ("de", "en"))
    assert (scored.synthetic_lang, [(pair.source, pair.target) for pair in scored]) == ("de", [(target, source)])
