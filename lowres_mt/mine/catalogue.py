"""From what the user names, or does not name, to an encoder's folder."""

import logging
from contextlib import closing
from pathlib import Path

from lowres_mt.errors import require, require_extra
from lowres_mt.runtime import cache
from lowres_mt.runtime.children import Child
from lowres_mt.runtime.folder import read_description
from lowres_mt.runtime.sessions import saturates

log = logging.getLogger(__name__)

KIND = "encoder"
SETTINGS = "encoder.json"
BERT_TYPES = ("bert", "xlm-roberta", "roberta", "camembert")


def find_encoder(name: str, precision: str) -> Path:
    """A folder of ours as it is. Anything else is exported on first use, and kept."""
    if description := read_description(Path(name)):
        require(description.kind == KIND, f"{name} is a {description.kind}, not a sentence encoder.")
        return Path(name)

    def build(staged: Path) -> None:
        require_extra("convert", f"Converting {name}", "torch", "transformers", "onnx")
        log.info("Converting %s. This happens once.", name)
        with closing(Child("lowres_mt.export.sentence_encoder")) as child:
            child.call(name, staged, precision)

    # Machines that share a cache may not share an instruction set.
    entry = cache.conversion_entry(name, KIND, precision, "7 bits" if saturates() else "")
    if not entry.exists():
        cache.fill(entry, build)
    return entry
