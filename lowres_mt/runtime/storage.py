"""Writing so that a crash leaves the old thing or the new one, never a part."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from xxhash import xxh3_128

from lowres_mt.errors import InputError


def _sync(path: Path) -> None:
    if os.name == "posix" or path.is_file():
        descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def publish(staged: Path, final: Path) -> None:
    """Give a finished file or folder its name, durably."""
    for path in *staged.rglob("*"), staged:
        _sync(path)
    staged.replace(final)
    _sync(final.parent)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A place to write what becomes `path` if the block ends well. The caller holds a lock on `path`."""
    staged = path.with_name(f".{path.name}.partial")
    remove(staged)
    try:
        yield staged
        if staged.is_dir():
            remove(path)
        publish(staged, path)
    finally:
        remove(staged)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_json(path: Path, content: Any, indent: int | None = 2) -> None:
    with replacing(path) as staged:
        text = json.dumps(content, indent=indent, ensure_ascii=False) + "\n"
        staged.write_text(text, encoding="utf-8", errors="backslashreplace")


@contextmanager
def exclusive(lock: Path, guarded: object) -> Iterator[None]:
    """Refuse at once if another process works on `guarded`. A killed process leaves no lock behind."""
    try:
        held = FileLock(lock).acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another run is writing {guarded}. Wait for it, or choose another output.") from None
    with held:
        yield


def fingerprint(files: Iterable[Path]) -> str:
    digest = xxh3_128()
    for file in files:
        with file.open("rb") as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()
