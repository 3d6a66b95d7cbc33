"""The sizes of a CTranslate2 model, read from the headers in its model.bin."""

import math
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from lowres_mt.errors import InputError, require


@dataclass(frozen=True)
class Sizes:
    positions: int | None  # None where there is no table to outgrow
    work: int  # weights that a token passes through, in and out
    decoder_layers: int
    width: int
    vocabulary: int


def _number(file: BinaryIO, code: str) -> Any:
    return struct.unpack(code, file.read(struct.calcsize(code)))[0]


def _string(file: BinaryIO) -> str:
    return file.read(_number(file, "<H"))[:-1].decode()


def _shapes(path: Path) -> dict[str, list[int]]:
    with path.open("rb") as file:
        require(_number(file, "<I") >= 4, f"{path} is from a very old CTranslate2. Convert the model again.")
        kind = _string(file)
        require("Transformer" in kind and "coder" not in kind, f"{path} is a {kind}, not a translation model.")
        _number(file, "<I")
        shapes = {}
        for _ in range(_number(file, "<I")):
            name = _string(file)
            shapes[name] = [_number(file, "<I") for _ in range(_number(file, "<B"))]
            _number(file, "<B")
            file.seek(_number(file, "<I"), 1)
        for _ in range(_number(file, "<I")):
            alias, name = _string(file), _string(file)
            shapes[alias] = shapes[name]
    return shapes


def read_sizes(path: Path) -> Sizes:
    try:
        shapes = _shapes(path)
        vocabulary, width = shapes["decoder/projection/weight"]
    except struct.error, UnicodeDecodeError, KeyError:
        raise InputError(f"{path} is damaged or cut short. Copy or export the model again.") from None
    return Sizes(
        min((shape[0] for name, shape in shapes.items() if name.endswith("/encodings")), default=None),
        sum(math.prod(s) for name, s in shapes.items() if name.endswith("/weight") and "embeddings" not in name),
        len({name.split("/")[1] for name in shapes if name.startswith("decoder/layer_") and name[14].isdigit()}),
        width,
        vocabulary,
    )
