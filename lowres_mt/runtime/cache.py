"""Models converted on first use, and kept."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from lowres_mt.runtime.storage import replacing


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("LOWRES_MT_CACHE") or user_cache_path("lowres-mt")).expanduser()


def cache_entry(name: str, *variant: str) -> Path:
    readable = re.sub(r"[^\w.@]+", "-", name)[-60:].strip(".-")
    return cache_folder() / "models" / f"{readable}-{xxh3_64_hexdigest(repr((name, variant)).encode())}"


def fill(entry: Path, build: Callable[[Path], None]) -> None:
    """Build the entry unless it exists. Of several processes one builds, and the others wait for it."""
    from filelock import FileLock

    entry.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{entry}.lock"):
        if not entry.exists():
            with replacing(entry) as staged:
                build(staged)
