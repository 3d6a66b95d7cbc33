"""The cache folder: models converted on first use, and working files."""

import os
import re
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from lowres_mt.errors import require
from lowres_mt.runtime.storage import remove, replacing


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("LOWRES_MT_CACHE") or user_cache_path("lowres-mt")).expanduser()


def cache_entry(name: str, *variant: str) -> Path:
    readable = re.sub(r"[^\w.@]+", "-", name)[-60:].strip(".-")
    return cache_folder() / "models" / f"{readable}-{xxh3_64_hexdigest(repr((name, variant)).encode())}"


def conversion_entry(name: str, *variant: str) -> Path:
    """Where the conversion of a hub model is kept, or that of a folder as it now stands."""
    folder = Path(name)
    if folder.is_dir():
        inside = [*folder.iterdir(), *folder.glob("[0-9]_*/*")]  # sentence-transformers' modules
        files = sorted((str(file.relative_to(folder)), file.stat().st_size, file.stat().st_mtime_ns) for file in inside)
        return cache_entry(str(folder.resolve()), *variant, repr(files))
    require(not folder.exists(), f"{name} is a file. Name the model's folder.")
    require(name.count("/") <= 1 and name[:1] not in "/.~", f"There is no model folder {name}.")
    return cache_entry(name, *variant)


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder for large working files; the system's own may be in memory. What killed runs left is removed."""
    from filelock import FileLock, Timeout

    parent = cache_folder() / "scratch"
    parent.mkdir(parents=True, exist_ok=True)
    for lock in parent.glob("*.lock"):
        with suppress(Timeout, OSError):
            if lock.with_suffix("").exists():
                with FileLock(lock).acquire(blocking=False):
                    remove(lock.with_suffix(""))
                lock.unlink()
    folder = parent / uuid.uuid4().hex
    with FileLock(folder.with_suffix(".lock")):
        folder.mkdir()
        try:
            yield folder
        finally:
            remove(folder)
    folder.with_suffix(".lock").unlink(missing_ok=True)


def fill(entry: Path, build: Callable[[Path], None]) -> None:
    """Build the entry unless it exists. Of several processes one builds, and the others wait for it."""
    from filelock import FileLock

    entry.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{entry}.lock"):
        if not entry.exists():
            with replacing(entry) as staged:
                build(staged)
