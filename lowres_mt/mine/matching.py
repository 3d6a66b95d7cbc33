"""Documents that tell the same story, and the candidates within them."""

from collections.abc import Sequence

import numpy as np

from lowres_mt.corpus.records import Line
from lowres_mt.mine.encoded import Files
from lowres_mt.mine.margins import with_margins
from lowres_mt.mine.search import Edges, Search, dense_neighbours, joined
from lowres_mt.mine.vectors import Indices, VectorFile, unit

_BLOCK = 2048  # sentences of a long document that are compared at once


def _members(lines: Sequence[Line]) -> list[Indices]:
    """The rows of each document."""
    documents: dict[tuple[str | None, str | None], list[int]] = {}
    for row, line in enumerate(lines):
        documents.setdefault((line.file, line.document), []).append(row)
    return [np.array(rows) for rows in documents.values()]


def _blocks(rows: Indices) -> list[Indices]:
    return [rows[start : start + _BLOCK] for start in range(0, len(rows), _BLOCK)]


def _document_vectors(sentences: VectorFile, members: list[Indices]) -> VectorFile:
    documents = VectorFile(sentences.path.with_suffix(".documents"), sentences.width)
    documents.path.write_bytes(b"")
    # Without what all of a language's sentences share, which a mean of many would otherwise consist of.
    centre = sentences.sample(8192).mean(axis=0) * np.float32(0.8)
    for rows in members:
        documents.append(
            unit(np.sum([(sentences.read(block) - centre).sum(axis=0) for block in _blocks(rows)], axis=0))
        )
    return documents


def within_matches(lines: tuple[Sequence[Line], Sequence[Line]], files: Files, search: Search) -> Edges:
    """Each document is matched to its best on the other side, by margin. One may be the best of several."""
    sources, targets = map(_members, lines)
    neighbours = search.neighbours(*map(_document_vectors, files, (sources, targets), strict=True))
    matches = with_margins(neighbours, (len(sources), len(targets)))
    parts = []
    for source, target in zip(matches.sources.tolist(), matches.targets.tolist(), strict=True):
        for rows in _blocks(sources[source]):
            for columns in _blocks(targets[target]):
                near = dense_neighbours(files[0].read(rows), files[1].read(columns), k=2)
                parts.append(Edges(rows[near.sources], columns[near.targets], near.cosines))
    return joined(parts)
