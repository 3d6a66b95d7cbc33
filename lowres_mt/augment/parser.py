"""`parse` and `swap`: from lines of text to trees, and to swapped sentences."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, overload

from lowres_mt.augment.settings import LABELS, check_labels
from lowres_mt.augment.sources import Trees
from lowres_mt.augment.splice import Splicer
from lowres_mt.augment.subtree import swap_all
from lowres_mt.augment.trees import Tree
from lowres_mt.corpus import jsonl
from lowres_mt.corpus.files import ending
from lowres_mt.corpus.monolingual import Monolingual, Paths
from lowres_mt.corpus.records import PathLike
from lowres_mt.corpus.writers import Target, one_line
from lowres_mt.jobs.checkpoints import Part
from lowres_mt.jobs.chunks import Advance, Chunk, cut, in_order, numbered
from lowres_mt.jobs.job import Job, Progress, run_job
from lowres_mt.jobs.outputs import Outputs
from lowres_mt.jobs.source import Source
from lowres_mt.jobs.summary import Summary, Tally, counted
from lowres_mt.runtime.compute import Compute
from lowres_mt.runtime.resource import Resource

NO_SWAP = "with nothing to swap"


@dataclass
class YieldSummary(Summary):
    def __str__(self) -> str:
        share = f" {counted(self.kept, 'line')} yielded ({self.kept / self.lines:.1%})." if self.lines else ""
        return super().__str__() + share


class _Front(Resource):
    def __init__(self, trees: Trees, lang: str) -> None:
        self._trees, self.lang = trees, lang

    @property
    def identity(self) -> Any:
        return self._trees.fingerprint

    @property
    def machine(self) -> dict[str, Any]:
        return self._trees.machine

    def _stream[Result](self, lines: Iterable[str], step: Callable[[Tree | str], Result]) -> Iterator[Result]:
        chunks = cut(self._trees.attach_to(numbered(lines)), self._trees.chunk_size)
        for results in in_order(
            lambda chunk, _: list(map(step, self._trees(chunk.lines))), chunks, self._trees.at_once
        ):
            yield from results

    def _job(
        self,
        text: Monolingual,
        encoding: str,
        output: PathLike,
        step: Callable[[Chunk, list[Tree | str]], Part],
        unit: str,
        settings: dict[str, Any],
    ) -> Job:
        trees, outputs = self._trees, Outputs([Target(os.fspath(output))], None)
        outputs.check_apart_from([*text.paths, *trees.files])

        def part(chunk: Chunk, advance: Advance) -> Part:
            made = step(chunk, trees(chunk.lines))
            advance(1)
            return made

        return Job(
            Source(trees.attach(text, encoding)),
            part,
            outputs,
            name=os.fspath(output),
            unit=unit,
            identity={"model_fingerprint": trees.fingerprint, "settings": {"language": self.lang, **settings}},
            about={"parser": trees.name},
            owner=self,
            chunk_size=trees.chunk_size,
            at_once=trees.at_once,
        )

    def close(self) -> None:
        self._trees.close()


class Parser(_Front):
    """Constituency trees for raw text. Safe to share between threads.

    `model` is a folder from `train parser`, or "stanza". With `tokenised`, spaces alone part the words.
    """

    def __init__(
        self, model: PathLike | None = None, *, lang: str, tokenised: bool = False, compute: Compute = Compute()
    ) -> None:
        super().__init__(Trees(model, None, lang, compute, tokenised), lang)
        self._tokenised = tokenised

    @overload
    def parse(self, text: str) -> Tree | None: ...  # type: ignore[overload-overlap]

    @overload
    def parse(self, text: Iterable[str]) -> list[Tree | None]: ...

    def parse(self, text: str | Iterable[str]) -> Tree | list[Tree | None] | None:
        """A string gives a tree; a list, a list. A line that is blank or cannot be parsed gives None."""
        return next(self.stream([text])) if isinstance(text, str) else list(self.stream(text))

    def stream(self, lines: Iterable[str]) -> Iterator[Tree | None]:
        """Lazy: it reads a few chunks ahead, and no more."""
        return self._stream(lines, lambda tree: None if isinstance(tree, str) else tree)

    def run(
        self,
        inputs: Paths,
        output: PathLike = "-",
        *,
        encoding: str = "utf-8",
        documents: bool = False,
        overwrite: bool = False,
        progress: Progress | None = None,
    ) -> Summary:
        """What `lowres-mt parse` does. A blank line stays blank, and one that cannot be parsed gives `(())`."""

        def step(chunk: Chunk, trees: list[Tree | str]) -> Part:
            printed = ("" if tree == "blank" else "(())" if isinstance(tree, str) else tree for tree in trees)
            reasons = Counter(tree for tree in trees if isinstance(tree, str))
            count = len(trees) - reasons.total()
            return Part(["".join(f"{tree}\n" for tree in printed)], Tally(len(trees), count, count, dict(reasons)))

        text = Monolingual(inputs, self.lang, encoding, documents)
        settings = {"command": "parse", "tokenised": self._tokenised}
        return run_job(self._job(text, encoding, output, step, "tree", settings), overwrite, progress)


class Swapper(_Front):
    """Subtree swap. A line gives at most one new line for each of `labels`. Safe to share between threads.

    `trees` is a file with another parser's trees for the lines that are to come.
    """

    def __init__(
        self,
        model: PathLike | None = None,
        *,
        lang: str,
        labels: Sequence[str] = LABELS,
        trees: PathLike | None = None,
        compute: Compute = Compute(),
    ) -> None:
        self._labels = check_labels(labels)
        super().__init__(Trees(model, trees, lang, compute), lang)
        self._splicer = Splicer(self._trees.language)

    def _swapped(self, tree: Tree | str) -> list[str]:
        return [] if isinstance(tree, str) else swap_all(tree, self._labels, self._splicer)

    @overload
    def swap(self, text: str) -> list[str]: ...  # type: ignore[overload-overlap]

    @overload
    def swap(self, text: Iterable[str]) -> list[list[str]]: ...

    def swap(self, text: str | Iterable[str]) -> list[str] | list[list[str]]:
        """A string gives its new lines, often none; a list gives such a list for each."""
        return next(self.stream([text])) if isinstance(text, str) else list(self.stream(text))

    def stream(self, lines: Iterable[str]) -> Iterator[list[str]]:
        """Lazy: it reads a few chunks ahead, and no more."""
        return self._stream(lines, self._swapped)

    def run(
        self,
        inputs: Paths,
        output: PathLike = "-",
        *,
        encoding: str = "utf-8",
        documents: bool = False,
        overwrite: bool = False,
        progress: Progress | None = None,
    ) -> Summary:
        """What `lowres-mt swap` does. An `output` named .jsonl gets each sentence's line number too."""
        text, numbers = Monolingual(inputs, self.lang, encoding, documents), ending(output) in jsonl.ENDINGS

        def step(chunk: Chunk, trees: list[Tree | str]) -> Part:
            written, reasons = list[str](), Counter[str]()
            for line, tree in zip(chunk.lines, trees, strict=True):
                if not (swapped := self._swapped(tree)):
                    reasons[tree if isinstance(tree, str) else NO_SWAP] += 1
                for new in swapped:
                    place = (
                        {"line": line.number, **({"file": line.file} if text.several_files else {})} if numbers else {}
                    )
                    written.append(jsonl.render({"text": new, **place}) if numbers else one_line(new) + "\n")
            return Part(
                ["".join(written)], Tally(len(trees), len(trees) - reasons.total(), len(written), dict(reasons))
            )

        settings = {"command": "swap", "labels": list(self._labels), "input_names": text.several_files and text.paths}
        job = self._job(text, encoding, output, step, "sentence", settings)
        return YieldSummary(**vars(run_job(job, overwrite, progress)))
