"""Sentences to unit vectors, with any kind of encoder."""

import logging
import os
from collections.abc import Callable, Iterable, Sequence
from typing import Protocol, Self

import numpy as np

from lowres_mt.corpus import languages
from lowres_mt.corpus.normalise import standard_spelling
from lowres_mt.corpus.records import Line, PathLike
from lowres_mt.errors import require
from lowres_mt.jobs.chunks import Advance, Chunk, cut, in_order, numbered
from lowres_mt.mine.bag import Bag
from lowres_mt.mine.catalogue import SETTINGS, find_encoder
from lowres_mt.mine.learnt import Learnt
from lowres_mt.mine.pretrained import Pretrained
from lowres_mt.mine.settings import DEFAULT_ENCODER
from lowres_mt.mine.siamese import Siamese
from lowres_mt.mine.store import Store
from lowres_mt.mine.tagging import Tagger
from lowres_mt.mine.vectors import STORED, Matrix, VectorFile
from lowres_mt.runtime.compute import Compute, usable_cores
from lowres_mt.runtime.folder import read_description, read_json
from lowres_mt.runtime.pool import Pool
from lowres_mt.runtime.sessions import place, require_runtime

log = logging.getLogger(__name__)

_CHUNK = 200_000  # bytes of text a thread: about ten seconds of LaBSE
_GPU_WORTH = 8  # in threads

Heard = Callable[[int, int], None]
"""Told how many sentences have just been done, and how many of those the cache had."""


class Network(Protocol):
    def encode(self, texts: Sequence[str], language: str) -> Matrix: ...

    def variant(self, language: str) -> str | None:
        """What a vector depends on beside its text, for the cache. None if it is not worth keeping."""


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
        self.settings = settings = read_json(self.folder / SETTINGS)
        require(
            {"width", "unrelated_cosine"} <= set(settings), f"{self.folder} lacks a whole {SETTINGS}. Copy it again."
        )
        self.width: int = settings["width"]
        self.unrelated_cosine: float = settings["unrelated_cosine"]
        self.filters: dict[str, float] = settings.get("filters", {})
        taggers = {language: Tagger(language, name) for language, name in settings.get("taggers", {}).items()}
        self.learnt = Learnt(self.folder, taggers, self.filters)
        self.network: Network
        if description.family == "bert":
            self.network = Pretrained(self.folder, self.device, self.pool, compute.batch_tokens)
        elif description.family == "siamese":
            self.network = Siamese(self.folder, self.device, self.pool, taggers, compute.batch_tokens)
        else:
            require(description.family == "bag", f"{self.model} is of a family, {description.family}, that is unknown.")
            self.network = Bag(self.folder, self.pool)
        self.store = Store(description.made.get("base_fingerprint", self.fingerprint)) if cache else None
        self.chunk_size = _CHUNK * (_GPU_WORTH if self.device == "cuda" else min(self.threads, _GPU_WORTH))

    def covers(self, lang: str) -> bool | None:
        """Whether the model lists this language. None if it lists none."""
        listed = self.description.reads
        return any(languages.base(code) == languages.base(lang) for code in listed) if listed else None

    def check_languages(self, langs: Sequence[str]) -> None:
        """A pretrained model may do well in a relative of its languages. One trained on two languages cannot."""
        for lang in langs:
            if self.covers(lang) is False:
                nearest = languages.nearest(lang, self.description.reads)
                problem = f"{self.model} does not cover {lang} ({languages.name(lang)}). Its nearest codes: {nearest}."
                require(self.description.family == "bert", problem)
                log.warning(
                    "%s Unless it is close to a language that is covered, few pairs will be found, and scores mean "
                    "less. `lowres-mt train miner --preset adapt` can teach it.",
                    problem,
                )

    def knows(self, lang: str) -> bool:
        """As well as a language that it was built for, as far as can be told."""
        return self.covers(lang) is not False and languages.base(lang) not in self.settings.get("adapted", ())

    def _cached(self, texts: Sequence[str], language: str, sketch: bool = False) -> tuple[Matrix, int]:
        if not texts:
            return np.empty((0, self.width), np.float32), 0
        network, variant = self.network, self.network.variant(language)
        encode = network.sketch if sketch and isinstance(network, Pretrained) else network.encode
        if self.store and variant is not None:
            return self.store.vectors(texts, variant + "sketch" * sketch, lambda missing: encode(missing, language))
        # Rounded as the cache rounds them, so that it changes no result.
        return encode(texts, language).astype(STORED).astype(np.float32), 0

    def vectors(self, texts: Sequence[str], language: str) -> Matrix:
        """For a chunk of texts that are in the standard spelling already."""
        return self._cached(texts, language)[0]

    def write(
        self, texts: Iterable[str], language: str, file: VectorFile, heard: Heard | None = None, sketch: bool = False
    ) -> None:
        """Append the vectors of any number of such texts, or a pretrained model's sketches of them."""

        def step(chunk: Chunk, advance: Advance) -> tuple[Matrix, int]:
            return self._cached([line.text for line in chunk.lines], language, sketch)

        for vectors, known in in_order(step, cut((Line(text, 0) for text in texts), self.chunk_size), 2):
            file.append(vectors)
            if heard:
                heard(len(vectors), known)

    def encode(self, text: str | Iterable[str], lang: str) -> Matrix:
        """A string gives (width,), and a list (sentences, width)."""
        language = languages.base(lang)
        if self.description.family != "bert":
            self.check_languages([lang])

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
