import json
import shutil
import sqlite3
import subprocess
import sys
import time
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import lingo
import pytest
import toy
from lxml import etree

from lowres_mt import InputError, Miner, Mining
from lowres_mt.mine.gold import Gold
from lowres_mt.runtime.cache import scratch


def texts(pairs):
    return {(pair.source, pair.target) for pair in pairs}


def rows(path):
    return {tuple(line.split("\t")[:2]) for line in toy.read_lines(path)}


@pytest.fixture(scope="module")
def miner(encoder):
    with Miner(encoder, langs=lingo.LANGS, cache=False) as miner:
        yield miner


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LOWRES_MT_CACHE", str(tmp_path / "cache"))


@pytest.mark.parametrize(("size", "parallel"), [(1000, 0), (1000, 20), (300, 300), (5, 4), (1, 1), (1, 0)])
def test_one_default_suits_any_share_of_parallel_text(miner, size, parallel):
    sources, targets, pairs = lingo.comparable(size, parallel)
    found = miner.mine(sources, targets)
    assert texts(found) == pairs
    assert all((sources[p.source_line - 1], targets[p.line - 1]) == (p.source, p.target) for p in found)
    assert [pair.score for pair in found] == sorted((pair.score for pair in found), reverse=True)


def test_copies_and_text_on_both_sides_change_nothing(miner):
    sources, targets, pairs = lingo.comparable(60, 10)
    title = lingo.sentences(1, 99)[0]
    copies = [form for text in targets for form in (text.upper(), f"  {text}", text)]
    assert texts(miner.mine([*sources, title, "", "---"], [*targets, *copies, title])) == pairs


def test_pairs_keep_the_users_spelling(miner):
    (sentence,) = lingo.sentences(1, 3)
    source, target = f" {sentence}  ５００", unicodedata.normalize("NFD", lingo.translated(sentence) + " 500 é")
    assert texts(miner.mine([source], [target])) == {(source, target)}


def test_threads_share_a_miner(miner):
    corpora = [lingo.comparable(50, 5, seed) for seed in range(6)]
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda corpus: texts(miner.mine(*corpus[:2])), corpora)) == [c[2] for c in corpora]


@pytest.mark.parametrize(("parallel", "most_read"), [(0, 0.3), (100, 0.5), (1500, 1)])
def test_fast_reads_as_much_as_the_corpus_deserves(tmp_path, encoder, parallel, most_read):
    a, b, pairs = lingo.write_comparable(tmp_path, 1500, parallel)
    with Miner(encoder, langs=lingo.LANGS, settings=Mining(speed="fast")) as miner:
        summary = miner.run(a, b, tmp_path / "out.tsv")
    assert rows(tmp_path / "out.tsv") == pairs
    assert summary.encoded <= most_read * 3000


def test_the_command_accounts_for_every_line_and_measures_against_gold(tmp_path, cli, encoder):
    a, b, pairs = lingo.write_comparable(tmp_path, 80, 10)
    sources, targets = toy.read_lines(a), toy.read_lines(b)
    ordered = sorted(pairs)
    toy.write_lines(a, [*sources, "", ordered[1][0], "word " * 1000])
    toy.write_lines(tmp_path / "test.de", [ordered[0][1].lower()])
    numbers = [f"{sources.index(s) + 1}\t{targets.index(t) + 1}" for s, t in ordered]
    numbers[1] = f"82\t{targets.index(ordered[1][1]) + 1}"  # the copy
    toy.write_lines(tmp_path / "gold.tsv", numbers)
    command = "mine", a, b, "--langs", "eng", "de-DE", "-m", encoder, "--exclude", "test.de", "-o", "out.tsv"
    done = cli(*command, "--gold", "gold.tsv")
    assert rows(tmp_path / "out.tsv") == set(ordered[1:])
    assert "eng: 83 sentences. Left out: 1 blank, 1 duplicate, 1 too long." in done.stderr
    assert "1 excluded" in done.stderr
    assert ["0.5", "9", "100.0", "90.0", "94.7"] in [line.split()[:5] for line in done.stderr.splitlines()]

    toy.write_lines(tmp_path / "gold.tsv", map("\t".join, ordered[1:4]))
    again = cli(*command, "--gold", "gold.tsv").stderr
    assert "already done" in again
    assert "33.3   100.0" in again
    assert "exists" in cli(*command, "--threshold", "0.9", status=2).stderr
    assert "; 0 sentences encoded" in cli(*command, "--threshold", "0.9", "--overwrite").stderr
    assert not (tmp_path / "out.tsv.job").exists()


def write_documents(path, documents):
    lines = (json.dumps({"id": name, "text": " ".join(text) + " ./."}) for name, text in documents.items())
    return toy.write_lines(path, lines)


@pytest.mark.parametrize("match_documents", [False, True])
def test_documents_give_their_ids_and_matching_keeps_to_them(tmp_path, encoder, match_documents):
    stories = {f"<{number}&": lingo.sentences(6, number) for number in range(40)}
    told = {f"d{name}": list(map(lingo.translated, text[:4])) for name, text in stories.items()}
    told["d<0&"].append(lingo.translated(stories["<1&"][5]))  # quoted in another story
    files = write_documents(tmp_path / "en.jsonl", stories), write_documents(tmp_path / "de.jsonl", told)
    with Miner(encoder, langs=lingo.LANGS, settings=Mining(match_documents=match_documents)) as miner:
        summary = miner.run(*files, tmp_path / "out.jsonl")
        miner.run(*files, tmp_path / "out.tmx")
    records = list(map(json.loads, toy.read_lines(tmp_path / "out.jsonl")))
    assert sum(record["documents"]["de"] == "d" + record["documents"]["en"] for record in records) == 160
    assert len(records) == 161 - match_documents
    assert [side.trimmed for side in summary.sides] == [40, 40]
    assert "<7&" in etree.parse(tmp_path / "out.tmx").xpath("//tuv/prop/text()")


def test_an_empty_side_gives_an_empty_result(tmp_path, cli, encoder):
    a, _, _ = lingo.write_comparable(tmp_path, 3, 1)
    (tmp_path / "empty.de").touch()
    done = cli("mine", a, "empty.de", "--langs", "en", "de", "-m", encoder, "-o", "out.tsv")
    assert "de: the input is empty." in done.stderr
    assert (tmp_path / "out.tsv").read_text() == ""


def test_a_killed_run_resumes_and_an_edit_is_noticed(tmp_path, cli, encoder):
    a, b, _ = lingo.write_comparable(tmp_path, 12_000, 50)
    command = "mine", a, b, "--langs", "en", "de", "-m", encoder, "--threads", "1", "-o", "out.tsv"

    def cached():
        for path in (tmp_path / "cache/vectors").glob("*.sqlite"):
            with sqlite3.connect(path) as database:
                tables = database.execute("SELECT name FROM sqlite_master").fetchall()
                return tables and database.execute("SELECT COUNT(*) FROM entries").fetchone()[0]

    with cli(*command, wait=False) as process:
        while not cached():
            assert process.poll() is None
            time.sleep(0.02)
        process.kill()
    assert not (tmp_path / "out.tsv").exists()
    toy.write_lines(b, map(lingo.translated, toy.read_lines(a)[:40]))
    done = cli(*command)
    assert "The input has changed" in done.stderr
    assert "from the cache" in done.stderr
    assert rows(tmp_path / "out.tsv") == set(zip(toy.read_lines(a), toy.read_lines(b), strict=False))
    assert not list((tmp_path / "cache/scratch").iterdir())


def test_working_folders_in_use_are_left_alone():
    with scratch() as first, scratch() as second:
        assert first.is_dir()
    assert not first.exists()
    assert not second.exists()


def test_a_language_that_the_encoder_lacks_is_named_even_when_quiet(tmp_path, cli, encoder):
    a, b, pairs = lingo.write_comparable(tmp_path, 1100, 20)
    done = cli("mine", a, b, "--langs", "cv", "de", "-m", encoder, "-q", "--speed", "fast", "-o", "out.tsv")
    assert json.loads((tmp_path / "out.tsv.manifest.json").read_text())["speed"]["encoded"] == 2200
    assert "does not cover cv (Chuvash)" in done.stderr
    assert rows(tmp_path / "out.tsv") >= pairs


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--langs", "en", "vn"], "Did you mean vi?"),
        (["--langs", "en", "eng"], "same language"),
        (["--threshold", "1.04"], "not a margin"),
        (["--speed", "quick"], "exact or fast"),
        (["--max-memory", "8"], "with its unit"),
        (["--match-documents"], "needs documents"),
        (["--gold", "gold.txt"], "names line 9"),
        (["-o", "out.txt"], "names no format"),
    ],
)
def test_wrong_calls_are_refused(tmp_path, cli, encoder, options, message):
    a, b, _ = lingo.write_comparable(tmp_path, 3, 1)
    (tmp_path / "gold.txt").write_text("1 9\n")
    assert message in cli("mine", a, b, "--langs", "en", "de", "-m", encoder, *options, status=2).stderr


def test_gold_numbers_may_come_from_a_spreadsheet_but_a_bad_one_is_named(tmp_path):
    file = toy.write_lines(tmp_path / "gold.txt", ['"1"\t4.0\t', "", "2 5"])
    assert Gold(file, lingo.LANGS, "utf-8").numbered
    for bad in "n/a\t3", "0\t3":
        with pytest.raises(InputError, match="line 3: expected two line numbers"):
            Gold(toy.write_lines(file, ["1\t4", "2\t5", bad]), lingo.LANGS, "utf-8")


def test_sides_the_wrong_way_round_are_refused(encoder):
    with Miner(encoder, langs=("zh", "vi")) as miner, pytest.raises(InputError, match="Swap them"):
        miner.mine(["Tôi thích đọc sách vào buổi tối."], ["我喜欢在晚上看书。"])


def test_a_damaged_model_is_an_error_not_wrong_pairs(tmp_path, encoder):
    shutil.copytree(encoder, tmp_path / "model")
    (tmp_path / "model/upper.onnx").write_bytes(b"half")
    with Miner(tmp_path / "model", langs=lingo.LANGS) as miner, pytest.raises(InputError, match="could not be loaded"):
        miner.mine(*lingo.comparable(3, 1)[:2])


def test_mining_loads_no_torch(encoder):
    code = f"""
import sys, lowres_mt
lowres_mt.Miner({str(encoder)!r}, langs=("en", "de")).mine(["One thing."], ["Ein Ding."])
assert not {{"torch", "transformers", "faiss"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
