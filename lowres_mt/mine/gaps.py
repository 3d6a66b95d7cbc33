"""Asking the encoder about one word: is this sentence closer to the other without its name, or its negation?"""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from lowres_mt.mine.evidence import Texts, names_of, trigrams, unspelled_names
from lowres_mt.mine.negation import negations
from lowres_mt.mine.vectors import Matrix

GAPS = ("name_gap", "negation_gap")
_SUSPECT = 0.03
_SHARED = 0.4
_WIDEST = 0.2

Encode = Callable[[list[str], str], Matrix]


def _pulls(
    own: Sequence[str], others: Sequence[str], lang: str, apart: Matrix, encode: Encode
) -> list[tuple[float, str]]:
    """Each sentence's most suspect name. A name on one side alone pulls that side's vector its way, in any script."""
    found = ((names_of(text, lang), other) for text, other in zip(own, others, strict=True))
    names = [unspelled_names(some, trigrams(other)) if some else [] for some, other in found]
    distinct = list(dict.fromkeys(name for some in names for name in some))
    vectors = dict(zip(distinct, encode(distinct, lang), strict=True))
    return [
        max([(0.0, ""), *((float(vectors[name] @ difference), name) for name in some)])
        for some, difference in zip(names, apart, strict=True)
    ]


def _without(text: str, spans: Iterable[tuple[int, int]]) -> str:
    for start, end in sorted(spans, reverse=True):
        text = text[:start] + text[end:]
    return " ".join(text.split())


def _gaps(shortened: dict[int, str], lang: str, own: Matrix, others: Matrix, encode: Encode) -> Matrix:
    """Cutting out what both sides say takes a sentence nearly as far from the other side as from itself.

    This is by how much a cut falls short of that, in units of the cut's own size.
    """
    gaps, rows = np.zeros(len(own), np.float32), list(shortened)
    moved = encode(list(shortened.values()), lang) - own[rows]
    size = np.linalg.norm(moved, axis=1) + np.float32(0.02)
    gaps[rows] = (np.einsum("nw,nw->n", moved, others[rows]) / size + _SHARED * size / 2).clip(0, _WIDEST)
    return gaps


def find_gaps(texts: Texts, langs: tuple[str, str], vectors: tuple[Matrix, Matrix], encode: Encode) -> Matrix:
    """(`GAPS`, pairs). None is negative. Each gap costs at most one more sentence a pair."""
    ways = (0, 1), (1, 0)
    pulls = [_pulls(texts[a], texts[b], langs[a], vectors[a] - vectors[b], encode) for a, b in ways]
    found = []
    for a, b in ways:
        unnamed, affirmed = {}, {}
        for row, (text, other, (pull, name)) in enumerate(zip(texts[a], texts[b], pulls[a], strict=True)):
            if pull >= max(_SUSPECT, pulls[b][row][0]):
                unnamed[row] = " ".join(text.replace(name, "").split())
            if (spans := negations(text, langs[a])) and negations(other, langs[b]) == []:
                affirmed[row] = _without(text, spans)
        found.append([_gaps(shortened, langs[a], vectors[a], vectors[b], encode) for shortened in (unnamed, affirmed)])
    widest: Matrix = np.array(found, np.float32).max(axis=0)
    return widest
