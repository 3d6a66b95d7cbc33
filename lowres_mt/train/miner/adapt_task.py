"""`--preset adapt`: a pretrained encoder's lower layers, retrained for one language.

Its sentences learn to land on the unchanged vectors of their translations, so every other language stays as it was.
"""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lowres_mt.errors import LowresError
from lowres_mt.export.bert import Bert
from lowres_mt.export.sentence_encoder import LEAST_COSINE, SentenceModel, lower_layers, write_lower
from lowres_mt.mine.catalogue import SETTINGS
from lowres_mt.mine.encoder import Encoder
from lowres_mt.mine.pretrained import ADAPTED, Ids, Pretrained
from lowres_mt.runtime.batching import length_batches, pad
from lowres_mt.runtime.storage import fingerprint, write_json
from lowres_mt.train.cleaning import Texts
from lowres_mt.train.miner.data import Lessons
from lowres_mt.train.miner.pairs import PairTask, contrastive
from lowres_mt.train.miner.settings import MinerSettings

_RIVALS = 8192  # sentences of the known language, which serve as negatives at no cost
_SCALE, _MARGIN = 20.0, 0.1
_TOKENS = 512
_DROPOUT = 0.1  # of the tokens
_VALID = 300


def side_to_teach(base: Encoder, langs: tuple[str, str]) -> int:
    """The language that the encoder lacks, or else the first."""
    return int(base.covers(langs[1]) is False and base.covers(langs[0]) is not False)


class AdaptTask(PairTask):
    validations = 1  # mined pairs are too few, and too easy, to choose among checkpoints

    def __init__(
        self, lessons: Lessons, settings: MinerSettings, seed: int, device: torch.device, base: Encoder
    ) -> None:
        super().__init__(len(lessons.pairs), len(lessons.pairs), 0, settings, seed)
        self._base, self._device, self._side = base, device, side_to_teach(base, lessons.langs)
        self._langs, self._probes = lessons.langs, [pair[self._side] for pair in lessons.valid[:20]]
        self._model = SentenceModel(base.description.made["from"])
        bert = self._model.network.to(device).requires_grad_(False)
        taught = nn.ModuleList(
            [bert.embeddings.LayerNorm, *bert.encoder.layer[: lower_layers(len(bert.encoder.layer))]]
        )
        self._adopt(taught.requires_grad_(True))
        self._pairs, self._valid = self._prepared(lessons.pairs), self._prepared(lessons.valid[:_VALID])
        known = lessons.mono[1 - self._side] or [pair[1 - self._side] for pair in lessons.pairs]
        self._rivals = self._known(known[:: len(known) // _RIVALS + 1])

    def _known(self, texts: Sequence[str]) -> Tensor:
        return torch.from_numpy(self._base.encode(texts, self._langs[1 - self._side])).to(self._device)

    def _prepared(self, pairs: Sequence[Texts]) -> tuple[list[Ids], Tensor]:
        """A sentence too long for the model gives its first window."""
        assert isinstance(self._base.network, Pretrained)
        windows, owners = self._base.network.windows([pair[self._side] for pair in pairs])
        firsts = [windows[first] for first in np.searchsorted(owners, range(len(pairs)))]
        return firsts, self._known([pair[1 - self._side] for pair in pairs])

    def _encode(self, sentences: Sequence[Ids]) -> Tensor:
        batches, parts = length_batches(list(map(len, sentences)), _TOKENS), []
        for batch in batches:
            ids, mask = (torch.from_numpy(array).to(self._device) for array in pad([sentences[row] for row in batch]))
            if self.network.training:
                mask[:, 1:] *= torch.rand_like(mask[:, 1:]) >= _DROPOUT
            parts.append(self._model.pool(self._model.network(ids, attention_mask=mask).last_hidden_state, mask))
        return torch.cat(parts)[np.argsort(np.concatenate(batches))]

    def _loss(self, sentences: Sequence[Ids], goals: Tensor) -> Tensor:
        vectors = self._encode(sentences)
        rivals = self._rivals[(self._rivals @ goals.T).amax(1) < 0.95]  # but not the translations themselves
        return contrastive(vectors, torch.cat([goals, rivals]), _SCALE, _MARGIN) + 2 * (
            1 - (vectors * goals).sum(1).mean()
        )

    def loss(self, forward: Callable[..., Tensor], final: bool) -> Tensor:
        rows = self._next_pairs()
        return self._loss([self._pairs[0][row] for row in rows], self._pairs[1][rows])

    def validate(self) -> float:
        return float(self._loss(*self._valid))

    def save(self, folder: Path, precision: str) -> None:
        """The base's folder, with one more graph."""
        base, language = self._base, self._langs[self._side]
        shutil.copytree(base.folder, folder, dirs_exist_ok=True)
        self._model.network.cpu().eval()
        assert isinstance(base.network, Pretrained)
        probes = [text for text in self._probes if len(base.network.windows([text])[0]) == 1]
        original = np.stack([self._model.encode(text) for text in probes])
        for stored in dict.fromkeys([precision, "float32"]):
            write_lower(Bert(self._model.network), folder / ADAPTED, stored)
            adapted = {language: fingerprint([folder / ADAPTED])}
            write_json(folder / SETTINGS, base.settings | {"adapted": adapted})
            cosine = float((Pretrained(folder, "cpu", base.pool).encode(probes, language) * original).sum(1).mean())
            if cosine >= LEAST_COSINE - 0.005:  # the base's own error is in it too
                break
        else:
            raise LowresError(f"The adapted model exported with a mean cosine of {cosine:.3f}. Nothing was saved.")
        made: dict[str, Any] = {"base_fingerprint": base.fingerprint, "fingerprint": adapted[language]}
        made = base.description.made | made | {"precision": stored, "parity": {"mean_cosine": round(cosine, 5)}}
        reads = base.description.reads and list(dict.fromkeys([*base.description.reads, language]))
        replace(base.description, reads=reads, made=made).save(folder)
