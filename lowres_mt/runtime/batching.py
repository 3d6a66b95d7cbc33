"""Batches of like length."""

from collections.abc import Sequence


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
