"""The pair classifier: a small network over named features, and the prior that fits it to a corpus."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lowres_mt.corpus.manifest import read_versioned
from lowres_mt.errors import InputError
from lowres_mt.mine.vectors import Matrix
from lowres_mt.runtime.folder import shipped

FORMAT = 1
NAME = "pair-classifier.json"
_LEAST_NEAR_MISSES = 0.05  # for each translation
_MOST_ROUNDS = 500

Features = Mapping[str, Matrix]


def sigmoid(logits: Matrix) -> Matrix:
    probabilities: Matrix = (1 + np.tanh(logits / 2)) / 2
    return probabilities


class Head(NamedTuple):
    """`weights` is (features, 1 + hidden): one linear unit, and then the tanh units that `output` weighs."""

    features: list[str]
    weights: Matrix
    bias: Matrix
    output: Matrix

    def logits(self, features: Features) -> Matrix:
        units = np.stack([features[name] for name in self.features], axis=1) @ self.weights + self.bias
        logits: Matrix = units[:, 0] + np.tanh(units[:, 1:]) @ self.output
        return logits

    def stored(self) -> dict[str, Any]:
        numbers = {name: np.float64(getattr(self, name)).round(5).tolist() for name in self._fields[1:]}
        return {"features": self.features, **numbers}


class Classifier(NamedTuple):
    """A mined candidate is a translation, a near miss of one, or unrelated. Corpora differ in the share of each."""

    alone: Head  # the log-odds of a pair by itself
    near_miss: Head  # the log-likelihood ratio of a translation to a near miss, given the neighbourhood too
    unrelated: Head  # likewise

    def stored(self) -> dict[str, Any]:
        return {"format": FORMAT, **{name: head.stored() for name, head in self._asdict().items()}}

    def in_corpus(self, features: Features, unseen: float = 0) -> Matrix:
        """The log-odds of all the candidates of one corpus, but for `unseen` unrelated ones."""
        ratios = np.stack([self.near_miss.logits(features), self.unrelated.logits(features)], axis=1)
        shares = class_shares(ratios, unseen)
        odds: Matrix = -np.logaddexp.reduce(np.log(shares[1:] / shares[0]) - ratios, axis=1)
        return odds


def _read(path: Path) -> Classifier:
    stored = read_versioned(path, FORMAT)
    try:
        heads = (stored[name] for name in Classifier._fields)
        return Classifier(*(Head(h["features"], *(np.array(h[n], "f") for n in Head._fields[1:])) for h in heads))
    except (KeyError, ValueError, TypeError) as error:
        raise InputError(f"{path} is damaged ({error!r}). Copy it again.") from None


def load_classifier(model: Path) -> Classifier:
    """The model's own, or else the one that comes with lowres-mt."""
    return _read(model / NAME if (model / NAME).is_file() else shipped(NAME))


def class_shares(ratios: Matrix, unseen: float = 0) -> Matrix:
    """The shares of translations, near misses and unrelated pairs that make these (candidates, 2) ratios likeliest.

    This is the EM of Saerens et al. (2002). Half a pair of each kind keeps it finite when nothing, or everything,
    is parallel. Even a clean corpus is taken to hold some near misses, so that a changed number never passes.
    """
    logs = np.concatenate([np.zeros((len(ratios), 1), np.float32), -ratios], axis=1)
    likelihoods = np.exp(logs - logs.max(axis=1, keepdims=True))
    shares = np.full(3, 1 / 3, np.float32)
    for _ in range(_MOST_ROUNDS):
        counts = shares * ((1 / (likelihoods @ shares)) @ likelihoods) + np.array([0.5, 0.5, 0.5 + unseen], np.float32)
        counts[1] = max(counts[1], _LEAST_NEAR_MISSES * counts[0])
        earlier, shares = shares, counts / counts.sum()
        if np.allclose(shares, earlier, rtol=1e-3, atol=0):
            break
    return shares
