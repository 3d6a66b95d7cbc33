"""Hashes of a sentence's words, word pairs and stems, worked out for a whole batch at once.

Trained models store these hashes, so they must never change.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lowres_mt.corpus.patterns import SETS, Pattern
from lowres_mt.mine.vectors import Indices

Hashes = NDArray[np.uint64]

_SPACE, _LETTER, _DIGIT, _ALONE = range(4)
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_BASE = 0x9E3779B97F4A7C15
_INVERSE = pow(_BASE, -1, 1 << 64)
_PLANE = 0x10000
_LONG = 6  # letters, for a word to have stems


class Grams(NamedTuple):
    """All are (grams,), in order of `owners`."""

    hashes: Hashes
    owners: Indices
    words: NDArray[np.bool_]  # not pairs or stems


@cache
def _characters() -> tuple[NDArray[np.uint8], NDArray[np.uint64]]:
    """Each character's kind, and the code that stands for it. All beyond the first plane count as the last."""
    text = "".join(map(chr, range(_PLANE)))
    kinds, codes = np.full(_PLANE, _ALONE, np.uint8), np.arange(_PLANE, dtype=np.uint64)
    for kind, pattern in (_LETTER, rf"[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]+"), (_DIGIT, r"\p{Nd}+"), (_SPACE, r"\s+"):
        for run in Pattern(pattern, SETS).finditer(text):
            kinds[slice(*run.span())] = kind
    for code in np.flatnonzero(kinds == _DIGIT):
        codes[code] = ord("0") + unicodedata.digit(chr(code), 0)
    return kinds, codes


def _mixed(hashes: Hashes, salt: int) -> Hashes:
    hashes = (hashes + np.uint64(salt)) * np.uint64(0xBF58476D1CE4E5B9)
    return hashes ^ (hashes >> np.uint64(31))


def find_grams(texts: Sequence[str]) -> Grams:
    """In a script without spaces, each character is a word. So is each mark of punctuation."""
    lowered = [text.lower() for text in texts]
    points = np.frombuffer(" ".join([*lowered, ""]).encode("utf-32-le", "replace"), "<u4")
    kind_of, code_of = _characters()
    clipped = points.clip(max=_PLANE - 1)
    kinds, codes = kind_of[clipped], np.where(points < _PLANE, code_of[clipped], points)
    edges = np.flatnonzero((np.diff(kinds, prepend=np.uint8(_SPACE)) != 0) | (kinds == _ALONE))
    solid = kinds[edges[:-1]] != _SPACE
    starts, ends = edges[:-1][solid], edges[1:][solid]
    owners = np.cumsum([len(text) + 1 for text in lowered]).searchsorted(starts, side="right")

    # A polynomial hash, wrapping at 64 bits: any span's is a difference of two running sums.
    powers, inverses = (np.full(len(codes), base, np.uint64).cumprod() for base in (_BASE, _INVERSE))
    sums = np.concatenate([np.zeros(1, np.uint64), (codes * powers).cumsum()])

    def spans(first: Indices, last: Indices, salt: int) -> Hashes:
        return _mixed((sums[last] - sums[first]) * inverses[first], salt)

    words = spans(starts, ends, 0)
    adjacent, long = owners[1:] == owners[:-1], (ends - starts >= _LONG) & (kinds[starts] == _LETTER)
    first, last = starts[long], ends[long]
    parts = [
        (words, owners),
        (_mixed(words[:-1] * np.uint64(_BASE) + words[1:], 1)[adjacent], owners[1:][adjacent]),
        (spans(first, first + 4, 2), owners[long]),
        (spans(first, first + _LONG, 3), owners[long]),
        (spans(last - 4, last, 4), owners[long]),
    ]
    hashes, all_owners = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(all_owners, kind="stable")
    return Grams(hashes[order], all_owners[order], order < len(words))


@cache
def _unit() -> Pattern:
    return Pattern(rf"[{_UNSPACED}]|[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]+|\d+", SETS)


def plain_words(text: str) -> list[str]:
    """The same words as text, without the punctuation."""
    return _unit().findall(text.lower())
