"""Batches of like length."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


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
