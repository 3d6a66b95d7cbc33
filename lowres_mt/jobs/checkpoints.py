"""The folder beside an unfinished output, which holds its finished chunks."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

from lowres_mt.corpus.manifest import read_versioned
from lowres_mt.errors import InputError, LowresError
from lowres_mt.jobs.summary import Tally, differences, named
from lowres_mt.runtime.storage import exclusive, remove, write_json

FORMAT = 1
TRAINING = "training"
"""The subfolder for a training run's files."""


class Part(NamedTuple):
    """A finished chunk: its text for each output, and what became of its lines."""

    texts: list[str]
    tally: Tally


class Checkpoints:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._saving, self._released = Lock(), False

    def state(self) -> dict[str, Any] | None:
        path = self.folder / "job.json"
        return read_versioned(path, FORMAT) if path.exists() else None

    def save_state(self, state: dict[str, Any]) -> None:
        write_json(self.folder / "job.json", {**state, "format": FORMAT})

    def _chunk(self, number: int) -> Path:
        return self.folder / f"chunk-{number:07}.json"

    def has(self, number: int) -> bool:
        return self._chunk(number).exists()

    def has_work(self) -> bool:
        return any(self.folder.glob("chunk-*")) or any(self.folder.glob(f"{TRAINING}/*"))

    def resumable(self, identity: dict[str, Any], output: str, overwrite: bool) -> dict[str, Any] | None:
        """The state of an earlier run of this very job. Another job's work is only discarded with `overwrite`."""
        state = self.state()
        changed = differences(state["identity"], identity) if state else []
        if changed and self.has_work() and not overwrite:
            raise InputError(
                f"{output} is unfinished, and this changed since it was begun: {named(changed)}. "
                "Undo that to resume, or add --overwrite to start again."
            )
        if state and not changed:
            return state
        self.clear()
        return None

    def save(self, number: int, part: Part) -> None:
        with self._saving:
            if not self._released:
                write_json(self._chunk(number), {"texts": part.texts, "tally": asdict(part.tally)}, indent=None)

    def release(self) -> None:
        """A chunk of an interrupted run may finish late, when the folder is another job's."""
        with self._saving:
            self._released = True

    def load(self, number: int) -> Part:
        try:
            stored = json.loads(self._chunk(number).read_bytes())
        except ValueError:
            self._chunk(number).unlink()
            raise LowresError(f"{self._chunk(number)} was damaged. Run the same command to redo it.") from None
        return Part(stored["texts"], Tally(**stored["tally"]))

    def clear(self) -> None:
        # The state goes first: without it, whatever a kill leaves here is known to be waste.
        for pattern in "job.json", "chunk-*", TRAINING, ".*partial*":
            for path in self.folder.glob(pattern):
                remove(path)


def job_folder(output: str) -> Path:
    return Path(f"{Path(output).resolve()}.job")


@contextmanager
def open_checkpoints(output: str) -> Iterator[Checkpoints]:
    """Hold the output's folder against other runs, and remove it afterwards if it holds no work."""
    folder = job_folder(output)
    folder.mkdir(parents=True, exist_ok=True)
    with exclusive(folder / "lock", output):
        checkpoints = Checkpoints(folder)
        try:
            yield checkpoints
        finally:
            checkpoints.release()
            if not (folder / "job.json").exists():
                checkpoints.clear()
                with suppress(OSError):
                    (folder / "lock").unlink()
                    folder.rmdir()
