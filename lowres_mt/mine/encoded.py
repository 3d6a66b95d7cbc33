"""Both sides of a corpus, with their vectors on disk."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lowres_mt.mine.encoder import Encoder, Heard
from lowres_mt.mine.evidence import Texts
from lowres_mt.mine.vectors import Indices, Matrix, VectorFile

_SAMPLE = 8192

Files = tuple[VectorFile, VectorFile]


def vector_files(folder: Path, name: str, width: int) -> Files:
    return VectorFile(folder / f"{name}-sources.f16", width), VectorFile(folder / f"{name}-targets.f16", width)


class Encoded(NamedTuple):
    """Row i of each file is the vector of that side's text i."""

    texts: tuple[list[str], list[str]]
    files: Files

    @classmethod
    def empty(cls, folder: Path, name: str, width: int) -> Encoded:
        return cls(([], []), vector_files(folder, name, width))

    def extend(self, texts: Texts, langs: Sequence[str], encoder: Encoder, heard: Heard | None = None) -> None:
        for own, file, more, lang in zip(self.texts, self.files, texts, langs, strict=True):
            encoder.write(more, lang, file, heard)
            own += more

    @property
    def sizes(self) -> tuple[int, int]:
        return len(self.texts[0]), len(self.texts[1])

    def pair_texts(self, sources: Indices, targets: Indices) -> Texts:
        return [self.texts[0][row] for row in sources.tolist()], [self.texts[1][row] for row in targets.tolist()]

    def pair_vectors(self, sources: Indices, targets: Indices) -> tuple[Matrix, Matrix]:
        return self.files[0].read(sources), self.files[1].read(targets)

    def brought_together(self) -> tuple[Encoded, float]:
        """With both sides about one centre, and how far apart their centres were, squared.

        An encoder keeps a language that it lacks in a corner of its own, and the further off, the less it knows it.
        """
        sources, targets = self.files
        half = (sources.sample(_SAMPLE).mean(axis=0) - targets.sample(_SAMPLE).mean(axis=0)) / np.float32(2)
        files = sources.transformed(lambda block: block - half), targets.transformed(lambda block: block + half)
        return self._replace(files=files), 4 * float(half @ half)
