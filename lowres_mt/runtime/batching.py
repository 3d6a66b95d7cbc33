"""Batches of like length."""

import logging
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from lowres_mt.errors import OutOfMemory
from lowres_mt.runtime.pool import Pool

log = logging.getLogger(__name__)


_LEAST_TOKENS = 32


class Budget:
    """The tokens in a batch, which are halved for good whenever memory runs out."""

    def __init__(self, tokens: int) -> None:
        self.tokens = tokens

    def within[Result](self, work: Callable[[int], Result]) -> Result:
        while True:
            tokens = self.tokens
            try:
                return work(tokens)
            except OutOfMemory:
                if tokens <= _LEAST_TOKENS:
                    raise
            if self.tokens == tokens:  # unless another thread met it first
                self.tokens = tokens // 2
                log.warning("Memory ran out. Going on with batches of %d tokens.", self.tokens)

    def run[Result](
        self, lengths: Sequence[int], work: Callable[[list[int]], Iterable[Result]], pool: Pool
    ) -> list[Result]:
        """A result for each of `lengths`, in their order. `work` gives those of a batch of indices."""

        def attempt(tokens: int) -> list[Result]:
            batches, results = length_batches(lengths, tokens), dict[int, Result]()
            for batch, own in zip(batches, pool.map(work, batches), strict=True):
                results.update(zip(batch, own, strict=True))
            return [results[index] for index in range(len(lengths))]

        return self.within(attempt)


def length_batches(lengths: Sequence[int], tokens: int) -> list[list[int]]:
    """Indices into `lengths`, longest first, in batches of at most `tokens` once padded.

    The longest go first so that the last batches are the quick ones, and no worker waits long for another.
    """
    order = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
    batches, start = [], 0
    while start < len(order):
        size = max(1, tokens // max(1, lengths[order[start]]))
        batches.append(order[start : start + size])
        start += size
    return batches


def pad(rows: Sequence[Sequence[int]]) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """Ids filled out with zeros, and a mask that is 1 where they are real. Both are (rows, longest)."""
    lengths = np.fromiter(map(len, rows), np.int64, len(rows))
    real = np.arange(lengths.max()) < lengths[:, None]
    ids = np.zeros(real.shape, np.int64)
    ids[real] = np.concatenate(rows)
    return ids, real.astype(np.float32)
