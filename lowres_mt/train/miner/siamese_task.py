"""`--preset paper`: word, position and POS embeddings, a shared BiLSTM, and the product-and-difference classifier."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save
from torch import Tensor
from torch.nn import functional as F

from lowres_mt.export.siamese import export_siamese
from lowres_mt.mine.siamese import UNKNOWN, Sentence, numbered_words, padded, word_rows
from lowres_mt.mine.tagging import Tagged
from lowres_mt.networks.siamese import SiameseNetwork, SiameseShape
from lowres_mt.runtime.batching import length_batches
from lowres_mt.runtime.storage import replacing
from lowres_mt.train.miner import word_vectors
from lowres_mt.train.miner.alignment import learn_translations
from lowres_mt.train.miner.data import Lessons
from lowres_mt.train.miner.pairs import PairTask, contrastive
from lowres_mt.train.miner.settings import MinerSettings

_MOST_WORDS = 50_000  # a language
_MOST_MONO = 300_000  # sentences a language, for the word vectors
_SCALE, _MARGIN = 20.0, 0.1
_TOKENS = 1536
_PROBES = 100

Tag = Callable[[Sequence[str], str], list[Tagged]]


def _initial_words(
    text: Sequence[Sequence[Sequence[str]]], pairs: int, words: Sequence[list[str]], settings: MinerSettings, seed: int
) -> Tensor:
    """Both languages' vectors. Each side of `text` begins with the sentences of its `pairs`."""
    source, target = (
        word_vectors.train_vectors(*side, settings.sizes.width, seed) for side in zip(text, words, strict=True)
    )
    if settings.uses("alignment"):
        source = source @ word_vectors.align(source, target)
    if settings.uses("refinement"):
        forward, backward = learn_translations(text[0][:pairs], text[1][:pairs])
        rows = [{word: row for row, word in enumerate(side)} for side in words]
        best = ((word, max(found, key=found.__getitem__)) for word, found in forward.items())
        sure = [
            (rows[0][a], rows[1][b])
            for a, b in best
            if a in rows[0] and b in rows[1] and backward.get(b, {}).get(a, 0) > 0.1
        ]
        known = torch.tensor(sure, dtype=torch.int64).reshape(-1, 2)
        source = source @ word_vectors.refine(source, target, (known[:, 0], known[:, 1]))
    return torch.cat([source, target])


class SiameseTask(PairTask):
    family = "siamese"
    validations = 10

    def __init__(
        self, lessons: Lessons, settings: MinerSettings, seed: int, device: torch.device, tag: Tag, folder: Path
    ) -> None:
        self._settings, self._device, sizes = settings, device, settings.sizes
        trained, self._words, text = [], dict[str, list[str]](), []
        for side, lang in enumerate(lessons.langs):
            mono = lessons.mono[side] if settings.uses("word-vectors") else []
            trained.append(tag([pair[side] for pair in lessons.pairs], lang))
            text.append(
                [
                    [word for word, _ in words]
                    for words in trained[side] + tag(mono[:: len(mono) // _MOST_MONO + 1], lang)
                ]
            )
            counts = Counter(word for sentence in text[side] for word in sentence).most_common(_MOST_WORDS)
            self._words[lang] = [word for word, count in counts if count > 1] or [word for word, _ in counts]
        rows = word_rows(self._words)
        self._pairs = [
            [numbered_words(words, rows[lang]) for words in side] for side, lang in zip(trained, rows, strict=True)
        ]
        valid = (tag([pair[side] for pair in lessons.valid], lang) for side, lang in enumerate(rows))
        self._valid = [
            [numbered_words(words, rows[lang]) for words in side] for side, lang in zip(valid, rows, strict=True)
        ]

        lstm, feed_forward = sizes.lstm * settings.uses("lstm"), sizes.feed_forward * settings.uses("classifier")
        count = 1 + sum(map(len, rows.values()))
        shape = SiameseShape(count, sizes.width, lstm, feed_forward, settings.uses("position"), settings.uses("pos"))
        self.width, self.siamese = shape.output, SiameseNetwork(shape)
        super().__init__(len(lessons.pairs), len(lessons.pairs), self.width, settings, seed)
        self._adopt(self.siamese)
        if settings.uses("word-vectors"):
            path = folder / "word-vectors.safetensors"  # so that a resumed run need not learn them again
            if not path.exists():
                with replacing(path) as staged:
                    vectors = _initial_words(text, len(lessons.pairs), list(self._words.values()), settings, seed)
                    staged.write_bytes(save({"words": vectors}))
            self.siamese.words.data[UNKNOWN + 1 :] = 0.3 * sizes.width**0.5 * load_file(path)["words"]

    def encode(self, sentences: Sequence[Sentence]) -> Tensor:
        batches = length_batches(list(map(len, sentences)), _TOKENS)
        inputs = (padded([sentences[number] for number in batch]) for batch in batches)
        parts = [self.siamese(*(torch.from_numpy(array).to(self._device) for array in arrays)) for arrays in inputs]
        return torch.cat(parts)[np.argsort(np.concatenate(batches))]

    def _loss(self, sources: Tensor, targets: Tensor) -> Tensor:
        settings, count = self._settings, len(sources)
        loss = contrastive(sources, targets, _SCALE, _MARGIN) if settings.uses("contrastive") else sources.new_zeros(())
        if settings.uses("classifier"):
            false = [targets.roll(count // 2, 0)]
            if settings.uses("retrieval") and settings.uses("contrastive"):
                false.append(targets[(sources @ targets.T).detach().fill_diagonal_(-2).argmax(1)])
            wrong = torch.cat([self.siamese.verdicts(sources, others) for others in false])
            loss = loss + (F.softplus(-self.siamese.verdicts(sources, targets)).mean() + F.softplus(wrong).mean()) / 2
        return loss

    def loss(self, forward: Callable[..., Tensor], final: bool) -> Tensor:
        rows = self._next_pairs()
        rows = rows[torch.randperm(len(rows)).numpy()]
        sources, targets = self.encode([side[row] for side in self._pairs for row in rows]).chunk(2)
        self._remember(rows, sources, targets)
        return self._loss(sources, targets)

    def validate(self) -> float:
        return float(self._loss(*(self.encode(side[:2500]) for side in self._valid)))

    def export(self, folder: Path, precision: str) -> tuple[dict[str, Any], Mapping[str, Any]]:
        probes = [sentence for pair in list(zip(*self._valid, strict=True))[:_PROBES] for sentence in pair]
        made = export_siamese(self.siamese, self._words, probes, folder, precision)
        return {"verdict": self._settings.uses("classifier")}, made
