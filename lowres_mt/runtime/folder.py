"""The file in which a model folder describes itself."""

import json
from dataclasses import asdict, dataclass, field, fields
from importlib.resources import files
from pathlib import Path
from typing import Any

from lowres_mt.corpus.manifest import read_versioned
from lowres_mt.errors import InputError
from lowres_mt.runtime.storage import write_json

NAME = "lowres-mt.json"
TOKENIZER = "tokenizer.json"
METRICS = "metrics.jsonl"
FORMAT = 1


@dataclass(frozen=True)
class Description:
    kind: str
    family: str
    reads: list[str]  # language codes as the model spells them; empty where they are unknown
    writes: list[str]
    licence: str | None = None
    files: list[str] = field(default_factory=list)
    made: dict[str, Any] = field(default_factory=dict)

    def save(self, folder: Path) -> None:
        names = sorted(file.name for file in folder.iterdir() if file.is_file() and file.name[0] != ".")
        listed = [name for name in names if name != NAME]
        write_json(folder / NAME, {"format": FORMAT, **asdict(self), "files": listed})


def shipped(name: str) -> Path:
    """A file or folder of models/, which a wheel holds inside the package, and a checkout beside it."""
    package = Path(str(files("lowres_mt")))
    return (package if (package / "models").is_dir() else package.parent) / "models" / name


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes()) if path.is_file() else {}
    except ValueError as error:
        raise InputError(f"{path} is damaged ({error}). Copy or export the model again.") from None


def load_tokenizer(folder: Path) -> Any:
    from tokenizers import Tokenizer

    try:
        tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
    except Exception as error:  # it raises no narrower class
        raise InputError(f"{folder / TOKENIZER} could not be loaded: {error}.") from None
    tokenizer.encode_special_tokens = True  # "[SEP]" in a sentence is text
    return tokenizer


def read_description(folder: Path) -> Description | None:
    if not (folder / NAME).is_file():
        return None
    stored = read_versioned(folder / NAME, FORMAT)
    try:
        return Description(**{entry.name: stored[entry.name] for entry in fields(Description)})
    except KeyError as error:
        raise InputError(f"{folder / NAME} is damaged: it lacks {error}. Export the model again.") from None
