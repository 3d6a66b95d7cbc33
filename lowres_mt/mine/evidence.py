"""What two sentences themselves say about being translations, as features for the classifier."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from anyascii import anyascii

from lowres_mt.corpus.filters import weighted_length
from lowres_mt.corpus.languages import CAPITAL_NOUNS
from lowres_mt.corpus.patterns import SETS, Pattern
from lowres_mt.mine.names import find_names, is_cased
from lowres_mt.mine.numbers import Numbers, find_numbers, unanswered
from lowres_mt.mine.vectors import Matrix

_WORDS = Pattern(r"\p{Han}|[\p{L}\p{M}--\p{Han}]+", SETS)
_HAN = Pattern(r"\p{Han}+")
_NOT_LETTERS = re.compile("[^a-z]+")
_QUESTION = re.compile("[?？؟;፧]\\W*$")
_SPELLED_ALIKE = 0.5

Texts = tuple[Sequence[str], Sequence[str]]


class Evidence(NamedTuple):
    length: float
    length_gap: float
    copied: float  # the share of the wordier side that is the other side's very words
    cognates: float
    numbers_shared: float
    numbers_missing: float
    numbers_clashing: float  # missing from both sides, so probably changed
    names_shared: float
    names_missing: float
    question_differs: float


class Facts(NamedTuple):
    length: float
    words: set[str]
    trigrams: set[str]
    cased: bool
    names: list[str]
    numbers: Numbers
    question: bool


def trigrams(text: str) -> set[str]:
    """In Latin letters, so that names and borrowed words match between alphabets."""
    plain = _NOT_LETTERS.sub(" ", f" {anyascii(_HAN.sub(' ', text)).lower()} ")
    return {plain[start : start + 3] for start in range(len(plain) - 2) if plain[start + 1] != " "}


def names_of(text: str, language: str) -> list[str]:
    return [] if language in CAPITAL_NOUNS else [text[start:end] for start, end in find_names(text)]


def facts(text: str, language: str) -> Facts:
    return Facts(
        weighted_length(text) + 8,
        set(_WORDS.findall(text.casefold())),
        trigrams(text),
        is_cased(text),
        names_of(text, language),
        find_numbers(text),
        bool(_QUESTION.search(text[-4:])),
    )


def unspelled_names(names: list[str], other: set[str]) -> list[str]:
    """The names that the other side, of these trigrams, does not spell in any like way."""
    spellings = ((name, trigrams(name)) for name in names)
    return [name for name, grams in spellings if len(grams & other) < _SPELLED_ALIKE * len(grams)]


def _letters(words: set[str]) -> int:
    return sum(map(len, words))


def _compare(a: Facts, b: Facts) -> Evidence:
    missing = unanswered(a.numbers, b.numbers), unanswered(b.numbers, a.numbers)
    figures = len(a.numbers.figures) - missing[0], len(b.numbers.figures) - missing[1]
    unspelled = len(unspelled_names(a.names, b.trigrams)), len(unspelled_names(b.names, a.trigrams))
    return Evidence(
        length=math.log(min(a.length, b.length)),
        length_gap=abs(math.log(a.length / b.length)),
        copied=_letters(a.words & b.words) / max(1, _letters(a.words), _letters(b.words)),
        cognates=len(a.trigrams & b.trigrams) / max(10, len(a.trigrams), len(b.trigrams)),
        numbers_shared=math.log1p(max(figures)),
        numbers_missing=math.log1p(sum(missing)),
        numbers_clashing=math.log1p(min(missing)),
        names_shared=math.log1p(max(len(a.names) - unspelled[0], len(b.names) - unspelled[1])),
        names_missing=math.log1p(min(unspelled)) * (a.cased and b.cased),
        question_differs=a.question != b.question,
    )


def gather(texts: Texts, langs: tuple[str, str]) -> Matrix:
    """(pairs, fields of Evidence), for texts in the standard spelling."""
    known = [{text: facts(text, lang) for text in dict.fromkeys(side)} for side, lang in zip(texts, langs, strict=True)]
    rows = [_compare(known[0][source], known[1][target]) for source, target in zip(*texts, strict=True)]
    return np.array(rows, np.float32).reshape(-1, len(Evidence._fields))
