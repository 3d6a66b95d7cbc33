"""`--speed fast`: cheap vectors rank the candidates, and the encoder reads down that list while it still pays."""

from collections.abc import Iterator

import numpy as np

from lowres_mt.mine.encoded import Files
from lowres_mt.mine.margins import with_margins
from lowres_mt.mine.search import Search
from lowres_mt.mine.vectors import Indices, VectorFile

LEAST_SENTENCES = 2000  # in all; fewer are simply read
LEAST_GAIN = 0.02  # of the pairs so far, for a round to earn another
_FIRST_SHARE = 0.04
_LEAST_FIRST = 300
_GROWTH = 1.4


def whitened(sketches: VectorFile) -> VectorFile:
    """An encoder's lower layers mostly say which language a sentence is in. This takes out a side's strong axes."""
    sample = sketches.sample(8192)
    centre = sample.mean(axis=0)
    variances, axes = np.linalg.eigh((sample - centre).T @ (sample - centre) / len(sample))
    damping = (axes / np.sqrt(variances.clip(0) + variances.mean() + np.float32(1e-9))) @ axes.T
    return sketches.transformed(lambda block: (block - centre) @ damping)


def shortlists(sketches: Files, search: Search) -> Iterator[tuple[Indices, Indices]]:
    """The rows of each side that each round adds, likeliest first."""
    sizes = sketches[0].rows, sketches[1].rows
    found = with_margins(search.neighbours(*sketches), sizes)
    found = found.select(np.argsort(-found.margins, kind="stable"))
    read = [np.zeros(size, bool) for size in sizes]
    start, stop = 0, max(_LEAST_FIRST, round(_FIRST_SHARE * min(sizes)))
    while start < len(found.margins):
        fresh = []
        for done, column in zip(read, (found.sources, found.targets), strict=True):
            rows = np.unique(column[start:stop])
            fresh.append(rows[~done[rows]])
            done[rows] = True
        yield fresh[0], fresh[1]
        start, stop = stop, round(stop * _GROWTH)
