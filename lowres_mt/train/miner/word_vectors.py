"""Word vectors for two languages in one space: word2vec, aligned without supervision, and refined with pairs."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from lowres_mt.train.miner.alignment import Sentences
from lowres_mt.train.miner.word2vec import skip_gram

_COMMON = 3000  # words that the alignment looks at
_NEIGHBOURS = 10
_KEPT = (0.1,) * 12 + (0.2,) * 6 + (0.4,) * 4 + (0.8,) * 3 + (1.0,) * 3

Dictionary = tuple[Tensor, Tensor]
"""Rows of the source's vectors, and those of their translations."""


def train_vectors(sentences: Sentences, words: Sequence[str], width: int, seed: int) -> Tensor:
    """(words, width), centred and of unit length."""
    vectors = F.normalize(skip_gram(sentences, words, width, seed))
    return F.normalize(vectors - vectors.mean(0))


def _procrustes(source: Tensor, target: Tensor, dictionary: Dictionary) -> Tensor:
    left, _, right = torch.linalg.svd(source[dictionary[0]].T @ target[dictionary[1]])
    rotation: Tensor = left @ right
    return rotation


def _induce(source: Tensor, target: Tensor, kept: float, mutual: bool = False) -> Dictionary:
    """Each word's nearest by CSLS, in both directions, among a random share `kept` of the candidates."""
    cosines = source[:_COMMON] @ target[:_COMMON].T
    crowding = [cosines.topk(min(_NEIGHBOURS, *cosines.shape), dim=axis).values.mean(axis, True) for axis in (0, 1)]
    scores = (2 * cosines - crowding[0] - crowding[1]).masked_fill(torch.rand_like(cosines) > kept, -9)
    forward, backward = scores.argmax(1), scores.argmax(0)
    rows, columns = torch.arange(len(forward)), torch.arange(len(backward))
    if mutual:
        return rows[backward[forward] == rows], forward[backward[forward] == rows]
    return torch.cat([rows, backward]), torch.cat([forward, columns])


def align(source: Tensor, target: Tensor) -> Tensor:
    """The rotation of `source` onto `target` that needs no dictionary (Artetxe, Labaka and Agirre 2018).

    A word and its translation have like similarities to the rest of their languages. That gives a first dictionary,
    and each rotation then gives a better one. Both sides come commonest first.
    """
    size = min(_COMMON, len(source), len(target))
    profiles = [F.normalize((side[:size] @ side[:size].T).sort(dim=1).values) for side in (source, target)]
    first, second = (F.normalize(profile - profile.mean(0)) for profile in profiles)
    dictionary = _induce(first, second, 1.0)
    for kept in _KEPT:
        dictionary = _induce(source @ _procrustes(source, target, dictionary), target, kept)
    return _procrustes(source, target, dictionary)


def refine(source: Tensor, target: Tensor, known: Dictionary) -> Tensor:
    """The rotation that fits the translations `known` from the pairs, with those that the two spaces agree on."""
    rotation = torch.eye(source.shape[1])
    for _ in range(3):
        agreed = _induce(source @ rotation, target, 1.0, mutual=True)
        # A known translation counts four times.
        rows, columns = (torch.cat([own.repeat(4), more]) for own, more in zip(known, agreed, strict=True))
        rotation = _procrustes(source, target, (rows, columns))
    return rotation
