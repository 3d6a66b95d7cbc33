"""Steps, and the keys that they are kept under: a digest of their settings and of all that they read."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from xxhash import xxh3_128_hexdigest

from lowres_mt.corpus.manifest import manifest_path
from lowres_mt.runtime.storage import fingerprint

FORMAT = 1
"""Of a step's folder. It is part of every key."""


def _stamp(files: list[Path]) -> list[tuple[int, int]]:
    return [(file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.exists()]


class Input:
    """One of the user's files or folders, or a pair of files. `name` is what a step is given."""

    def __init__(self, name: str, paths: list[str]) -> None:
        self.name, self._files = name, list[Path]()
        for path in map(Path, paths):
            inside = sorted(path.rglob("*")) if path.is_dir() else [path, manifest_path(path)]
            self._files += filter(Path.is_file, inside)
        self._stamp = _stamp(self._files)
        # The ending says how a file is read.
        self.key = "".join(Path(name).suffixes[-2:]) + " ".join(fingerprint([file]) for file in self._files)

    @property
    def changed(self) -> bool:
        return _stamp(self._files) != self._stamp


@dataclass(frozen=True, eq=False)
class Made:
    """A file that an earlier step writes."""

    step: Step
    name: str


def _walk(value: Any, leaf: Callable[[Input | Made], Any]) -> Any:
    if isinstance(value, Input | Made):
        return leaf(value)
    if isinstance(value, dict):
        return {key: _walk(inner, leaf) for key, inner in value.items() if inner is not None}
    return [_walk(inner, leaf) for inner in value] if isinstance(value, list | tuple) else value


@dataclass(frozen=True, eq=False)
class Step:
    """`arguments` are plain values, `Input`s and `Made`s. `title` plays no part in the key."""

    kind: str
    title: str
    arguments: dict[str, Any]

    @cached_property
    def key(self) -> str:
        keyed = _walk(self.arguments, lambda v: v.key if isinstance(v, Input) else f"{v.step.key}/{v.name}")
        return f"{self.kind}-{xxh3_128_hexdigest(json.dumps([FORMAT, keyed], sort_keys=True).encode())[:16]}"

    @cached_property
    def reads(self) -> list[Input | Made]:
        found: list[Input | Made] = []
        _walk(self.arguments, found.append)
        return found

    @property
    def needs(self) -> Iterator[Step]:
        return (read.step for read in self.reads if isinstance(read, Made))

    def resolved(self, steps: Path) -> dict[str, Any]:
        own: dict[str, Any] = _walk(
            self.arguments, lambda v: v.name if isinstance(v, Input) else str(steps / v.step.key / v.name)
        )
        return own
