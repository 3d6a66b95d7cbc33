"""Sentence vectors: in memory, and in a file for a corpus of any size."""

import mmap
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]
Indices = NDArray[np.int64]

STORED = np.dtype("<f2")
_BLOCK = 8192


def unit(vectors: Matrix) -> Matrix:
    normalised: Matrix = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), np.float32(1e-12))
    return normalised


class VectorFile(NamedTuple):
    """Rows of float16, with no header. Reading leaves none of the file in this process's memory."""

    path: Path
    width: int

    @property
    def rows(self) -> int:
        return self.path.stat().st_size // (self.width * STORED.itemsize) if self.path.exists() else 0

    def append(self, vectors: NDArray[np.floating]) -> None:
        with self.path.open("ab") as file:
            file.write(vectors.astype(STORED, copy=False).tobytes())

    def read(self, rows: slice | Indices = slice(None)) -> Matrix:
        if not self.rows:
            return np.empty((0, self.width), np.float32)
        with self.path.open("rb") as file:
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return np.frombuffer(mapped, STORED).reshape(-1, self.width)[rows].astype(np.float32)

    def sample(self, most: int) -> Matrix:
        """Rows spread evenly through the file."""
        return self.read(np.linspace(0, self.rows, min(most, self.rows), endpoint=False, dtype=np.int64))

    def transformed(self, change: Callable[[Matrix], Matrix]) -> VectorFile:
        """A new file beside this one, of unit vectors."""
        result = VectorFile(self.path.with_suffix(".transformed"), self.width)
        result.path.write_bytes(b"")
        for _, block in self.blocks():
            result.append(unit(change(block)))
        return result

    def blocks(self, start: int = 0, stop: int | None = None, size: int = _BLOCK) -> Iterator[tuple[slice, Matrix]]:
        stop = self.rows if stop is None else stop
        for first in range(start, stop, size):
            rows = slice(first, min(first + size, stop))
            yield rows, self.read(rows)
