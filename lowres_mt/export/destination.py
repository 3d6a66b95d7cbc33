"""Exporting into a folder that the user names."""

import os
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from lowres_mt.corpus.monolingual import Monolingual
from lowres_mt.corpus.normalise import for_model
from lowres_mt.corpus.records import PathLike
from lowres_mt.errors import require
from lowres_mt.runtime.folder import NAME, Description, read_description
from lowres_mt.runtime.storage import exclusive, replacing
from lowres_mt.translate.catalogue import require_converter
from lowres_mt.translate.model import Model

STORED = ("int8", "float16", "float32")


def _pieces_used(model: Model, text: Iterable[str]) -> set[str]:
    used: set[str] = set()
    lines = iter(text)
    while block := list(islice(lines, 4096)):
        used.update(*model.encode(block))
    require(used, "The text for the shortlist is empty.")
    return used


def export_model(
    model: PathLike,
    output: PathLike,
    *,
    precision: str = STORED[0],
    shortlist: tuple[str, PathLike] | None = None,
    encoding: str = "utf-8",
    overwrite: bool = False,
) -> Description:
    """Convert a hub model or a Transformers folder, check it against the original, and save it as `output`.

    `shortlist` is a language and a file of text in it, to which the output vocabulary is trimmed.
    """
    name, folder = os.fspath(model), Path(output).resolve()
    require(precision in STORED, f"precision must be one of {', '.join(STORED)}, not {precision}.")
    require(
        not Path(name).resolve().is_relative_to(folder),
        f"{output} holds the model to export. Choose another folder.",
    )
    require(not (Path(name) / "model.bin").exists(), f"{name} is a CTranslate2 model already. Give it to --model.")
    text = Monolingual(shortlist[1], shortlist[0], encoding) if shortlist else None
    require_converter(name)
    from lowres_mt.export.pretrained import TargetText, convert

    target: TargetText | None = None
    if shortlist and text:
        target = shortlist[0], lambda opened: _pieces_used(opened, (for_model(line.text) for line in text))
    folder.parent.mkdir(parents=True, exist_ok=True)
    lock = folder.with_name(f".{folder.name}.lock")
    with exclusive(lock, output):
        try:
            if folder.exists() and (folder.is_file() or any(folder.iterdir())):
                old = read_description(folder)
                require(old, f"{output} exists, and is not a model of ours. Choose another folder.")
                foreign = {file.name for file in folder.iterdir()} - {NAME, *(old.files if old else ())}
                require(
                    not foreign,
                    f"{output} holds other files ({', '.join(sorted(foreign))}). Choose another folder.",
                )
                require(overwrite, f"{output} exists. Add --overwrite to replace it.")
            with replacing(folder) as staged:
                convert(name, staged, precision, text=target)
        finally:
            lock.unlink()
    description = read_description(folder)
    assert description is not None
    return description
