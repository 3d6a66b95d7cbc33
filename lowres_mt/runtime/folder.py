"""The file in which a model folder describes itself."""

from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from lowres_mt.corpus.manifest import read_versioned
from lowres_mt.errors import InputError
from lowres_mt.runtime.storage import write_json

NAME = "lowres-mt.json"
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
        files = sorted(file.name for file in folder.iterdir() if file.is_file() and file.name[0] != ".")
        listed = [name for name in files if name != NAME]
        write_json(folder / NAME, {"format": FORMAT, **asdict(self), "files": listed})


def read_description(folder: Path) -> Description | None:
    if not (folder / NAME).is_file():
        return None
    stored = read_versioned(folder / NAME, FORMAT)
    try:
        return Description(**{entry.name: stored[entry.name] for entry in fields(Description)})
    except KeyError as error:
        raise InputError(f"{folder / NAME} is damaged: it lacks {error}. Export the model again.") from None
