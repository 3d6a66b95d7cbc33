"""A small language model over words, run on CTranslate2."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lowres_mt.corpus import languages
from lowres_mt.corpus.noise import UNSPACED
from lowres_mt.corpus.patterns import SETS, Pattern
from lowres_mt.corpus.records import PathLike
from lowres_mt.errors import InputError, require
from lowres_mt.runtime.batching import length_batches
from lowres_mt.runtime.folder import read_description, read_json

KIND = "language model"
MARKS = ("<unk>", "<s>", "</s>")
LONGEST = 250  # tokens that it reads of a line

# Trained models depend on this: a word, or one mark of punctuation.
TOKEN = Pattern(rf"((?={UNSPACED})\X|[[\p{{L}}\p{{M}}\p{{N}}]--{UNSPACED}]+)|\S", SETS)


class LanguageModel:
    def __init__(self, folder: PathLike, lang: str | None = None) -> None:
        import ctranslate2

        description = read_description(Path(folder))
        require(description and description.kind == KIND, f"{folder} is not a folder that `train lm` made.")
        assert description is not None
        known = description.reads
        require(not lang or languages.base(lang) in known, f"{folder} is a model of {known[0]}, not {lang}.")
        try:
            self._generator = ctranslate2.Generator(str(folder), intra_threads=1)
        except RuntimeError as error:
            raise InputError(f"{folder} could not be loaded: {error}") from None
        self.fingerprint: str = description.made["fingerprint"]
        self.tokens: list[str] = read_json(Path(folder) / "vocabulary.json")
        self._ids = {token: number for number, token in enumerate(self.tokens)}
        is_word = [bool((found := TOKEN.fullmatch(token)) and found[1]) for token in self.tokens]
        self._penalty = np.where(is_word, 0, -np.inf).astype(np.float32)

    def ids(self, tokens: Sequence[str]) -> list[int]:
        """After the mark that starts a line."""
        return [MARKS.index("<s>"), *(self._ids.get(token, 0) for token in tokens)]

    def logits(self, rows: Sequence[list[int]]) -> NDArray[np.float32]:
        """(rows, longest, tokens)"""
        return np.array(self._generator.forward_batch(rows), np.float32)

    def chances(
        self, sentences: Sequence[Sequence[str]], places: Sequence[Sequence[int]]
    ) -> Iterator[tuple[int, NDArray[np.float32]]]:
        """Each sentence that has places, and (places, tokens): the chance of each word there, from its left."""
        rows = {row: self.ids(sentences[row][: own[-1]]) for row, own in enumerate(places) if own}
        numbers = list(rows)
        for batch in length_batches(list(map(len, rows.values())), 512):
            for index, logits in zip(batch, self.logits([rows[numbers[index]] for index in batch]), strict=True):
                own = logits[list(places[numbers[index]])] + self._penalty
                own = np.exp(own - own.max(axis=1, keepdims=True))
                yield numbers[index], own / own.sum(axis=1, keepdims=True)
