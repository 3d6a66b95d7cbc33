"""From what the user names, or does not name, to a CTranslate2 folder."""

import logging
import os
import shutil
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from lowres_mt.corpus import languages
from lowres_mt.corpus.records import PathLike
from lowres_mt.errors import InputError, LowresError, require, require_extra
from lowres_mt.runtime import cache, hub
from lowres_mt.runtime.children import Child
from lowres_mt.runtime.folder import read_description, read_json

log = logging.getLogger(__name__)

_FALLBACK = "facebook/m2m100_418M"


class Found(NamedTuple):
    folder: Path
    name: str
    origin: str | None = None  # for a converted model, what stays the same at every precision


def require_converter(model: object) -> None:
    require_extra("convert", f"Converting {model}", "torch", "transformers")


def _converted(name: str, entry: Path, stored: str, langs: tuple[str, str]) -> Found:
    def build(staged: Path) -> None:
        snapshot = Path(name) if Path(name).is_dir() else hub.download(name, weights=False)
        if "model_type" not in read_json(snapshot / "config.json"):  # someone has converted it already
            snapshot = hub.download(name, weights=True)
            require((snapshot / "model.bin").is_file(), f"{name} is not a translation model.")
            shutil.copytree(snapshot, staged)
            return
        require_converter(name)
        log.info("Converting %s. This happens once.", name)
        with closing(Child("lowres_mt.export.pretrained")) as child:
            child.call(name, staged, stored, langs)

    if not entry.exists():
        cache.fill(entry, build)
    description = read_description(entry)
    return Found(entry, name, description.made.get("origin") if description else None)


def _default(stored: str, langs: tuple[str, str]) -> Found:
    pair = "-".join(map(languages.base, langs))
    failure: LowresError | None = None
    for name in f"Helsinki-NLP/opus-mt-{pair}", f"Helsinki-NLP/opus-mt-tc-big-{pair}", _FALLBACK:
        entry = cache.cache_entry(name, stored)
        if not entry.exists():
            try:
                hub.download(name, weights=False)
            except LowresError as error:  # offline, a later choice may still be in the cache
                failure = error
                continue
        found = _converted(name, entry, stored, langs)
        description = read_description(entry)
        log.warning("No model was named, so using %s (licence: %s).", name, description and description.licence)
        return found
    kind = InputError if isinstance(failure, InputError) else LowresError
    raise kind(f"No model was named, and neither OPUS-MT {pair} nor M2M100 could be had: {failure} Use --model.")


def find_model(model: PathLike | None, stored: str, langs: tuple[str, str]) -> Found:
    """`stored` is the precision at which to keep a model that must be converted."""
    if model is None:
        return _default(stored, langs)
    name, folder = os.fspath(model), Path(model)
    if (folder / "model.bin").is_file():
        return Found(folder, name)
    require(
        not folder.is_dir() or "model_type" in read_json(folder / "config.json"),
        f"{name} holds no translation model: neither CTranslate2's model.bin nor a Transformers config.json.",
    )
    return _converted(name, cache.conversion_entry(name, stored), stored, langs)
