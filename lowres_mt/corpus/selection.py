"""Choosing lines before they reach a model. A line that is not chosen keeps its place, marked."""

import random
from collections.abc import Iterable, Iterator
from itertools import batched

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from lowres_mt.corpus.normalise import duplicate_key
from lowres_mt.corpus.records import Line


class _Seen:
    """A set of hashes at 8 bytes each: sorted runs, merged when two reach a like size."""

    def __init__(self) -> None:
        self._runs: list[NDArray[np.uint64]] = []

    def add(self, hashes: NDArray[np.uint64]) -> NDArray[np.bool_]:
        """Which of these appear for the first time."""
        fresh, first = np.unique(hashes, return_index=True)
        for run in self._runs:
            unseen = run[np.searchsorted(run, fresh).clip(max=len(run) - 1)] != fresh
            fresh, first = fresh[unseen], first[unseen]
        while self._runs and len(self._runs[-1]) <= 2 * len(fresh):
            fresh = np.concatenate([self._runs.pop(), fresh])
            fresh.sort(kind="stable")
        if len(fresh):
            self._runs.append(fresh)
        is_new = np.zeros(len(hashes), dtype=bool)
        is_new[first] = True
        return is_new


def mark_duplicates(lines: Iterable[Line]) -> Iterator[Line]:
    seen = _Seen()
    for block in batched(lines, 1024, strict=False):
        keys = [duplicate_key(line.text).encode(errors="replace") for line in block]
        is_new = seen.add(np.fromiter(map(xxh3_64_intdigest, keys), np.uint64))
        for line, key, new in zip(block, keys, is_new.tolist(), strict=True):
            yield line if new or not key else line._replace(skip="duplicate")


def is_candidate(line: Line) -> bool:
    return not line.skip and bool(line.text.strip())


def mark_unsampled(lines: Iterable[Line], wanted: int, candidates: int, seed: int) -> Iterator[Line]:
    """Keep a uniform draw of `wanted` of the candidates, in one pass (Knuth's selection sampling)."""
    draw = random.Random(seed).random
    for line in lines:
        if is_candidate(line):
            if draw() * candidates < wanted:
                wanted -= 1
            else:
                line = line._replace(skip="not sampled")
            candidates -= 1
        yield line
