"""Word translations from pairs, by IBM Model 1."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from lowres_mt.mine.grams import plain_words
from lowres_mt.mine.lexicon import Direction
from lowres_mt.mine.vectors import Indices
from lowres_mt.train.cleaning import Texts

Sentences = Sequence[Sequence[str]]
Translations = dict[str, dict[str, float]]

_MOST_CELLS = 30_000_000  # pairs of words, which bounds time and memory
_ROUNDS = 5
_LEAST_CHANCE = 0.01
_DISCOUNT = 0.5  # of a count, so that a rare word is not taken to mean all that stood beside it


def _numbered(sentences: Sentences) -> tuple[list[str], Indices, Indices]:
    numbers: dict[str, int] = {}
    ids = [numbers.setdefault(word, len(numbers)) for word in chain.from_iterable(sentences)]
    return list(numbers), np.array(ids, np.int64), np.array(list(map(len, sentences)), np.int64)


def _ranges(starts: Indices, lengths: Indices) -> Any:
    return (np.repeat(starts - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum())).astype(np.int32)


def learn_translations(sources: Sentences, targets: Sentences) -> tuple[Translations, Translations]:
    """For each source word, its target words with their probabilities; and the other way round."""
    step = sum(len(a) * len(b) for a, b in zip(sources, targets, strict=True)) // _MOST_CELLS + 1
    (words, ids, lengths), (other_words, other_ids, other_lengths) = (
        _numbered(sources[::step]),
        _numbered(targets[::step]),
    )
    # A cell is one word of a source with one word of its target.
    partners = np.repeat(other_lengths, lengths)
    tokens = np.repeat(np.arange(len(ids), dtype=np.int32), partners)
    other_tokens = _ranges(np.repeat(other_lengths.cumsum() - other_lengths, lengths), partners)
    keys, cells = np.unique(ids[tokens] << 32 | other_ids[other_tokens], return_inverse=True)
    ends = keys >> 32, keys & 0xFFFFFFFF

    def direction(way: int, generated: Any, given_words: list[str], made_words: list[str]) -> Translations:
        given, made = ends[way], ends[1 - way]
        chances: Any = np.ones(len(keys))
        for _ in range(_ROUNDS):
            shares = chances[cells]
            shares = shares / (np.bincount(generated, shares) + 1e-3)[generated]
            counts = np.bincount(cells, shares, len(keys))
            totals = np.bincount(given, counts)[given]
            chances = counts / totals
        chances = (counts - _DISCOUNT) / totals
        found: Translations = {}
        kept = np.flatnonzero(chances >= _LEAST_CHANCE)
        for word, other, chance in zip(given[kept].tolist(), made[kept].tolist(), chances[kept].tolist(), strict=True):
            found.setdefault(given_words[word], {})[made_words[other]] = round(chance, 3)
        return found

    return direction(0, other_tokens, words, other_words), direction(1, tokens, other_words, words)


def learn_lexicon(pairs: Sequence[Texts], entries: Sequence[Texts], mono: Sequence[Sequence[str]]) -> list[Direction]:
    """For each side. The user's `entries` are added to what the pairs teach, and `mono` refines the frequencies."""
    sides = [[plain_words(pair[side]) for pair in pairs] for side in (0, 1)]
    learnt = learn_translations(*sides)
    given = [(plain_words(source), plain_words(target)) for source, target in entries]
    directions = []
    for side, translations in enumerate(learnt):
        offered: dict[str, Counter[str]] = {}
        for entry in given:
            for word in entry[side]:
                offered.setdefault(word, Counter()).update(dict.fromkeys(entry[1 - side], 1 / len(entry[side])))
        for word, weights in offered.items():
            known = translations.setdefault(word, {})
            for other, weight in weights.most_common(20):
                known[other] = max(known.get(other, 0), round(weight / weights.total(), 3))
        sample = map(plain_words, mono[side][:: len(mono[side]) // 30_000 + 1])
        counts = Counter(chain.from_iterable(chain(sides[side], sample, (entry[side] for entry in given))))
        total = counts.total()
        frequencies = {word: float(f"{count / total:.2g}") for word, count in counts.items() if count > 1e-5 * total}
        directions.append(Direction(frequencies, translations))
    return directions
