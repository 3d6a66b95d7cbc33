"""Each sentence's nearest neighbours in the other language."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lowres_mt.mine.vectors import Indices, Matrix, VectorFile
from lowres_mt.runtime.children import Child

K = 4
_BAND, _TILE = 2048, 1024
_SMALL = 1 << 22  # products, which a CPU has done before FAISS has started on a GPU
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

    def select(self, chosen: np.ndarray) -> Edges:
        return Edges(*(column[chosen] for column in self))

    def reversed(self) -> Edges:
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


def _nearest(edges: Edges, k: int) -> Edges:
    return edges.select((ranks(edges.sources, edges.cosines) < k) | (ranks(edges.targets, edges.cosines) < k))


def _hopefuls(cosines: Matrix, row_bests: Matrix, column_bests: Matrix) -> Edges:
    """Each row and column keeps its best in each of k groups. Nothing below the least of those is among its nearest."""
    k = len(row_bests)
    for group in range(k):
        down, across = (slice(size * group // k, size * (group + 1) // k) for size in cosines.shape)
        np.maximum(row_bests[group], cosines[:, across].max(axis=1, initial=-np.inf), out=row_bests[group])
        np.maximum(column_bests[group], cosines[down].max(axis=0, initial=-np.inf), out=column_bests[group])
    hopeful = cosines >= row_bests.min(axis=0)[:, None]
    hopeful |= cosines >= column_bests.min(axis=0)
    places = np.flatnonzero(hopeful)
    rows, columns = np.divmod(places, cosines.shape[1])
    found = Edges(rows, columns, cosines.ravel()[places])
    return _nearest(found, k) if len(places) > 4 * k * sum(cosines.shape) else found  # so many are ties


def _read(side: Matrix | VectorFile, rows: slice) -> Matrix:
    return side.read(rows) if isinstance(side, VectorFile) else side[rows]


def dense_neighbours(sources: Matrix | VectorFile, targets: Matrix | VectorFile, k: int = K, threads: int = 1) -> Edges:
    """Both directions from one product, a tile at a time."""
    sizes = [side.rows if isinstance(side, VectorFile) else len(side) for side in (sources, targets)]
    bests = [np.full((k, size), -np.inf, np.float32) for size in sizes]

    def band(top: int) -> Edges:
        rows, found = slice(top, top + _BAND), []
        queries = _read(sources, rows)
        for left in range(0, sizes[1], _TILE):
            columns = slice(left, left + _TILE)
            own = _hopefuls(queries @ _read(targets, columns).T, bests[0][:, rows], bests[1][:, columns])
            found.append(Edges(own.sources + top, own.targets + left, own.cosines))
        return joined(found)

    with ThreadPoolExecutor(threads) as pool:
        edges = joined((pool.map if threads > 1 else map)(band, range(0, sizes[0], _BAND)))
    floors = bests[0].min(axis=0)[edges.sources], bests[1].min(axis=0)[edges.targets]
    return _nearest(edges.select(edges.cosines >= np.minimum(*floors)), k)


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
        if sources.rows * targets.rows <= _SMALL or (self.is_exact(sources.rows, targets.rows) and not self.gpu):
            return dense_neighbours(sources, targets, K, self.threads)
        with closing(Child("lowres_mt.mine.indexes")) as child:
            return joined([self._one_way(child, sources, targets), self._one_way(child, targets, sources).reversed()])
