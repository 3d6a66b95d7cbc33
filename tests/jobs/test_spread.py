import gzip
import json
import os
import signal
import socket
import time
from pathlib import Path

import lingo
import pytest
import ray_cluster
import toy
from hypothesis import given
from hypothesis import strategies as st

from lowres_mt import (
    Augmenter,
    Augmenting,
    BackTranslator,
    Filters,
    InputError,
    Miner,
    Spread,
    Translator,
    merge_shards,
)

EN_DE = {"from_lang": "en", "to_lang": "de", "chunk_size": 1500}


@pytest.fixture
def text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = toy.sentences(200, seed=23)
    return toy.write_lines(Path("in.en"), [*lines, "", "The dog <&> 猫.", *lines[:20]])


@pytest.fixture
def bt(model):
    with BackTranslator(model, **EN_DE, noise=True, filters=Filters(deduplicate=True)) as opened:
        yield opened


@given(st.integers(0, 50), st.integers(1, 12))
def test_shards_cover_everything_once_in_order(total, count):
    assert [n for index in range(count) for n in Spread(f"{index}/{count}").share(total)] == list(range(total))


@pytest.mark.parametrize("shard", ["4/4", "1", "-1/4", "0/0", "a/b"])
def test_a_wrong_shard_is_refused(shard):
    with pytest.raises(InputError, match="shard"):
        Spread(shard)


def test_a_spare_shard_does_not_call_the_input_empty(bt, text):
    for _ in "first", "again":
        assert "more shards than chunks" in str(bt.run(text, "spare.tsv", spread=Spread("0/50")))


@pytest.mark.parametrize(("ending", "count"), [("tsv", 3), ("tmx", 3), ("jsonl", 11), ("{lang}", 2)])
def test_merged_shards_are_the_bytes_of_one_machine(bt, text, ending, count):
    whole = bt.run(text, f"whole.{ending}", rejects="whole.rejects")
    names = [f"part{index}.{ending}.gz" for index in range(count)]
    for index, name in enumerate(names):
        bt.run(text, name, rejects=f"rejects{index}", spread=Spread(f"{index}/{count}"))
    merged = merge_shards(names[::-1], f"merged.{ending}", rejects="merged.rejects")
    for name in {ending.replace("{lang}", lang) for lang in ("en", "de")} | {"rejects"}:
        assert Path(f"merged.{name}").read_bytes() == Path(f"whole.{name}").read_bytes()
    assert (merged.lines, merged.written, merged.left_out) == (whole.lines, whole.written, whole.left_out)
    assert "already done" in str(bt.run(text, f"merged.{ending}", rejects="merged.rejects"))


def test_merge_notices_what_is_missing_changed_or_foreign(bt, model, text, cli):
    names = [f"{index}.tsv.gz" for index in range(4)]
    for index, name in enumerate(names):
        bt.run(text, name, spread=Spread(f"{index}/4"))
    assert "2 of 4 shards are missing or unfinished: 1, 3" in cli("merge", *names[::2], "-o", "a.tsv", status=2).stderr
    with pytest.raises(InputError, match="disagree"):
        merge_shards(names, "a.jsonl")
    with BackTranslator(model, **EN_DE, filters=Filters(deduplicate=True)) as other:
        other.run(text, "other.tsv", spread=Spread("3/4"))
    with pytest.raises(InputError, match="differ in: noise"):
        merge_shards([*names[:3], "other.tsv"], "a.tsv")
    Path(names[2]).write_bytes(gzip.compress(gzip.decompress(Path(names[2]).read_bytes())[:-30]))
    with pytest.raises(InputError, match=r"2\.tsv\.gz has changed"):
        merge_shards(names, "a.tsv")
    assert not list(Path().glob("a.*"))


def test_shards_of_mine_hold_vectors_and_merging_mines(encoder, cli, tmp_path):
    a, b, pairs = lingo.write_comparable(tmp_path, 150, 60, seed=24)
    command = "mine", a, b, "--langs", "en", "de", "-m", encoder, "--no-cache"
    for index in range(2):
        assert "150 vectors" in cli(*command, "--shard", f"{index}/2", "-o", f"vectors.{index}").stderr
    merged = merge_shards(list(tmp_path.glob("vectors.*")), tmp_path / "pairs.tsv")
    assert (merged.encoded, merged.written > 0.9 * len(pairs)) == (0, True)
    assert (tmp_path / "pairs.tsv").read_text() == cli(*command).stdout
    b.write_text(b.read_text() + "Kopu ruso tywo.\n")
    with pytest.raises(InputError, match="input has changed"):
        merge_shards(list(tmp_path.glob("vectors.*")), tmp_path / "again.tsv")


def wait_for_chunks(process, folder, more):
    wanted = len(list(folder.glob("chunk*"))) + more
    while len(list(folder.glob("chunk*"))) < wanted:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.005)


def test_a_killed_worker_process_is_replaced(model, cli, tmp_path):
    lines = toy.sentences(12_000, seed=25)
    toy.write_lines(tmp_path / "in.en", lines)
    command = "translate", "in.en", "--from", "en", "--to", "de", "-m", model, "--chunk-size", "10000"
    with cli(*command, "--processes", "2", "-o", "out.de", wait=False) as driver:
        wait_for_chunks(driver, tmp_path / "out.de.job", 3)
        children = [
            pid for file in Path(f"/proc/{driver.pid}/task").glob("*/children") for pid in file.read_text().split()
        ]
        os.kill(int(children[0]), signal.SIGKILL)
        assert "A worker was lost" in driver.stderr.read()
    assert (tmp_path / "out.de").read_text() == cli(*command).stdout


def test_an_address_with_no_cluster_is_refused_at_once(model, text):
    with socket.socket() as unused, Translator(model, **EN_DE) as translator:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No Ray cluster answers"):
            translator.run(text, "out.de", spread=Spread(ray=f"127.0.0.1:{unused.getsockname()[1]}"))


def test_ray_gives_the_same_bytes_though_a_node_and_then_the_driver_die(model, encoder, cli, tmp_path):
    toy.write_lines(tmp_path / "in.en", toy.sentences(20_000, seed=26))
    bt = "bt", "in.en", "--from", "en", "--to", "de", "-m", model, "--noise", "--chunk-size", "10000"
    a, b, _ = lingo.write_comparable(tmp_path, 100, 40, seed=27)
    trees = toy.trees(200, seed=28)
    pairs = toy.write_lines(tmp_path / "pairs.tsv", (f"{toy.german(text)}\t{text}" for text in trees))
    file = toy.write_lines(tmp_path / "t.trees", trees.values())
    with Miner(encoder, langs=lingo.LANGS, cache=False) as miner:
        miner.run(a, b, tmp_path / "mined.tsv")
    with Augmenter(model, langs=("de", "en"), settings=Augmenting("exchange"), trees=file, chunk_size=3000) as own:
        own.run(pairs, tmp_path / "more.tsv")
    mine = "mine", a, b, "--langs", "en", "de", "-m", encoder, "--no-cache"
    augment = "augment", pairs, "--langs", "de", "en", "--method", "exchange", "-m", model, "--trees", file

    with ray_cluster.two_nodes() as (address, nodes):
        variables, job = os.environ | ray_cluster.ENVIRONMENT, tmp_path / "out.tsv.job"
        for command, name in (mine, "mined.tsv"), ((*augment, "--chunk-size", "3000"), "more.tsv"):
            assert cli(*command, "--ray", address, env=variables).stdout == (tmp_path / name).read_text() != ""
        with cli(*bt, "--ray", address, "-o", "out.tsv", env=variables, wait=False) as driver:
            wait_for_chunks(driver, job, 10)
            ray_cluster.kill(nodes[1])
            wait_for_chunks(driver, job, 10)
            driver.kill()
        assert "resumed after" in cli(*bt, "--ray", address, "-o", "out.tsv", env=variables).stderr
    assert (tmp_path / "out.tsv").read_text() == cli(*bt).stdout
    assert [run["threads"] for run in json.loads((tmp_path / "out.tsv.manifest.json").read_text())["runs"]] == [1]
