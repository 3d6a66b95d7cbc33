"""`--preset fast`: a bag of n-grams, which learns from pairs, from a teacher's vectors, or from both."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from lowres_mt.export.graph import save_table
from lowres_mt.mine.bag import BUCKETS, VOCABULARY, look_up
from lowres_mt.mine.grams import Hashes, find_grams
from lowres_mt.mine.vectors import Indices, Matrix, unit
from lowres_mt.networks.bag import BagNetwork
from lowres_mt.train.miner.data import Lessons
from lowres_mt.train.miner.pairs import PairTask, Shuffled, contrastive
from lowres_mt.train.miner.settings import MinerSettings

_MOST_GRAMS = 200_000
_LEAST_COUNT = 3
_BLOCK = 8192
_DROPOUT = 0.25
_SCALE, _MARGIN = 12.0, 0.2
_WORD_NORM = 1.0
_CHECKED = 500  # of a teacher's sentences, to validate on


def _vocabulary(texts: Sequence[str]) -> tuple[Hashes, np.ndarray]:
    """The commonest grams in order of their hashes, and which of them are words."""
    found = [find_grams(texts[start : start + _BLOCK]) for start in range(0, len(texts), _BLOCK)]
    hashes, counts = np.unique(np.concatenate([grams.hashes for grams in found]), return_counts=True)
    words = np.isin(hashes, np.unique(np.concatenate([grams.hashes[grams.words] for grams in found])))
    commonest = np.argsort(-counts, kind="stable")[: np.clip((counts >= _LEAST_COUNT).sum(), 1, _MOST_GRAMS)]
    return hashes[np.sort(commonest)], words[np.sort(commonest)]


def _narrowed(taught: Sequence[Matrix], width: int) -> Matrix:
    """The teacher's vectors on their main axes, without what marks each language."""
    centred = np.concatenate([vectors - vectors.mean(axis=0) for vectors in taught])
    axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :width]
    return unit(np.pad(centred @ axes, ((0, 0), (0, width - axes.shape[1]))))


class BagTask(PairTask):
    """Sentences are numbered: the pairs' sources, their targets, the teacher's, and then the validation pairs' two."""

    family = "bag"
    validations = 1  # each one writes the whole table, which takes longer than an epoch

    def __init__(self, lessons: Lessons, settings: MinerSettings, seed: int, device: torch.device) -> None:
        self.width, self._device = settings.sizes.width, device
        taught = [text for texts, _ in lessons.taught for text in texts]
        self._pairs, self._valid = len(lessons.pairs), len(lessons.valid)
        super().__init__(self._pairs, max(self._pairs, len(taught)), self.width, settings, seed)
        texts = [pair[side] for side in (0, 1) for pair in lessons.pairs] + taught
        self._grams, words = _vocabulary(texts)
        self._valid_from = len(texts)
        texts += [pair[side] for side in (0, 1) for pair in lessons.valid]
        found = [look_up(texts[start : start + _BLOCK], self._grams) for start in range(0, len(texts), _BLOCK)]
        self._rows = np.concatenate([rows.astype(np.int32) for rows, _ in found])
        self._offsets = np.concatenate([[0], *(np.diff(offsets) for _, offsets in found)]).cumsum()

        self._goals = _narrowed([vectors for _, vectors in lessons.taught], self.width) if taught else np.empty((0, 0))
        order = np.random.default_rng(0).permutation(len(taught))
        self._checked, self._taught = np.split(order, [0 if lessons.valid else min(_CHECKED, len(taught) // 10 + 1)])
        self._taught_order = Shuffled(len(self._taught), seed)
        # A word starts out matching itself, as names and numbers should. Pairs of words, and stems, start at nothing.
        norms = torch.from_numpy(np.append(words, [True] * BUCKETS)) * _WORD_NORM / self.width**0.5
        self._bag = BagNetwork(torch.randn(len(norms), self.width) * norms[:, None], _DROPOUT)
        self._adopt(self._bag)

    def _encode(self, *groups: Indices) -> list[Tensor]:
        sentences = np.concatenate(groups)
        starts, lengths = self._offsets[sentences], self._offsets[sentences + 1] - self._offsets[sentences]
        offsets = np.append(0, lengths.cumsum())
        rows = self._rows[np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])].astype(np.int64)
        vectors: Tensor = self._bag(torch.from_numpy(rows).to(self._device), torch.from_numpy(offsets).to(self._device))
        return list(vectors.split([len(group) for group in groups]))

    def _distilled(self, vectors: Tensor, taught: Indices) -> Tensor:
        goals = torch.from_numpy(self._goals[taught]).to(self._device)
        return contrastive(vectors, goals, _SCALE) + _SCALE / 2 * (1 - (vectors * goals).sum(1).mean())

    def loss(self, forward: Callable[..., Tensor], final: bool) -> Tensor:
        pairs = self._next_pairs()
        taught = self._taught[self._taught_order.take(self._update - 1, self._sizes.batch)]
        sources, targets, students = self._encode(pairs, self._pairs + pairs, 2 * self._pairs + taught)
        self._remember(pairs, sources, targets)
        loss = self._distilled(students, taught) if len(taught) else torch.zeros((), device=self._device)
        return loss + contrastive(sources, targets, _SCALE, _MARGIN) if len(pairs) else loss

    def validate(self) -> float:
        if not self._valid:
            return float(self._distilled(self._encode(2 * self._pairs + self._checked)[0], self._checked))
        first = self._valid_from + np.arange(min(self._valid, _BLOCK))
        sources, targets = self._encode(first, first + self._valid)
        return float(contrastive(sources, targets, 2 * _SCALE))

    def export(self, folder: Path, precision: str) -> tuple[dict[str, Any], dict[str, Any]]:
        np.save(folder / VOCABULARY, self._grams)
        save_table(self._bag.table.detach().cpu().numpy(), folder, precision)
        return {}, {"precision": precision}
