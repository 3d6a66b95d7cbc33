"""The cache of what is slow to work out: each sentence's vector, and each corpus's scored candidates.

It holds hashes of sentences, never their text.
"""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
from xxhash import xxh3_128_digest

from lowres_mt.errors import LowresError
from lowres_mt.mine.vectors import STORED, Matrix
from lowres_mt.runtime.cache import cache_folder

FORMAT = 1
_KEYS_A_QUERY = 900
_PART = 1 << 26  # SQLite limits a value's size


class Store:
    """One SQLite file for each model. Any number of threads and processes may share it."""

    def __init__(self, model_fingerprint: str) -> None:
        self.path: Path = cache_folder() / "vectors" / f"{model_fingerprint}.v{FORMAT}.sqlite"

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self.path, timeout=600)) as database, database:
                database.execute("PRAGMA page_size = 16384")
                database.execute("CREATE TABLE IF NOT EXISTS entries (key BLOB NOT NULL UNIQUE, value BLOB NOT NULL)")
                yield database
        except sqlite3.Error as error:
            raise LowresError(
                f"The cache {self.path} cannot be used: {error}. Make room, remove it, or set LOWRES_MT_CACHE."
            ) from None

    def _get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        found: dict[bytes, bytes] = {}
        with self._open() as database:
            for start in range(0, len(keys), _KEYS_A_QUERY):
                some = keys[start : start + _KEYS_A_QUERY]
                marks = ",".join("?" * len(some))
                found.update(database.execute(f"SELECT key, value FROM entries WHERE key IN ({marks})", some))
        return found

    def _put(self, entries: dict[bytes, bytes]) -> None:
        with self._open() as database:
            database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?)", entries.items())

    def vectors(self, texts: Sequence[str], variant: str, encode: Callable[[list[str]], Matrix]) -> tuple[Matrix, int]:
        """The texts' vectors, and how many were here already. `encode` is asked for the rest."""
        keys = [xxh3_128_digest(f"{variant}\n{text}".encode()) for text in texts]
        found = self._get(keys)
        known = sum(key in found for key in keys)
        if missing := {key: text for key, text in zip(keys, texts, strict=True) if key not in found}:
            fresh = dict(zip(missing, map(bytes, encode(list(missing.values())).astype(STORED)), strict=True))
            self._put(fresh)
            found |= fresh
        stored = np.frombuffer(b"".join(found[key] for key in keys), STORED)
        return stored.reshape(len(texts), -1).astype(np.float32), known

    def load(self, name: str) -> bytes | None:
        parts: list[bytes] = []
        while not parts or len(parts[-1]) == _PART:
            key = f"{name} {len(parts)}".encode()
            if (part := self._get([key]).get(key)) is None:
                return None
            parts.append(part)
        return b"".join(parts)

    def save(self, name: str, content: bytes) -> None:
        starts = range(0, len(content) + 1, _PART)
        self._put({f"{name} {number}".encode(): content[at : at + _PART] for number, at in enumerate(starts)})
