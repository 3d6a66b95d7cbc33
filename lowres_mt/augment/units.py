"""What our parser reads: the smallest things that any treebank takes for a word, as an encoder's pieces.

The parser itself joins units into words, so it learns its tokenising from the treebank, in any script.
Trained models depend on these rules.
"""

from functools import lru_cache
from typing import Any, NamedTuple

from lowres_mt.corpus.noise import UNSPACED
from lowres_mt.corpus.normalise import for_model
from lowres_mt.corpus.patterns import SETS, Pattern

SHAPES = 4
_MOST_PIECES = 6  # of a unit
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}\xad\u200c\u200d]--{UNSPACED}]"
_UNIT = Pattern(rf"{_LETTER}+?(?=[nN]['’][tT]\b)|\b[Cc]an(?=not\b)|{_LETTER}+|(?![\s\u200b\ufeff\p{{Cc}}])\X", SETS)
_PLAIN = str.maketrans("“”„‘’`", "\"\"\"'''")


class Reading(NamedTuple):
    """One sentence. Unit i is `text[starts[i]:ends[i]]`, and starts after piece `fences[i]`."""

    text: str
    starts: list[int]
    ends: list[int]
    ids: list[int]
    shapes: list[int]  # most small encoders are blind to capitals
    fences: list[int]


def find_units(text: str, start: int, end: int) -> list[tuple[int, int]]:
    return [found.span() for found in _UNIT.finditer(text, start, end)]


class Reader:
    """`marks` are the ids that open a sentence, close it, and stand for the unknown."""

    def __init__(self, tokenizer: Any, marks: list[int]) -> None:
        tokenizer.encode_special_tokens = True
        self._opening, self._closing, unknown = marks

        @lru_cache(maxsize=100_000)
        def pieces(unit: str) -> tuple[list[int], list[int]]:
            ids = tokenizer.encode(" " + for_model(unit[:100]).translate(_PLAIN), add_special_tokens=False).ids
            ids = (ids[: _MOST_PIECES - 1] + ids[_MOST_PIECES - 1 :][-1:]) or [unknown]
            shape = 3 if unit.isupper() and len(unit) > 1 else 2 if unit[0].isupper() else 1
            return ids, [shape] * len(ids)

        self._pieces = pieces

    def __call__(self, text: str, units: list[tuple[int, int]]) -> Reading:
        ids, shapes, fences = [self._opening], [0], [0]
        for start, end in units:
            own, shape = self._pieces(text[start:end])
            ids += own
            shapes += shape
            fences.append(len(ids) - 1)
        starts, ends = map(list, zip(*units, strict=True))
        return Reading(text, starts, ends, [*ids, self._closing], [*shapes, 0], fences)
