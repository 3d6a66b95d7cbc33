"""Margin scores: a pair's cosine against that of its neighbourhood (Artetxe and Schwenk 2019)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lowres_mt.mine.search import Edges, K, ranks
from lowres_mt.mine.vectors import Indices, Matrix

_UNSEARCHED = 0.35  # a shortlist holds more of the near neighbours than a random share would
_THINNING = 0.4  # how the spacing falls as more is searched, measured on news in two pairs of languages
_SPACINGS = (0.008, 0.03)  # a wider one comes of true pairs, or of a small corpus
_RUNNER_UP = 0.02  # how far behind a sentence's best margin another is still worth a look


class Neighbourhoods(NamedTuple):
    """For each sentence of one side: the mean, the best and the second best of its nearest cosines.

    `spacing` is how far apart chance puts neighbours in this corpus. It ignores the best, which may be no chance.
    """

    mean: Matrix
    best: Matrix
    second: Matrix
    spacing: float

    @classmethod
    def of(cls, rows: Indices, cosines: Matrix, size: int, searched: float = 1.0) -> Neighbourhoods:
        """If only the share `searched` of the other side was, all but the best are raised to where the rest would be.

        Chance neighbours lie evenly in the logarithm of their rank, which gives the rate.
        """
        places = ranks(rows, cosines)
        near = places < K
        nearest = np.zeros((size, K), np.float32)
        nearest[rows[near], places[near]] = cosines[near]
        spacing = float((nearest[:, 1] - nearest[:, -1]).sum()) / max(1, size)
        if searched < 1:
            rate = spacing / sum(1 / rank for rank in range(2, K))
            nearest[:, 1:] = np.minimum(nearest[:, 1:] - _UNSEARCHED * rate * np.log(searched), nearest[:, :1])
        count = np.maximum(np.bincount(rows[near], minlength=size), 1).astype(np.float32)
        return cls(nearest.sum(axis=1) / count, nearest[:, 0], nearest[:, 1], spacing * searched**_THINNING)

    def lead(self, rows: Indices, cosines: Matrix) -> Matrix:
        """How far these cosines are above the best of each row's other ones."""
        return cosines - np.where(cosines >= self.best[rows] - 1e-4, self.second[rows], self.best[rows])


class Candidates(NamedTuple):
    """All are (candidates,). The two leads are sorted, so that neither side comes first.

    `standing` is the cosine less that of the neighbourhoods. It and the leads are in units of the spacing, because in
    a large or formulaic corpus all neighbours are close, and a small lead means much.
    """

    sources: Indices
    targets: Indices
    cosines: Matrix
    margins: Matrix
    standing: Matrix
    least_lead: Matrix
    most_lead: Matrix

    def select(self, chosen: np.ndarray | slice) -> Candidates:
        return Candidates._make(column[chosen] for column in self)


def with_margins(
    neighbours: Edges, sizes: tuple[int, int], pairs: Edges | None = None, searched: tuple[float, float] = (1, 1)
) -> Candidates:
    """Score `pairs`, or else the neighbours themselves, and keep each sentence's best and its close runners-up."""
    sources, targets, cosines = neighbours if pairs is None else pairs
    forward = Neighbourhoods.of(neighbours.sources, neighbours.cosines, sizes[0], searched[1])
    backward = Neighbourhoods.of(neighbours.targets, neighbours.cosines, sizes[1], searched[0])
    # A generic sentence is close to everything; its crowded neighbourhood cancels that.
    crowding = (forward.mean[sources] + backward.mean[targets]) / 2
    margins = (cosines / np.maximum(crowding, 0.01)).astype(np.float32)
    close = np.zeros(len(margins), bool)
    for rows, size in zip((sources, targets), sizes, strict=True):
        best = np.full(size, -np.inf, np.float32)
        np.maximum.at(best, rows, margins)
        close |= margins >= best[rows] - _RUNNER_UP
    spacing = np.float32(np.clip((forward.spacing + backward.spacing) / 2, *_SPACINGS))
    leads = forward.lead(sources, cosines) / spacing, backward.lead(targets, cosines) / spacing
    scores = margins, (cosines - crowding) / spacing, np.minimum(*leads), np.maximum(*leads)
    return Candidates(sources, targets, cosines, *scores).select(close)


def one_to_one(sources: Indices, targets: Indices, scores: NDArray[np.floating]) -> Indices:
    """The pairs that remain when the best are taken first, and no sentence twice. Best first."""
    order = np.argsort(-scores, kind="stable")
    used_sources, used_targets, chosen = set[int](), set[int](), []
    for pair, source, target in zip(order.tolist(), sources[order].tolist(), targets[order].tolist(), strict=True):
        if source not in used_sources and target not in used_targets:
            used_sources.add(source)
            used_targets.add(target)
            chosen.append(pair)
    return np.array(chosen, np.int64)
