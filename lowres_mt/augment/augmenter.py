"""`augment`: new pairs from old ones, in one job that parses, changes, translates and filters."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from random import Random
from typing import Any

from lowres_mt.augment.exchange import exchange
from lowres_mt.augment.lm import LanguageModel
from lowres_mt.augment.parser import NO_SWAP, YieldSummary
from lowres_mt.augment.settings import TREE_METHODS, Augmenting, check_labels, check_lm
from lowres_mt.augment.sources import Trees
from lowres_mt.augment.splice import Splicer
from lowres_mt.augment.subtree import swap_all
from lowres_mt.augment.words import WordNoise
from lowres_mt.corpus import languages
from lowres_mt.corpus.exclusion import Exclusion
from lowres_mt.corpus.filters import line_fault
from lowres_mt.corpus.limits import LINE_LIMIT
from lowres_mt.corpus.records import Line, Pair, PathLike, Reject
from lowres_mt.corpus.selection import mark_duplicates
from lowres_mt.corpus.writers import PairWriter, render_rejects
from lowres_mt.errors import require
from lowres_mt.jobs.checkpoints import Part
from lowres_mt.jobs.chunks import Advance, Chunk, cut, in_order, numbered_pairs
from lowres_mt.jobs.job import Job, Progress, run_job
from lowres_mt.jobs.outputs import Outputs
from lowres_mt.jobs.source import PairLines, Source
from lowres_mt.jobs.spread import Spread
from lowres_mt.jobs.summary import Summary, Tally
from lowres_mt.runtime.compute import Compute
from lowres_mt.runtime.resource import Resource
from lowres_mt.translate.backtranslator import BackTranslator
from lowres_mt.translate.settings import Decoding, Filters, tag_text

_CHUNK = 300_000

Made = list[tuple[str, str]]
"""A line's new pairs, with the side that was changed first."""


class Augmenter(Resource):
    """Makes more pairs for a `langs[0]`-to-`langs[1]` system. Safe to share between threads.

    For the tree methods, `model` translates from the side that is changed, and the trees come from `parser` or from
    the file `trees`. The word methods translate nothing.
    """

    def __init__(
        self,
        model: PathLike | None = None,
        *,
        langs: tuple[str, str],
        settings: Augmenting = Augmenting(),
        parser: PathLike | None = None,
        trees: PathLike | None = None,
        lm: PathLike | None = None,
        decoding: Decoding = Decoding(),
        filters: Filters = Filters(),
        compute: Compute = Compute(),
        tag: str | bool = False,
        encoding: str = "utf-8",
        chunk_size: int | None = None,
    ) -> None:
        self.langs, self._settings, self._encoding, self._tag = (langs[0], langs[1]), settings, encoding, tag_text(tag)
        languages.check_pair(*self.langs)
        check_lm(settings.method, lm)
        require(decoding.outputs == 1, "augment takes one translation of each new sentence.")
        changed, other = self._sides = self.langs[settings.column], self.langs[1 - settings.column]
        self._filters, self._exclusion = filters, Exclusion(filters.exclude, self.langs, encoding)
        self._lm = LanguageModel(lm, changed) if lm else None
        self._trees: Trees | None = None
        self._translator: BackTranslator | None = None
        with ExitStack() as stack:
            if settings.method in TREE_METHODS:
                self._trees = Trees(parser, trees, changed, compute)
                stack.callback(self._trees.close)
                self._translator = stack.enter_context(
                    BackTranslator(
                        model,
                        from_lang=changed,
                        to_lang=other,
                        decoding=decoding,
                        filters=filters,
                        compute=compute,
                        encoding=encoding,
                    )
                )
            else:
                require(not (model or parser or trees), f"{settings.method} uses no translation model and no trees.")
            self._opened = stack.pop_all()
        self._chunk_size = chunk_size or (
            min(part.chunk_size for part in (self._trees, self._translator) if part) if self._trees else _CHUNK
        )

    def _fault(self, line: Line) -> str | None:
        if max(len(line.text), len(line.other)) > LINE_LIMIT:
            return "too long"
        if any(map(self._exclusion.covers, (line.text, line.other), self._sides, strict=True)):
            return "excluded"
        return line.skip or (line_fault(line.text) or line_fault(line.other) if self._filters.standard else None)

    def _by_trees(self, chunk: Chunk, advance: Advance) -> tuple[list[Made], list[Reject]]:
        assert self._trees and self._translator
        settings, splicer, lines = self._settings, Splicer(self._trees.language), chunk.lines
        parsed = self._trees(lines)
        trees, labels = (
            {row: t for row, t in enumerate(parsed) if not isinstance(t, str)},
            check_labels(settings.labels),
        )
        if settings.method == "exchange":
            new = exchange(list(trees.values()), labels, settings.count, splicer, Random(chunk.seed(settings.seed)))
        else:
            new = [swap_all(tree, labels, splicer) for tree in trees.values()]
        advance(0.5)
        texts = dict(zip(trees, new, strict=True))
        rejects = [
            Reject(lines[row]._replace(number=row), tree if isinstance(tree, str) else NO_SWAP)
            for row, tree in enumerate(parsed)
            if not texts.get(row)
        ]
        sentences = Chunk(chunk.number, [Line(text, row) for row, own in texts.items() for text in own])
        pairs, dropped, _ = self._translator.pair_chunk(sentences, lambda share: advance(share / 2))
        made: list[Made] = [[] for _ in lines]
        for pair in pairs:
            made[pair.line or 0].append((pair.target, pair.source))
        return made, rejects + dropped

    def _by_words(self, chunk: Chunk, advance: Advance) -> tuple[list[Made], list[Reject]]:
        settings, random = self._settings, Random(chunk.seed(self._settings.seed))
        rows = [row for row, line in enumerate(chunk.lines) if not line.skip]
        texts, others = [chunk.lines[row].text for row in rows], [chunk.lines[row].other for row in rows]
        first, second = (WordNoise(settings.method, settings.rate, side, self._lm) for side in (texts, others))
        made: list[Made] = [[] for _ in chunk.lines]
        for _ in range(settings.count):
            changed = first(texts, random), second(others, random) if settings.method == "switchout" else others
            for row, text, other, *new in zip(rows, texts, others, *changed, strict=True):
                same = [side.split() for side in new] == [text.split(), other.split()]
                if (
                    not same
                    and tuple(new) not in made[row]
                    and not any(map(self._exclusion.covers, new, self._sides, strict=True))
                ):
                    made[row].append((new[0], new[1]))
            advance(1 / settings.count)
        barren = ((row, line) for row, line in enumerate(chunk.lines) if not made[row])
        return made, [Reject(line._replace(number=row), line.skip or "unchanged") for row, line in barren]

    def _pair(self, line: Line, sides: tuple[str, str], tag: str | None = None) -> Pair:
        source, target = sides[::-1] if self._settings.column else sides
        return Pair(f"{tag} {source}" if tag else source, target, line=line.number, source_line=line.number)

    def _pairs(self, chunk: Chunk, advance: Advance) -> tuple[list[Pair], list[Reject], Tally]:
        """Within a chunk, the rejects' lines are numbered by their rows."""
        lines = [line._replace(skip=self._fault(line)) for line in chunk.lines]
        made, rejects = (self._by_trees if self._trees else self._by_words)(Chunk(chunk.number, lines), advance)
        pairs, counts, explained = list[Pair](), (Counter[str](), Counter[str]()), set[int]()
        for line, own in zip(lines, made, strict=True):
            if self._settings.originals and line.skip not in ("excluded", "too long"):
                pairs.append(self._pair(line, (line.text, line.other)))
            pairs += (self._pair(line, sides, self._tag) for sides in own)
        rejects.sort(key=lambda reject: reject.line.number)
        for (_, row, *_), reason, _ in rejects:
            counts[bool(made[row]) or row in explained][reason] += 1
            explained.add(row)
        origins = (lines[reject.line.number]._replace(text=reject.line.text) for reject in rejects)
        rejects = [reject._replace(line=line) for reject, line in zip(rejects, origins, strict=True)]
        return pairs, rejects, Tally(len(lines), sum(map(bool, made)), len(pairs), dict(counts[0]), dict(counts[1]))

    def stream(self, pairs: Iterable[tuple[str, str] | Pair]) -> Iterator[Pair]:
        """Lazy. Each new pair's `line` is the number of the pair that it came from."""
        lines: Iterable[Line] = numbered_pairs(pairs, self._settings.column)
        lines = self._trees.attach_to(lines) if self._trees else lines
        lines = mark_duplicates(lines) if self._filters.deduplicate else lines
        for made, _, _ in in_order(self._pairs, cut(lines, self._chunk_size), 2):
            yield from made

    def _identity(self, format: str, rejects: str | None) -> dict[str, Any]:
        settings = {"command": "augment", "languages": list(self.langs), "format": format, "tag": self._tag}
        own = {**asdict(self._settings), "labels": list(self._settings.labels), "rejects": rejects}
        own |= {"exclude": self._exclusion.fingerprint, "filter": self._filters.standard}
        models = {"parser": self._trees and self._trees.fingerprint, "lm": self._lm and self._lm.fingerprint}
        translating = {"translating": self._translator and self._translator.settings}
        fingerprint = self._translator and self._translator.fingerprint
        return {"model_fingerprint": fingerprint, "settings": {**settings, **own, **models, **translating}}

    @property
    def identity(self) -> Any:
        return self._identity("", None)

    @property
    def machine(self) -> dict[str, Any]:
        return {**self._trees.machine, **self._translator.machine} if self._trees and self._translator else {}

    def _step(self, writer: PairWriter, listing: str | None, chunk: Chunk, advance: Advance) -> Part:
        made, rejected, tally = self._pairs(chunk, advance)
        return Part(writer.render(made) + ([render_rejects(listing, rejected)] if listing else []), tally)

    def run(
        self,
        pairs: PathLike,
        output: PathLike = "-",
        *,
        rejects: PathLike | None = None,
        format: str | None = None,
        spread: Spread = Spread(),
        overwrite: bool = False,
        progress: Progress | None = None,
    ) -> Summary:
        """What `lowres-mt augment` does. The same call again resumes."""
        settings, trees, translator = self._settings, self._trees, self._translator
        text, writer = (
            PairLines(pairs, self.langs, self._encoding, settings.column),
            PairWriter(output, self.langs, format),
        )
        listing = os.fspath(rejects) if rejects else None
        outputs = Outputs(writer.targets, listing)
        outputs.check_apart_from([*text.paths, *self._exclusion.files, *(trees.files if trees else ())])

        job = Job(
            Source(trees.attach(text, self._encoding) if trees else text, self._filters.deduplicate),
            partial(self._step, writer, listing),
            outputs,
            name=os.fspath(output),
            unit="pair",
            identity=self._identity(writer.format, listing),
            about={
                "columns": list(self.langs),
                "synthetic": not settings.originals,
                "synthetic_column": 1 - settings.column if trees else settings.column,
                "tag": self._tag,
                "model": translator and translator.model,
                "parser": trees and trees.name,
            },
            owner=self,
            chunk_size=self._chunk_size,
            at_once=2,
        )
        return YieldSummary(**vars(run_job(job, overwrite, progress, spread)))

    def close(self) -> None:
        self._opened.close()
