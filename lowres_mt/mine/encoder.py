"""Sentences to unit vectors, with any kind of encoder."""

import logging
import os
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Self

import numpy as np

from lowres_mt.corpus import languages
from lowres_mt.corpus.normalise import standard_spelling
from lowres_mt.corpus.records import Line, PathLike
from lowres_mt.errors import LowresError
from lowres_mt.jobs.chunks import Advance, Chunk, cut, in_order, numbered
from lowres_mt.mine.catalogue import find_encoder
from lowres_mt.mine.pretrained import Pretrained
from lowres_mt.mine.settings import DEFAULT_ENCODER
from lowres_mt.mine.store import Store
from lowres_mt.mine.vectors import STORED, Matrix, VectorFile
from lowres_mt.runtime.compute import Compute, usable_cores
from lowres_mt.runtime.folder import read_description
from lowres_mt.runtime.pool import Pool
from lowres_mt.runtime.sessions import place, require_runtime

log = logging.getLogger(__name__)

_CHUNK = 200_000  # bytes of text a thread: about ten seconds of LaBSE
_GPU_WORTH = 8  # in threads
_LEAST_CHECK = 0.98

Encode = Callable[[list[str]], Matrix]
Heard = Callable[[int, int], None]
"""Told how many sentences have just been done, and how many of those the cache had."""


class Encoder:
    """`model` is a folder of ours, a sentence-transformers folder, or a hub name. Safe to share between threads.

    With `cache`, vectors are kept on disk by text and model.
    """

    def __init__(self, model: PathLike | None = None, *, compute: Compute = Compute(), cache: bool = False) -> None:
        require_runtime("Encoding")
        self.model = DEFAULT_ENCODER if model is None else os.fspath(model)
        self.device, precision = place(compute)
        self.folder = find_encoder(self.model, precision)
        description = read_description(self.folder)
        assert description is not None
        self.description = description
        self.fingerprint: str = description.made["fingerprint"]
        self.threads = compute.threads or usable_cores()
        self.pool = Pool(2 if self.device == "cuda" else self.threads, "encoder")
        self._network = Pretrained(self.folder, self.device, self.pool, compute.batch_tokens)
        self.width = self._network.width
        self.unrelated_cosine: float = self._network.settings["unrelated_cosine"]
        self.store = Store(self.fingerprint) if cache else None
        self.chunk_size = _CHUNK * (_GPU_WORTH if self.device == "cuda" else min(self.threads, _GPU_WORTH))

    @cached_property
    def network(self) -> Pretrained:
        """Checked once: 8-bit arithmetic that is right on one processor can overflow on another."""
        check = self._network.settings["check"]
        if self._network.encode([check["text"]], "")[0] @ np.float32(check["vector"]) < _LEAST_CHECK:
            raise LowresError(f"{self.model} gives wrong vectors on this machine. Export it again here.")
        return self._network

    def covers(self, lang: str) -> bool | None:
        """Whether the model lists this language. None if it lists none."""
        listed = self.description.reads
        return any(languages.base(code) == languages.base(lang) for code in listed) if listed else None

    def uncovered(self, langs: tuple[str, str]) -> list[str]:
        """Those of the languages that the model does not list, each with a warning."""
        missing = [lang for lang in langs if self.covers(lang) is False]
        for lang in missing:
            log.warning(
                "%s does not cover %s (%s). Unless that is close to a language that it does cover, few pairs "
                "will be found, and scores mean less. Its nearest codes: %s.",
                *(self.model, lang, languages.name(lang), languages.nearest(lang, self.description.reads)),
            )
        return missing

    def _cached(self, texts: Sequence[str], variant: str, encode: Encode) -> tuple[Matrix, int]:
        if not texts:
            return np.empty((0, self.width), np.float32), 0
        if self.store:
            return self.store.vectors(texts, variant, encode)
        # Rounded as the cache rounds them, so that it changes no result.
        return encode(list(texts)).astype(STORED).astype(np.float32), 0

    def vectors(self, texts: Sequence[str], language: str) -> Matrix:
        """For a chunk of texts that are in the standard spelling already."""
        return self._cached(texts, "", lambda missing: self.network.encode(missing, language))[0]

    def write(
        self,
        texts: Iterable[str],
        language: str,
        file: VectorFile,
        heard: Heard | None = None,
        other: tuple[str, Encode] | None = None,
    ) -> None:
        """Append the vectors of any number of such texts. `other` names another way to encode them."""
        variant, encode = other or ("", lambda missing: self.network.encode(missing, language))

        def step(chunk: Chunk, advance: Advance) -> tuple[Matrix, int]:
            return self._cached([line.text for line in chunk.lines], variant, encode)

        for vectors, known in in_order(step, cut((Line(text, 0) for text in texts), self.chunk_size), 2):
            file.append(vectors)
            if heard:
                heard(len(vectors), known)

    def encode(self, text: str | Iterable[str], lang: str) -> Matrix:
        """A string gives (width,), and a list (sentences, width)."""
        language = languages.base(lang)

        def step(chunk: Chunk, advance: Advance) -> Matrix:
            return self.vectors([standard_spelling(line.text, language) for line in chunk.lines], language)

        lines = numbered([text] if isinstance(text, str) else text)
        parts = list(in_order(step, cut(lines, self.chunk_size), 2))
        return parts[0][0] if isinstance(text, str) else np.concatenate([np.empty((0, self.width), np.float32), *parts])

    def close(self) -> None:
        self.pool.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
