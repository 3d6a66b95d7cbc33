"""Fitting the pair classifier to an encoder, on what that encoder retrieves from simulated corpora."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional as F

from lowres_mt.mine.classifier import Classifier, Head, plainness
from lowres_mt.mine.encoded import Encoded
from lowres_mt.mine.encoder import Encoder
from lowres_mt.mine.judge import Judge
from lowres_mt.mine.search import dense_neighbours
from lowres_mt.mine.vectors import Indices, Matrix
from lowres_mt.runtime.cache import scratch
from lowres_mt.train.simulation import Simulated

# Whether more of a feature may only raise the score (1), only lower it (-1), or do either (0).
# Without these limits the network learns quirks of the simulation, such as that a perfect cosine means a planted miss.
DETAILS = {
    "length": 0,
    "numbers_shared": 1,
    "numbers_missing": -1,
    "numbers_clashing": -1,
    "name_gap": -1,
    "negation_gap": -1,
}
# The near-miss head has only those. Given the cosine too, it takes any corpus of free translations for near misses.
ALONE = DETAILS | {"cosine": 1, "length_gap": -1, "question_differs": -1}
SPELLING = {"copied": 0, "cognates": 0, "names_shared": 1, "names_missing": -1}
MINED = ALONE | SPELLING | {"standing": 1, "least_lead": 1, "most_lead": 1, "blindness": 0}
LEARNT = ("lexical_low", "lexical_high", "verdict")  # those of a trained miner
TRUE, NEAR_MISS, PARTIAL, UNRELATED = range(4)
_WEIGHTS = (1, 1.5, 0.1, 0.2)  # of each kind, for a pair by itself
_HOPEFUL = 1.1
_HIDDEN = 6
_DECAY = 1e-4
_UNRELATED_DECAY = 2e-5  # its rare, high scores decide the cut
_STEPS = 300


class Examples(NamedTuple):
    """One corpus's candidates."""

    features: dict[str, Matrix]
    kinds: Indices
    covered: bool


def examples(encoder: Encoder, corpus: Simulated) -> Examples:
    judge = Judge(encoder, corpus.langs)
    with scratch() as folder:
        encoded = Encoded.empty(folder, "simulated", encoder.width)
        encoded.extend((corpus.sources, corpus.targets), corpus.langs, encoder)
        encoded, blindness = (encoded, 0.0) if corpus.covered else encoded.brought_together()
        found = judge.candidates(encoded, dense_neighbours(encoded.files[0].read(), encoded.files[1].read()))
        features = judge.features(encoded, found, blindness)
        level = found.sources == found.targets
        # As in mining, pairs that are hopeless anyway are spared the gaps.
        hopeful = level | (found.margins > _HOPEFUL) | (found.cosines > 0.7)
        judge.add_gaps(features, encoded, found, np.flatnonzero(hopeful))
    kinds = np.cumsum([corpus.gold, corpus.planted, corpus.partial]).searchsorted(found.sources, side="right")
    return Examples(features, np.where(level, kinds, UNRELATED), corpus.covered)


def _fit(
    signs: dict[str, int], tables: Sequence[Examples], weights: NDArray[Any], known: NDArray[Any], decay: float = _DECAY
) -> Head:
    """Weighted logistic regression. `known` is log-odds that the head need not account for."""
    used = weights > 0
    raw = np.stack([np.concatenate([table.features[name] for table in tables])[used] for name in signs], axis=1)
    true = np.concatenate([table.kinds for table in tables])[used] == TRUE
    mean, spread = raw.mean(axis=0), np.maximum(raw.std(axis=0), 1e-3)
    columns = (raw - mean) / spread, true, weights[used] / weights.sum(), known[used]
    x, y, shares, offsets = (torch.from_numpy(column).float() for column in columns)
    sign = torch.tensor(list(signs.values()))[:, None]
    generator = torch.Generator().manual_seed(0)
    inner, bias, outer = (
        (0.3 * torch.randn(*shape, generator=generator)).requires_grad_()
        for shape in ((len(signs), 1 + _HIDDEN), (1 + _HIDDEN,), (_HIDDEN,))
    )

    def constrained() -> tuple[torch.Tensor, torch.Tensor]:
        return torch.where(sign == 0, inner, sign * inner**2), outer**2

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        first, second = constrained()
        units = x @ first + bias
        logits = units[:, 0] + units[:, 1:].tanh() @ second + offsets
        total = F.binary_cross_entropy_with_logits(logits, y, shares, reduction="sum")
        total = total + decay * (first.square().sum() + second.square().sum())
        total.backward()
        return total

    optimiser = torch.optim.LBFGS([inner, bias, outer], max_iter=_STEPS, line_search_fn="strong_wolfe")
    optimiser.step(loss)
    first, second = (value.detach().numpy() for value in constrained())
    return Head(list(signs), first / spread[:, None], bias.detach().numpy() - (mean / spread) @ first, second)


def fit_classifier(corpora: Iterable[Examples], weights: Sequence[float] = _WEIGHTS) -> Classifier:
    tables = [table for table in corpora if {TRUE, UNRELATED} <= set(table.kinds.tolist())]
    covered = [table for table in tables if table.covered]
    planted = [table for table in covered if NEAR_MISS in table.kinds] or covered

    def against(kind: int, tables: list[Examples], signs: dict[str, int], decay: float = _DECAY) -> Head:
        # Each corpus's own odds are taken out, which leaves a likelihood ratio that fits any other.
        used = [np.isin(table.kinds, (TRUE, kind)) for table in tables]
        counts = (np.bincount(table.kinds, minlength=len(_WEIGHTS)) + 0.1 for table in tables)
        odds = [np.full(len(rows), np.log(count[TRUE] / count[kind])) for rows, count in zip(used, counts, strict=True)]
        return _fit(signs, tables, np.concatenate(used), np.concatenate(odds), decay)

    learnt = {name: 1 for name in LEARNT if name in tables[0].features}
    shares = np.array(weights)[np.concatenate([table.kinds for table in planted])]
    alone = _fit(ALONE | learnt, planted, shares, np.zeros_like(shares))
    unrelated = against(UNRELATED, tables, MINED | learnt, _UNRELATED_DECAY)
    ratios = np.concatenate([unrelated.logits(table.features)[table.kinds == TRUE] for table in covered])
    plain = round(float(plainness(ratios).mean().clip(0.02, 0.98)), 4)
    return Classifier(alone, against(NEAR_MISS, planted, DETAILS), unrelated, plain)
