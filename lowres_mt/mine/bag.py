"""Running a bag of n-grams: a sentence's vector is the sum of its words', word pairs' and stems'."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lowres_mt.mine.grams import Hashes, find_grams
from lowres_mt.mine.vectors import Indices, Matrix, unit
from lowres_mt.runtime.batching import length_batches
from lowres_mt.runtime.pool import Pool
from lowres_mt.runtime.table import Table, load_array

VOCABULARY = "grams.npy"
BUCKETS = 4096
_TEXTS = 512  # a thread at a time
_GRAMS = 1024  # whose rows stay in a core's own cache


def look_up(texts: Sequence[str], vocabulary: Hashes) -> tuple[Indices, Indices]:
    """Rows of the table, and where each text's begin, with the end of the last.

    An unknown word gets one of the rows after the vocabulary's, so that a name or number matches itself.
    """
    hashes, owners, words = find_grams(texts)
    order = np.argsort(hashes)  # a sorted search stays in the cache
    places = np.empty(len(hashes), np.int64)
    places[order] = vocabulary.searchsorted(hashes[order]).clip(max=len(vocabulary) - 1)
    known = vocabulary[places] == hashes
    rows = np.where(known, places, len(vocabulary) + (hashes % np.uint64(BUCKETS)).astype(np.int64))
    used = known | words
    return rows[used], owners[used].searchsorted(np.arange(len(texts) + 1))


class Bag:
    def __init__(self, folder: Path, pool: Pool) -> None:
        self._table, self._vocabulary, self._pool = Table(folder), load_array(folder / VOCABULARY), pool

    def _sums(self, texts: Sequence[str]) -> Matrix:
        rows, offsets = look_up(texts, self._vocabulary)
        lengths, rows = np.diff(offsets), np.append(rows, 0)
        scales, sums = self._table.scales[rows], np.empty((len(texts), self._table.rows.shape[1]), np.float32)
        for batch in length_batches(lengths.tolist(), _GRAMS):
            steps = np.arange(lengths[batch[0]])
            real = steps < lengths[batch, None]
            places = (offsets[batch, None] + steps) * real
            sums[batch] = ((scales[places] * real)[:, None] @ self._table.rows[rows[places]].astype(np.float32))[:, 0]
        return sums

    def encode(self, texts: Sequence[str], language: str) -> Matrix:
        parts = [texts[start : start + _TEXTS] for start in range(0, len(texts), _TEXTS)]
        return unit(np.concatenate(list(self._pool.map(self._sums, parts))))

    def variant(self, language: str) -> str | None:
        return None  # working a vector out is quicker than fetching it
