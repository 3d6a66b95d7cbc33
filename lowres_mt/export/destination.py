"""Exporting into a folder that the user names."""

import os
from itertools import islice
from pathlib import Path

from lowres_mt.corpus.monolingual import Monolingual
from lowres_mt.corpus.normalise import for_model
from lowres_mt.corpus.records import PathLike
from lowres_mt.errors import InputError, require
from lowres_mt.jobs.checkpoints import open_checkpoints
from lowres_mt.mine.catalogue import BERT_TYPES
from lowres_mt.runtime import hub
from lowres_mt.runtime.cache import conversion_entry
from lowres_mt.runtime.folder import NAME, Description, read_description, read_json
from lowres_mt.runtime.sessions import require_runtime
from lowres_mt.runtime.storage import replacing
from lowres_mt.translate.catalogue import require_converter
from lowres_mt.translate.model import Model

STORED = ("int8", "float16", "float32")


def _pieces_used(model: Model, text: Monolingual) -> set[str]:
    used: set[str] = set()
    lines = (for_model(line.text) for line in text)
    while block := list(islice(lines, 4096)):
        used.update(*model.encode(block))
    require(used, "The text for the shortlist is empty.")
    return used


def check_stored(precision: str) -> None:
    require(precision in STORED, f"precision must be one of {', '.join(STORED)}, not {precision}.")


def check_replaceable(folder: Path, overwrite: bool) -> None:
    """Replacing a folder deletes it, so it may hold nothing but a model of ours."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        old = read_description(folder)
        require(old, f"{folder} exists, and is not a model of ours. Choose another folder.")
        require(overwrite, f"{folder} exists. Add --overwrite to replace it.")
        foreign = {file.name for file in folder.iterdir()} - {NAME, *(old.files if old else ())}
        require(not foreign, f"{folder} also holds {', '.join(sorted(foreign))}. Move that, or choose another folder.")


def _is_encoder(name: str) -> bool:
    conversion_entry(name)  # refuses what is neither a folder nor a hub name
    snapshot = Path(name) if Path(name).is_dir() else hub.download(name, weights=False)
    return read_json(snapshot / "config.json").get("model_type") in BERT_TYPES


def _convert(name: str, folder: Path, precision: str, lang: str, text: Monolingual | None) -> None:
    from lowres_mt.export.pretrained import convert
    from lowres_mt.export.transformer import VOCABULARY, export_transformer, load_trained

    trained = read_description(Path(name))
    if trained and trained.kind != "translator":
        raise InputError(f"{name} is exported already. Give it to --model.")
    if not trained and _is_encoder(name):
        require(not text, "A sentence encoder writes no text, and takes no shortlist.")
        require_runtime("Exporting a sentence encoder")
        from lowres_mt.export import sentence_encoder

        sentence_encoder.convert(name, folder, precision)
    elif trained:
        require(not text, "A model from `train` has a small vocabulary already, and takes no shortlist.")
        langs = trained.reads[0], trained.writes[0]
        export_transformer(load_trained(Path(name)), Path(name) / VOCABULARY, folder, langs, precision, [])
    elif text:
        convert(name, folder, precision, text=(lang, lambda model: _pieces_used(model, text)))
    else:
        convert(name, folder, precision)


def export_model(
    model: PathLike,
    output: PathLike,
    *,
    precision: str = STORED[0],
    shortlist: tuple[str, PathLike] | None = None,
    encoding: str = "utf-8",
    overwrite: bool = False,
) -> Description:
    """Convert a hub model, a Transformers folder or a trained one; check it against the original; and save it.

    `shortlist` is a language and a file of text in it, to which the output vocabulary is trimmed.
    """
    name, folder = os.fspath(model), Path(output).resolve()
    check_stored(precision)
    require(not Path(name).resolve().is_relative_to(folder), f"{output} holds the model to export. Choose another.")
    require(
        not (Path(name) / "model.bin").exists() or any(Path(name).glob("*.safetensors")),
        f"{name} is a CTranslate2 model already. Give it to --model.",
    )
    text = Monolingual(shortlist[1], shortlist[0], encoding) if shortlist else None
    require_converter(name)
    with open_checkpoints(os.fspath(output)):
        check_replaceable(Path(output), overwrite)
        with replacing(folder) as staged:
            _convert(name, staged, precision, shortlist[0] if shortlist else "", text)
    description = read_description(folder)
    assert description is not None
    return description
