"""Which words translate which, and how much of a sentence another accounts for."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lowres_mt.errors import InputError
from lowres_mt.runtime.folder import read_json

NAME = "lexicon.json"
_UNEXPLAINED = 0.1  # the share of a translation's words that no word of the original accounts for
_RARE = 1e-5


class Direction(NamedTuple):
    """For one language's words."""

    frequencies: dict[str, float]
    translations: dict[str, dict[str, float]]  # into the other language, with their probabilities


class Support(NamedTuple):
    covered: float  # the share of words that have a translation on the other side
    likelihood: float  # the mean log-ratio of a word's chance given the other side, to its chance anywhere


def support(words: Sequence[str], own: Direction, others: Sequence[str], theirs: Direction) -> Support:
    """IBM Model 1's view of `words`, given the `others`. A word that is spelled the same translates itself."""
    if not words or not others:
        return Support(0.0, math.log(_UNEXPLAINED))
    chances = dict.fromkeys(words, 0.0)
    for other in others:
        if translations := theirs.translations.get(other):
            for word in translations.keys() & chances.keys():
                chances[word] += translations[word]
        if other in chances:
            chances[other] += 1
    total = 0.0
    for word in words:
        # A word that the lexicon has never met says nothing by going unexplained.
        if chances[word] or word in own.translations:
            ratio = chances[word] / len(others) / own.frequencies.get(word, _RARE)
            total += math.log(_UNEXPLAINED + (1 - _UNEXPLAINED) * ratio)
    return Support(sum(chances[word] > 0 for word in words) / len(words), total / len(words))


def read_lexicon(folder: Path) -> dict[str, Direction]:
    """By language. Empty for a model that has none."""
    try:
        return {language: Direction(**stored) for language, stored in read_json(folder / NAME).items()}
    except TypeError, AttributeError:
        raise InputError(f"{folder / NAME} is damaged. Copy the model again.") from None
