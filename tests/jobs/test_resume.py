import gzip
import json
import os
import resource
import signal
import time
from pathlib import Path

import pytest
import toy

from lowres_mt import BackTranslator, Compute, Decoding, Filters, InputError


class Stop(BaseException):
    pass


@pytest.fixture
def text(tmp_path):
    lines = toy.sentences(300, seed=5)
    return toy.write_lines(tmp_path / "in.en", [*lines, "", *lines[:20]])


def run(model, text, output, stop_after=None, overwrite=False, rejects=None, **settings):
    def progress(done, total, resumed):
        if stop_after and done > stop_after:
            raise Stop

    with BackTranslator(model, from_lang="en", to_lang="de", chunk_size=2000, **settings) as bt:
        return bt.run(text, output, overwrite=overwrite, progress=progress, rejects=rejects)


def interrupt(*arguments, **settings):
    with pytest.raises(Stop):
        run(*arguments, stop_after=200, **settings)


@pytest.mark.parametrize("decoding", [Decoding(), Decoding(top_k=0, temperature=2.0)])
def test_a_resumed_job_has_the_same_bytes_whatever_the_threads(model, text, tmp_path, decoding):
    settings = {"decoding": decoding, "filters": Filters(deduplicate=True), "noise": True}
    whole = run(model, text, tmp_path / "whole.jsonl", **settings)
    interrupt(model, text, tmp_path / "out.jsonl.gz", compute=Compute(threads=1), **settings)
    assert not (tmp_path / "out.jsonl.gz").exists()
    resumed = run(model, text, tmp_path / "out.jsonl.gz", compute=Compute(threads=3), **settings)
    assert gzip.decompress((tmp_path / "out.jsonl.gz").read_bytes()) == (tmp_path / "whole.jsonl").read_bytes()
    assert 100 < resumed.resumed < 321
    assert resumed.left_out == whole.left_out
    assert json.loads((tmp_path / "out.jsonl.gz.manifest.json").read_text())["changed_between_runs"] == ["threads"]
    assert not (tmp_path / "out.jsonl.gz.job").exists()


def test_a_crash_at_every_rename_and_removal_is_survived(model, text, tmp_path, monkeypatch):
    def files(folder):
        return {file.name: file.read_bytes() for file in folder.iterdir() if "manifest" not in file.name}

    toy.write_lines(text, toy.read_lines(text)[-60:])
    run(model, text, tmp_path / "whole/a.{lang}", rejects=tmp_path / "whole/rejects.tsv")
    for crash_at in range(100):
        folder, calls = tmp_path / str(crash_at), []

        def dying(real, calls=calls, crash_at=crash_at):
            def call(path, *arguments, **options):
                if os.path.lexists(path):
                    calls.append(path)
                if len(calls) > crash_at:  # and every later one: a killed process does not clean up
                    raise Stop
                return real(path, *arguments, **options)

            return call

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", dying(Path.replace))
            patch.setattr(Path, "unlink", dying(Path.unlink))
            try:
                run(model, text, folder / "a.{lang}", rejects=folder / "rejects.tsv")
                break
            except Stop:
                pass
        run(model, text, folder / "a.{lang}", rejects=folder / "rejects.tsv")
        assert files(folder) == files(tmp_path / "whole")
    assert 8 < crash_at < 99


@pytest.mark.parametrize("change", ["input", "beam", "tag"])
def test_changes_are_noticed_and_never_mixed_in(model, text, tmp_path, change):
    interrupt(model, text, tmp_path / "out.tsv")
    settings = {"input": {}, "beam": {"decoding": Decoding(beam=2)}, "tag": {"tag": True}}[change]
    if change == "input":
        text.write_text(text.read_text().replace("dog", "cat", 1))
    with pytest.raises(InputError, match=f"changed since it was begun: {change}"):
        run(model, text, tmp_path / "out.tsv", **settings)
    assert run(model, text, tmp_path / "out.tsv", overwrite=True, **settings).resumed == 0


def test_input_edited_during_the_run(model, text, tmp_path):
    def edit(done, total, resumed):
        if not done:
            text.write_text(text.read_text() + "The dog.\n")

    with BackTranslator(model, from_lang="en", to_lang="de") as bt, pytest.raises(InputError, match="changed while"):
        bt.run(text, tmp_path / "out.tsv", progress=edit)


def test_a_finished_output_is_not_replaced_unasked(model, text, tmp_path):
    output = tmp_path / "out.tsv"
    run(model, text, output)
    written = output.stat().st_mtime_ns
    assert "already done" in str(run(model, text, output))
    with pytest.raises(InputError, match="--overwrite"):
        run(model, text, output, tag=True)
    assert output.stat().st_mtime_ns == written
    output.write_text("edited\n")
    with pytest.raises(InputError, match="--overwrite"):
        run(model, text, output)
    run(model, text, output, overwrite=True)
    assert len(toy.read_lines(output)) == 320


def test_an_input_is_never_an_output(model, text, tmp_path):
    with pytest.raises(InputError, match="is an input"):
        run(model, text, tmp_path / "in.{lang}", overwrite=True)
    with pytest.raises(InputError, match="same file"):
        run(model, text, tmp_path / "out.tsv", rejects=tmp_path / "out.tsv")


def test_kills_a_full_disk_and_a_rival_run(model, cli, tmp_path):
    toy.write_lines(tmp_path / "in.en", toy.sentences(30_000, seed=6))
    command = "bt", "in.en", "--from", "en", "--to", "de", "--model", model, "--chunk-size", "10000", "-o"
    cli(*command, "whole.tsv")

    def start_and_wait_for_work():
        before = len(list(tmp_path.glob("out.tsv.job/chunk*")))
        process = cli(*command, "out.tsv", wait=False)
        while len(list(tmp_path.glob("out.tsv.job/chunk*"))) < before + 2:
            assert process.poll() is None
            time.sleep(0.005)
        return process

    with start_and_wait_for_work() as first:
        first.send_signal(signal.SIGSTOP)
        assert "Another run" in cli(*command, "out.tsv", status=2).stderr
        first.kill()
    with start_and_wait_for_work() as second:
        second.send_signal(signal.SIGINT)
        assert "resumes" in second.stderr.read()
    full = cli(
        *command, "out.tsv", status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (99_999,) * 2)
    )
    assert "Make room" in full.stderr
    assert not (tmp_path / "out.tsv").exists()
    cli(*command, "out.tsv")
    assert (tmp_path / "out.tsv").read_bytes() == (tmp_path / "whole.tsv").read_bytes()
