"""From candidates to probabilities: the features of each pair, the classifier, and the corpus's own prior."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lowres_mt.mine.classifier import Classifier, Head, sigmoid
from lowres_mt.mine.encoded import Encoded
from lowres_mt.mine.encoder import Encoder
from lowres_mt.mine.evidence import Evidence, Texts, gather
from lowres_mt.mine.gaps import GAPS, find_gaps
from lowres_mt.mine.learnt import passes
from lowres_mt.mine.margins import Candidates, one_to_one, with_margins
from lowres_mt.mine.search import Edges
from lowres_mt.mine.siamese import Siamese
from lowres_mt.mine.vectors import Indices, Matrix

LEAST_PROBABILITY = 0.02  # below this, a pair is not worth a closer look, and its score is an upper bound
CROWD = 32  # sentences a side, for margins to mean something
_LEAST_MARGIN = 1.02
_COPY = 0.8  # text that is copied, not translated, has the best cosine of all
_MOST_KINSHIP = 0.17
_UNRELATED = 0.2  # the cosine of unrelated sentences, as the classifier knows it
_CANDIDATES = 0.1  # unrelated ones that each unread sentence stands for
_BLOCK = 4096


class Mined(NamedTuple):
    """Pairs of rows, one to one and best first. All are (pairs,)."""

    sources: Indices
    targets: Indices
    probabilities: Matrix
    margins: Matrix

    @classmethod
    def nothing(cls) -> Mined:
        return cls._make(np.empty(0, kind) for kind in (np.int64, np.int64, np.float32, np.float32))


def _blocks(rows: Indices) -> Iterator[Indices]:
    return (rows[start : start + _BLOCK] for start in range(0, len(rows), _BLOCK))


class Judge:
    """`langs` are bare codes, and texts are in the standard spelling.

    With `remember`, it serves one corpus that grows, and weighs the text of each candidate once.
    """

    def __init__(self, encoder: Encoder, langs: tuple[str, str], remember: bool = False) -> None:
        self._encoder, self._langs = encoder, langs
        self._known: dict[int, Matrix] | None = {} if remember else None
        self._fields = Evidence._fields + encoder.learnt.fields + ("verdict",) * encoder.settings.get("verdict", False)
        self._scale = np.float32((1 - _UNRELATED) / (1 - encoder.unrelated_cosine))

    def _rescaled(self, cosines: Matrix) -> Matrix:
        return 1 - (1 - cosines) * self._scale

    def _gaps(self, texts: Texts, vectors: tuple[Matrix, Matrix]) -> dict[str, Matrix]:
        return dict(zip(GAPS, find_gaps(texts, self._langs, vectors, self._encoder.vectors), strict=True))

    def _gather(self, texts: Texts, vectors: Callable[[], tuple[Matrix, Matrix]]) -> Matrix:
        """(pairs, `_fields`)"""
        network = self._encoder.network
        parts = [gather(texts, self._langs), self._encoder.learnt.gather(texts, self._langs)]
        if "verdict" in self._fields and isinstance(network, Siamese):
            parts.append(network.verdicts(*vectors())[:, None])
        return np.concatenate(parts, axis=1)

    def _passing(self, features: dict[str, Matrix], kinship: float = 0.0) -> NDArray[np.bool_]:
        return (features["copied"] < _COPY + min(kinship, _MOST_KINSHIP)) & passes(features, self._encoder.filters)

    def score(self, head: Head, texts: Texts) -> Matrix:
        """Each pair's probability, from that pair alone."""
        sources, targets = map(self._encoder.vectors, texts, self._langs, strict=True)
        features = dict(zip(self._fields, self._gather(texts, lambda: (sources, targets)).T, strict=True))
        features["cosine"] = self._rescaled(np.einsum("nw,nw->n", sources, targets))
        logits = head.logits(features | self._gaps(texts, (sources, targets)))
        return np.where(self._passing(features), sigmoid(logits), np.float32(0))

    def candidates(
        self, encoded: Encoded, neighbours: Edges, pairs: Edges | None = None, searched: tuple[float, float] = (1, 1)
    ) -> Candidates:
        """Those of `pairs`, or else of the neighbours, that are worth classifying."""
        neighbours = neighbours._replace(cosines=self._rescaled(neighbours.cosines))
        pairs = None if pairs is None else pairs._replace(cosines=self._rescaled(pairs.cosines))
        found = with_margins(neighbours, encoded.sizes, pairs, searched)
        return found.select(found.margins > _LEAST_MARGIN) if min(encoded.sizes) >= CROWD else found

    def features(self, encoded: Encoded, found: Candidates, blindness: float) -> dict[str, Matrix]:
        """With no gaps yet, which cost a pass of the encoder."""
        evidence = np.empty((len(found.sources), len(self._fields)), np.float32)
        keys, new = (found.sources << 32 | found.targets).tolist(), np.ones(len(evidence), bool)
        for row, key in enumerate(keys if self._known else ()):
            if self._known and key in self._known:
                evidence[row], new[row] = self._known[key], False
        for rows in _blocks(np.flatnonzero(new)):
            ends = found.sources[rows], found.targets[rows]
            evidence[rows] = self._gather(encoded.pair_texts(*ends), partial(encoded.pair_vectors, *ends))
        if self._known is not None:
            self._known = dict(zip(keys, evidence, strict=True))
        return {
            **dict(zip(self._fields, evidence.T, strict=True)),
            "cosine": found.cosines,
            "standing": found.standing,
            "least_lead": found.least_lead,
            "most_lead": found.most_lead,
            "blindness": np.full(len(evidence), blindness * self._scale, np.float32),
            **{name: np.zeros(len(evidence), np.float32) for name in GAPS},
        }

    def add_gaps(self, features: dict[str, Matrix], encoded: Encoded, found: Candidates, wanted: Indices) -> None:
        """But not in a language that the encoder lacks, where its word would mean nothing."""
        for rows in _blocks(wanted[features["blindness"][wanted] == 0]):
            ends = found.sources[rows], found.targets[rows]
            for name, values in self._gaps(encoded.pair_texts(*ends), encoded.pair_vectors(*ends)).items():
                features[name][rows] = values

    def choose(
        self, classifier: Classifier, encoded: Encoded, found: Candidates, blindness: float, unread: int
    ) -> Mined:
        """`unread` sentences were left off a shortlist. Without them, the corpus would seem far more parallel."""
        features = self.features(encoded, found, blindness)
        crowded = min(encoded.sizes) >= CROWD and len(found.sources) > 0
        # Between close relatives even unrelated sentences share words, and a translation may share nearly all.
        translated = self._passing(features, float(np.quantile(features["copied"], 0.4)) if crowded else 0.0)
        found, features = found.select(translated), {name: values[translated] for name, values in features.items()}

        def logits() -> Matrix:
            return (
                classifier.in_corpus(features, _CANDIDATES * unread) if crowded else classifier.alone.logits(features)
            )

        # A gap can only lower a probability.
        self.add_gaps(features, encoded, found, np.flatnonzero(sigmoid(logits()) >= LEAST_PROBABILITY))
        final = logits()
        chosen = one_to_one(found.sources, found.targets, final)
        return Mined(found.sources[chosen], found.targets[chosen], sigmoid(final[chosen]), found.margins[chosen])
