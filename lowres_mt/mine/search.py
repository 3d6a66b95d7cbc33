"""Each sentence's nearest neighbours in the other language."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lowres_mt.mine.vectors import Indices, Matrix, VectorFile
from lowres_mt.runtime.children import Child

K = 4
_SMALL = 1 << 22  # products that one array holds: quicker than starting FAISS
_EXACT_UP_TO = 40_000**2
_GPU_WORTH = 1000
_LEAST_SHARD = 1000  # rows; an approximate index cannot be trained on many fewer
# Bytes of index for each number of a vector, with room for its arrays to double as they grow.
_EXACT_BYTES, _APPROXIMATE_BYTES = 8, 4.5


class Edges(NamedTuple):
    """Pairs of rows, and their cosines. All three are (pairs,)."""

    sources: Indices
    targets: Indices
    cosines: Matrix

    def select(self, chosen: np.ndarray) -> "Edges":
        return Edges(*(column[chosen] for column in self))

    def reversed(self) -> "Edges":
        return Edges(self.targets, self.sources, self.cosines)


def joined(parts: Iterable[Edges]) -> Edges:
    """Each pair once, in order of source and then target."""
    nothing = Edges(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.float32))
    edges = Edges(*map(np.concatenate, zip(nothing, *parts, strict=True)))
    return edges.select(np.unique(edges.sources << 32 | edges.targets, return_index=True)[1])


def ranks(rows: Indices, values: Matrix) -> Indices:
    """Each entry's place among those of its row, from 0 for the greatest value."""
    order = np.lexsort((-values, rows))
    places = np.empty(len(rows), np.int64)
    places[order] = np.arange(len(rows)) - np.searchsorted(rows[order], rows[order])
    return places


def _found(cosines: Matrix, ids: Indices) -> Edges:
    rows = np.repeat(np.arange(len(ids)), ids.shape[1])
    return Edges(rows, ids.ravel(), cosines.ravel()).select(ids.ravel() >= 0)


def dense_neighbours(sources: Matrix, targets: Matrix, k: int = K) -> Edges:
    """Both directions from one product."""

    def nearest(cosines: Matrix) -> Edges:
        left, rows = np.array(cosines, order="C"), np.arange(len(cosines))
        ids = np.empty((len(left), min(k, left.shape[1])), np.int64)
        for column in ids.T:  # for so few, this is far quicker than partitioning
            column[:] = left.argmax(axis=1)
            left[rows, column] = -np.inf
        return _found(np.take_along_axis(cosines, ids, axis=1), ids)

    product = sources @ targets.T
    return joined([nearest(product), nearest(product.T).reversed()] if product.size else [])


@dataclass(frozen=True)
class Search:
    """`exact` of None chooses by size. An index that `max_bytes` cannot hold is searched a shard at a time."""

    max_bytes: int
    threads: int
    gpu: bool = False
    exact: bool | None = None

    def is_exact(self, sources: int, targets: int) -> bool:
        small = sources * targets <= _EXACT_UP_TO * (_GPU_WORTH if self.gpu else 1) or min(sources, targets) < 10_000
        return min(sources, targets) < _LEAST_SHARD or (small if self.exact is None else self.exact)

    def _one_way(self, child: Child, queries: VectorFile, base: VectorFile) -> Edges:
        exact = self.is_exact(queries.rows, base.rows)
        size = base.rows * base.width * (_EXACT_BYTES if exact else _APPROXIMATE_BYTES)
        shards = min(int(size // self.max_bytes) + 1, base.rows // _LEAST_SHARD + 1)
        best = joined([])
        for shard in pairwise(base.rows * number // shards for number in range(shards + 1)):
            arguments = (queries.path, base.path), base.width, shard, K, exact, self.gpu, self.threads
            found = _found(*child.call(*arguments))
            best = joined([best, found]) if shard[0] else found
            best = best.select(ranks(best.sources, best.cosines) < K) if shard[0] else best
        return best

    def neighbours(self, sources: VectorFile, targets: VectorFile) -> Edges:
        """The K nearest of every source and of every target, together."""
        if sources.rows * targets.rows <= _SMALL and max(sources.rows, targets.rows) <= 20_000:
            return dense_neighbours(sources.read(), targets.read())
        if not sources.rows or not targets.rows:
            return joined([])
        with closing(Child("lowres_mt.mine.indexes")) as child:
            return joined([self._one_way(child, sources, targets), self._one_way(child, targets, sources).reversed()])
