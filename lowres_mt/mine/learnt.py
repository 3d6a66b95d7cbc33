"""What a trained miner knows about a pair's words: lexical features, and the paper's three candidate filters."""

from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lowres_mt.mine.evidence import Texts
from lowres_mt.mine.grams import plain_words
from lowres_mt.mine.lexicon import read_lexicon, support
from lowres_mt.mine.tagging import CONTENT, Tagged, Tagger
from lowres_mt.mine.vectors import Matrix

LEXICAL = ("lexical_low", "lexical_high", "cooccurrence")
COUNTED = ("length_ratio", "pos_difference")


def _counted(one: Tagged, other: Tagged) -> tuple[float, float]:
    counts = [Counter(tag for _, tag in words if tag != "PUNCT") for words in (one, other)]
    shorter, longer = sorted(max(1, count.total()) for count in counts)
    tagged = all(count.keys() - {"X"} for count in counts)
    return longer / shorter, max(abs(counts[0][tag] - counts[1][tag]) for tag in CONTENT) * tagged


def passes(features: Mapping[str, Matrix], filters: Mapping[str, float]) -> NDArray[np.bool_]:
    """`filters` holds a least `cooccurrence`, and a most for each of `COUNTED`."""
    passing = np.ones(len(next(iter(features.values()))), bool)
    for name, limit in filters.items():
        passing &= features[name] >= limit if name == "cooccurrence" else features[name] <= limit
    return passing


class Learnt:
    """Tagging is slow, so `COUNTED` are only among the `fields` where one of the `filters` needs them."""

    def __init__(self, folder: Path, taggers: Mapping[str, Tagger], filters: Collection[str]) -> None:
        self._lexicon, self._taggers = read_lexicon(folder), taggers
        self._counting = any(name in filters for name in COUNTED)
        self.fields = (LEXICAL if self._lexicon else ()) + (COUNTED if self._counting else ())

    def _lexical(self, source: str, target: str, langs: tuple[str, str]) -> tuple[float, float, float]:
        one, other = (plain_words(source), self._lexicon[langs[0]]), (plain_words(target), self._lexicon[langs[1]])
        forward, backward = support(*one, *other), support(*other, *one)
        low, high = sorted((forward.likelihood, backward.likelihood))
        return low, high, (forward.covered + backward.covered) / 2

    def gather(self, texts: Texts, langs: tuple[str, str]) -> Matrix:
        """(pairs, fields)"""
        parts = [np.empty((len(texts[0]), 0), np.float32)]
        if self._lexicon:
            rows = [self._lexical(source, target, langs) for source, target in zip(*texts, strict=True)]
            parts.append(np.array(rows, np.float32).reshape(-1, len(LEXICAL)))
        if self._counting:
            tagged = (self._taggers[lang](side) for lang, side in zip(langs, texts, strict=True))
            parts.append(np.array(list(map(_counted, *tagged, strict=True)), np.float32).reshape(-1, len(COUNTED)))
        return np.concatenate(parts, axis=1)
