"""What Translator and BackTranslator share: an engine, chunks of lines, and jobs on files."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from lowres_mt.corpus.records import Line, PathLike, Reject
from lowres_mt.corpus.writers import Target, render_rejects
from lowres_mt.errors import require
from lowres_mt.jobs.checkpoints import Part
from lowres_mt.jobs.chunks import Advance, Chunk, cut, in_order, letters
from lowres_mt.jobs.job import Job
from lowres_mt.jobs.outputs import Outputs
from lowres_mt.jobs.source import Source
from lowres_mt.jobs.summary import Tally
from lowres_mt.runtime.gathering import Gatherer, Serving
from lowres_mt.runtime.resource import Resource
from lowres_mt.translate.engine import Engine

Step = Callable[[Chunk, Advance], tuple[list[str], list[Reject], Tally]]


def _part(step: Step, rejects: str | None, chunk: Chunk, advance: Advance) -> Part:
    texts, rejected, tally = step(chunk, advance)
    return Part([*texts, render_rejects(rejects, rejected)] if rejects else texts, tally)


class Front(Resource):
    def __init__(self, engine: Engine, chunk_size: int | None) -> None:
        require(chunk_size is None or chunk_size > 0, "chunk-size must be at least 1.")
        self._engine, self.chunk_size = engine, chunk_size or engine.chunk_size
        self.from_lang, self.to_lang = engine.langs
        self.model = engine.model.name

    @property
    def fingerprint(self) -> str:
        """Identifies the model, wherever it is stored."""
        return self._engine.fingerprint

    @property
    def settings(self) -> dict[str, Any]:
        """All else that decides the results."""
        engine = self._engine
        return {"languages": list(engine.langs), **asdict(engine.decoding), "precision": engine.compute.precision}

    @property
    def identity(self) -> Any:
        return self.fingerprint, self.settings

    @property
    def machine(self) -> dict[str, Any]:
        return self._engine.machine

    def _seed(self, chunk: Chunk) -> int:
        seed = self._engine.decoding.seed
        return chunk.seed(int.from_bytes(os.urandom(4)) if seed is None else seed)

    def _gatherer[Result](
        self, work: Callable[[Chunk], Sequence[Result]], serving: Serving, random: bool = False
    ) -> Gatherer[Line, Result]:
        """With a seed, the same call must give the same draws. So `random` work is done one call at a time."""
        engine = self._engine
        alone = (random or engine.decoding.samples) and engine.decoding.seed is not None
        serving = replace(serving, max_batch=1) if alone else serving
        return Gatherer(lambda lines: work(Chunk(0, lines)), letters, engine.workers, serving, "translator")

    def _stream[Result](
        self, step: Callable[[Chunk, Advance], Iterable[Result]], lines: Iterable[Line]
    ) -> Iterator[Result]:
        for results in in_order(step, cut(lines, self.chunk_size), self._engine.chunks_at_once):
            yield from results

    def _job(
        self,
        source: Source,
        step: Step,
        *,
        output: PathLike,
        targets: Sequence[Target],
        rejects: PathLike | None,
        unit: str,
        settings: dict[str, Any],
        about: dict[str, Any],
        also_reads: Sequence[str] = (),
    ) -> Job:
        engine = self._engine
        rejects = os.fspath(rejects) if rejects else None
        outputs = Outputs(targets, rejects)
        outputs.check_apart_from([*source.text.paths, *also_reads])

        settings = {
            **self.settings,
            "rejects": rejects,
            # These are written into the results, or the rejects.
            "input_names": source.text.paths if rejects or source.text.several_files else None,
            **settings,
        }
        return Job(
            source,
            partial(_part, step, rejects),
            outputs,
            name=os.fspath(output),
            unit=unit,
            identity={"model_fingerprint": engine.fingerprint, "settings": settings},
            about={
                "from": self.from_lang,
                "to": self.to_lang,
                **about,
                "model": self.model,
                "model_licence": engine.model.description.licence,
            },
            owner=self,
            chunk_size=self.chunk_size,
            at_once=engine.chunks_at_once,
            feeders=engine.feeders(sum(map(os.path.getsize, filter(os.path.isfile, source.text.paths)))),
        )

    def close(self) -> None:
        self._engine.close()
