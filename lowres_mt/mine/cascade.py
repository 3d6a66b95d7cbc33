"""`--speed fast`: cheap vectors rank the candidates, and the encoder reads down that list while it still pays."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from lowres_mt.mine.encoded import vector_files
from lowres_mt.mine.encoder import Encoder
from lowres_mt.mine.margins import with_margins
from lowres_mt.mine.pretrained import Pretrained
from lowres_mt.mine.search import Search
from lowres_mt.mine.side import Sides
from lowres_mt.mine.vectors import Indices, VectorFile
from lowres_mt.mine.watch import Watch

LEAST_SENTENCES = 2000  # in all; fewer are simply read
LEAST_GAIN = 0.03  # of the pairs so far, for a round to earn another
_FIRST_SHARE = 0.04
_LEAST_FIRST = 300
_GROWTH = 1.4

Ranked = tuple[Indices, Indices]
"""The sources and targets of candidates, likeliest first."""


def whitened(sketches: VectorFile) -> VectorFile:
    """An encoder's lower layers mostly say which language a sentence is in. This takes out a side's strong axes."""
    sample = sketches.sample(8192)
    centre = sample.mean(axis=0)
    variances, axes = np.linalg.eigh((sample - centre).T @ (sample - centre) / len(sample))
    damping = (axes / np.sqrt(variances.clip(0) + variances.mean() + np.float32(1e-9))) @ axes.T
    return sketches.transformed(lambda block: (block - centre) @ damping)


def ranked_by_sketch(sides: Sides, encoder: Encoder, search: Search, folder: Path, watch: Watch) -> Ranked:
    assert isinstance(encoder.network, Pretrained)
    files = vector_files(folder, "sketch", encoder.network.sketch_width)
    watch.stage(sum(map(len, sides)), " (first pass)", counted=False)
    for side, file in zip(sides, files, strict=True):
        encoder.write(side.texts, side.language, file, watch, sketch=True)
    found = with_margins(search.neighbours(whitened(files[0]), whitened(files[1])), (len(sides[0]), len(sides[1])))
    order = np.argsort(-found.margins, kind="stable")
    return found.sources[order], found.targets[order]


def shortlists(ranked: Ranked, sizes: tuple[int, int]) -> Iterator[tuple[Indices, Indices]]:
    """The rows of each side that each round adds."""
    read = [np.zeros(size, bool) for size in sizes]
    start, stop = 0, max(_LEAST_FIRST, round(_FIRST_SHARE * min(sizes)))
    while start < len(ranked[0]):
        fresh = []
        for done, column in zip(read, ranked, strict=True):
            rows = np.unique(column[start:stop])
            fresh.append(rows[~done[rows]])
            done[rows] = True
        yield fresh[0], fresh[1]
        start, stop = stop, round(stop * _GROWTH)
