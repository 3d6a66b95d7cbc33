"""The JSON file beside each output, which says what the output holds and how it was made."""

import json
from pathlib import Path
from typing import Any

from lowres_mt.corpus.records import PathLike
from lowres_mt.errors import InputError, require

FORMAT = 1


def read_versioned(path: Path, newest: int) -> dict[str, Any]:
    """Read one of our JSON files, unless a later release wrote it."""
    try:
        content: dict[str, Any] = json.loads(path.read_bytes())
        known = content["format"] <= newest
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged ({error!r}). Restore it or remove it.") from None
    require(known, f"{path} has format {content['format']}, from a later lowres-mt. Upgrade to read it.")
    return content


def manifest_path(output: PathLike) -> Path:
    return Path(f"{output}.manifest.json")


def read_manifest(output: PathLike) -> dict[str, Any] | None:
    path = manifest_path(output)
    return read_versioned(path, FORMAT) if path.is_file() else None
