"""One run of a step over an input, resumed if it can be."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from threading import Lock
from typing import Any, Protocol

from lowres_mt.errors import InputError
from lowres_mt.jobs.checkpoints import Checkpoints, Part, differences, open_checkpoints
from lowres_mt.jobs.chunks import Advance, Chunk, in_order
from lowres_mt.jobs.outputs import Outputs
from lowres_mt.jobs.source import Source, Survey
from lowres_mt.jobs.summary import Summary, Tally


class Progress(Protocol):
    def __call__(self, done: int, total: int | None, resumed: int, note: str = "", /) -> None:
        """Lines or updates done, which include the `resumed` ones. A pipe has no total. Called from several threads."""


@dataclass(frozen=True)
class Job:
    source: Source
    step: Callable[[Chunk, Advance], Part]
    outputs: Outputs
    name: str  # the output as the user named it
    unit: str
    identity: dict[str, Any]  # `model_fingerprint` and `settings`: chunks that differ in these never mix
    about: dict[str, Any]  # the rest of the manifest
    machine: dict[str, Any]  # may change from run to run
    chunk_size: int
    at_once: int


class _Run:
    def __init__(self, job: Job, progress: Progress | None) -> None:
        self._job, self._progress = job, progress
        self.summary = Summary(output=job.name, unit=job.unit)
        self._started, self._lock = time.monotonic(), Lock()
        self._done = 0.0
        self._total: int | None = None

    def _advance(self, lines: float) -> None:
        if self._progress:
            with self._lock:
                self._done += lines
                self._progress(round(self._done), self._total, self.summary.resumed)

    def _write(self, parts: Iterable[Part], folder: Path | None) -> None:
        def tallied() -> Iterator[list[str]]:
            for part in parts:
                self.summary.add(part.tally)
                yield part.texts

        self._job.outputs.write(tallied(), folder)
        self.summary.trimmed = self._job.source.text.trimmed
        self.summary.seconds = time.monotonic() - self._started

    def _identity(self) -> dict[str, Any]:
        return {**self._job.identity, "input_fingerprint": self._job.source.fingerprint}

    def _publish(self, folder: Path, runs: list[dict[str, Any]]) -> None:
        summary = self.summary
        counts = {entry.name: getattr(summary, entry.name) for entry in fields(Tally)}
        speed = {"seconds": round(summary.seconds, 2), "lines_per_second": round(summary.lines_per_second, 1)}
        manifest = {
            **self._job.about,
            "inputs": self._job.source.text.paths,
            **self._identity(),
            "counts": {**counts, "trimmed": summary.trimmed},
            "speed": {**speed, "resumed_lines": summary.resumed},
            "runs": runs,
            "changed_between_runs": sorted({key for run in runs for key in differences(runs[0], run)}),
        }
        self._job.outputs.publish(folder, manifest)

    def survey(self, size: int) -> Survey | None:
        survey = self._job.source.survey(size) if self._job.source.text.repeatable else None
        self._total = survey.lines if survey else None
        return survey

    def stream(self, folder: Path | None) -> None:
        """With a pipe at either end there is nothing to resume from, or nothing to resume into."""
        job = self._job
        chunks = job.source.chunks(job.chunk_size, self.survey(job.chunk_size))
        self._advance(0)
        self._write(in_order(job.step, chunks, job.at_once, self._advance), folder)
        if folder:
            self._publish(folder, [job.machine])

    def resume(self, checkpoints: Checkpoints, overwrite: bool) -> None:
        job, earlier = self._job, checkpoints.state()
        size = (earlier or {}).get("chunk_size", job.chunk_size)
        survey = self.survey(size)
        assert survey is not None
        state = checkpoints.resumable(self._identity(), job.name, overwrite)
        if not state and size != job.chunk_size:
            return self.resume(checkpoints, overwrite)
        if not overwrite and not (state and state["publishing"]):
            if manifest := job.outputs.finished(self._identity()):
                counts = manifest["counts"]
                self.summary = Summary(**counts, output=job.name, unit=job.unit, resumed=counts["lines"])
                return None
            job.outputs.check_absent()
        if not state:
            state = {"identity": self._identity(), "chunk_size": size, "runs": [], "publishing": False}
        if job.machine not in state["runs"]:
            state["runs"].append(job.machine)
        checkpoints.save_state(state)

        def missing() -> Iterator[Chunk]:
            for chunk in job.source.chunks(size, survey):
                if checkpoints.has(chunk.number):
                    self.summary.resumed += len(chunk.lines)
                    self._advance(len(chunk.lines))
                else:
                    yield chunk

        def work(chunk: Chunk, advance: Advance) -> None:
            checkpoints.save(chunk.number, job.step(chunk, advance))

        self._advance(0)
        for _ in in_order(work, missing(), job.at_once, self._advance):
            pass
        self._write(map(checkpoints.load, range(len(survey.digests))), checkpoints.folder)
        checkpoints.save_state({**state, "publishing": True})
        self._publish(checkpoints.folder, state["runs"])
        checkpoints.clear()
        return None


def run_job(job: Job, overwrite: bool = False, progress: Progress | None = None) -> Summary:
    run = _Run(job, progress)
    if not job.outputs.files:
        run.stream(None)
        return run.summary
    with open_checkpoints(job.outputs.files[0]) as checkpoints:
        if job.source.text.repeatable and not job.outputs.streamed:
            run.resume(checkpoints, overwrite)
            return run.summary
        if not overwrite:
            job.outputs.check_absent()
            if checkpoints.has_work():
                raise InputError(f"{job.name} is unfinished. Resume it, or add --overwrite to start again.")
        checkpoints.clear()
        run.stream(checkpoints.folder)
    return run.summary
