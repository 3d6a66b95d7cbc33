"""One run of a step over an input, resumed if it can be."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from threading import Lock
from typing import Any, Protocol

from xxhash import xxh3_128

from lowres_mt.errors import InputError, require
from lowres_mt.jobs.checkpoints import Checkpoints, Part, open_checkpoints
from lowres_mt.jobs.chunks import Advance, Chunk, in_order, unheeded
from lowres_mt.jobs.crew import Crew, open_crew
from lowres_mt.jobs.outputs import Outputs
from lowres_mt.jobs.source import Source, Survey
from lowres_mt.jobs.spread import Spread
from lowres_mt.jobs.summary import Summary
from lowres_mt.runtime.resource import Resource


class Progress(Protocol):
    def __call__(self, done: int, total: int | None, resumed: int, note: str = "", /) -> None:
        """Lines or updates done, which include the `resumed` ones. A pipe has no total. Called from several threads."""


@dataclass(frozen=True)
class Job:
    source: Source
    step: Callable[[Chunk, Advance], Part]  # to be spread, it must pickle
    outputs: Outputs
    name: str  # the output as the user named it
    unit: str
    identity: dict[str, Any]  # `model_fingerprint` and `settings`: chunks that differ in these never mix
    about: dict[str, Any]  # the rest of the manifest
    owner: Resource  # of the step
    chunk_size: int
    at_once: int
    feeders: int = 1  # the processes that would keep one GPU busy


class _Run:
    def __init__(self, job: Job, spread: Spread, crew: Crew | None, progress: Progress | None) -> None:
        self._job, self._spread, self._crew, self._progress = job, spread, crew, progress
        self.summary = Summary(output=job.name, unit=job.unit, sharded=bool(spread.shard))
        self._started, self._lock = time.monotonic(), Lock()
        self._done = 0.0
        self._total: int | None = None
        self._at_once = crew.at_once if crew else job.at_once
        self._sizes, self._digests = [0 for _ in job.outputs.targets], [xxh3_128() for _ in job.outputs.targets]

    def _advance(self, lines: float) -> None:
        if self._progress:
            with self._lock:
                self._done += lines
                self._progress(round(self._done), self._total, self.summary.resumed)

    def _step(self, chunk: Chunk, advance: Advance) -> Part:
        if not self._crew:
            return self._job.step(chunk, advance)
        part: Part = self._crew(chunk, unheeded)
        advance(1)
        return part

    def _runs(self, earlier: list[dict[str, Any]]) -> list[dict[str, Any]]:
        machines = self._crew.machines if self._crew else [self._job.owner.machine]
        return earlier + [machine for machine in machines if machine not in earlier]

    def _write(self, parts: Iterable[Part], folder: Path | None, survey: Survey | None) -> None:
        def tallied() -> Iterator[list[str]]:
            for part in parts:
                self.summary.add(part.tally)
                for place, text in enumerate(part.texts if self._spread.shard else ()):
                    self._digests[place].update(data := text.encode(errors="backslashreplace"))
                    self._sizes[place] += len(data)
                yield part.texts

        self._job.outputs.write(tallied(), folder)
        self.summary.trimmed = (survey or self._job.source.text).trimmed
        self.summary.seconds = time.monotonic() - self._started

    def _identity(self) -> dict[str, Any]:
        identity = {**self._job.identity, "input_fingerprint": self._job.source.fingerprint}
        if self._spread.shard:
            identity["settings"] = identity["settings"] | {"shard": "{}/{}".format(*self._spread.place)}
        return identity

    def _shard(self, size: int) -> dict[str, Any]:
        """What merging needs."""
        outputs, (index, count) = self._job.outputs, self._spread.place
        written = [
            {"header": target.header, "bytes": length, "digest": digest.hexdigest(), "footer": target.footer}
            for target, length, digest in zip(outputs.targets, self._sizes, self._digests, strict=True)
        ]
        own = {"results": len(outputs.results), "unit": self._job.unit, "chunk_size": size, "written": written}
        return {"shard": {"index": index, "count": count, **own}} if self._spread.shard else {}

    def _publish(self, folder: Path, runs: list[dict[str, Any]], size: int) -> None:
        job = self._job
        manifest = {**job.about, "inputs": job.source.text.paths, **self._identity(), **self.summary.record(runs)}
        job.outputs.publish(folder, manifest | self._shard(size))

    def survey(self, size: int) -> Survey | None:
        survey = self._job.source.survey(size) if self._job.source.text.repeatable else None
        self._total = sum(survey.lines[n] for n in self._spread.share(len(survey.lines))) if survey else None
        return survey

    def stream(self, folder: Path | None) -> None:
        """With a pipe at either end there is nothing to resume from, or nothing to resume into."""
        job = self._job
        survey = self.survey(job.chunk_size)
        self._advance(0)
        chunks = job.source.chunks(job.chunk_size, survey)
        self._write(in_order(self._step, chunks, self._at_once, self._advance), folder, survey)
        if folder:
            self._publish(folder, self._runs([]), job.chunk_size)

    def resume(self, checkpoints: Checkpoints, overwrite: bool) -> None:
        job, earlier = self._job, checkpoints.state()
        size = (earlier or {}).get("chunk_size", job.chunk_size)
        survey = self.survey(size)
        assert survey is not None
        found = checkpoints.resumable(self._identity(), job.name, overwrite)
        if not found and size != job.chunk_size:
            return self.resume(checkpoints, overwrite)
        if not overwrite and not (found and found["publishing"]):
            if manifest := job.outputs.finished(self._identity()):
                counts = manifest["counts"]
                self.summary = replace(self.summary, **counts, resumed=counts["lines"])
                return None
            job.outputs.check_absent()
        state = found or {"identity": self._identity(), "chunk_size": size, "runs": [], "publishing": False}
        state["runs"] = self._runs(state["runs"])
        checkpoints.save_state(state)
        share = self._spread.share(len(survey.lines))

        def missing() -> Iterator[Chunk]:
            stop = share.stop if share.stop < len(survey.lines) else None  # the last shard checks the input's end
            for chunk in islice(job.source.chunks(size, survey), share.start, stop):
                if checkpoints.has(chunk.number):
                    self.summary.resumed += len(chunk.lines)
                    self._advance(len(chunk.lines))
                else:
                    yield chunk

        def work(chunk: Chunk, advance: Advance) -> None:
            checkpoints.save(chunk.number, self._step(chunk, advance))

        self._advance(0)
        for _ in in_order(work, missing(), self._at_once, self._advance):
            if (runs := self._runs(state["runs"])) != state["runs"]:  # a new worker, or memory ran out
                state["runs"] = runs
                checkpoints.save_state(state)
        self._write(map(checkpoints.load, share), checkpoints.folder, survey)
        checkpoints.save_state({**state, "publishing": True})
        self._publish(checkpoints.folder, state["runs"], size)
        checkpoints.clear()
        return None


def run_job(job: Job, overwrite: bool = False, progress: Progress | None = None, spread: Spread = Spread()) -> Summary:
    resumable = job.source.text.repeatable and not job.outputs.streamed
    require(resumable or not spread.shard, "--shard needs input files and -o, not pipes.")
    with open_crew(spread, job.owner, job.step, job.feeders) as crew:
        run = _Run(job, spread, crew, progress)
        if not job.outputs.files:
            run.stream(None)
            return run.summary
        with open_checkpoints(job.outputs.files[0]) as checkpoints:
            if resumable:
                run.resume(checkpoints, overwrite)
                return run.summary
            if not overwrite:
                job.outputs.check_absent()
                if checkpoints.has_work():
                    raise InputError(f"{job.name} is unfinished. Resume it, or add --overwrite to start again.")
            checkpoints.clear()
            run.stream(checkpoints.folder)
    return run.summary
