"""Lines from files and pipes, plain or compressed."""

import codecs
import io
import lzma
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from xopen import xopen

from lowres_mt.corpus.limits import LINE_LIMIT, RECORD_LIMIT
from lowres_mt.corpus.records import PathLike
from lowres_mt.errors import InputError, require

_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")


def ending(path: PathLike) -> str:
    """The ending that names the format: `.tsv` for `a.TSV.gz`."""
    name = Path(Path(path).name.lower())
    return (name.with_suffix("") if name.suffix in _COMPRESSED else name).suffix


def is_stream(path: PathLike) -> bool:
    """Whether this is standard input or output, a named pipe or a device."""
    file = Path(path)
    return os.fspath(path) == "-" or (file.exists() and not file.is_file() and not file.is_dir())


def display_name(path: PathLike) -> str:
    return "standard input" if os.fspath(path) == "-" else os.fspath(path)


def check_exists(path: PathLike) -> None:
    require(is_stream(path) or Path(path).exists(), f"{path} does not exist.")


@contextmanager
def open_bytes(path: PathLike) -> Iterator[BinaryIO]:
    check_exists(path)
    source = os.fdopen(os.dup(sys.stdin.fileno()), "rb") if os.fspath(path) == "-" else path
    try:
        with xopen(source, "rb", threads=0) as file:
            yield file
    except Exception as error:
        # Each decompressor has an error class of its own.
        damage = isinstance(error, OSError | EOFError | lzma.LZMAError | zlib.error)
        if not (damage or type(error).__module__.startswith(("isal", "zlib_ng", "backports", "compression"))):
            raise
        raise InputError(f"{display_name(path)} cannot be read: {error}.") from error


def read_lines(path: PathLike, encoding: str = "utf-8", limit: int = LINE_LIMIT) -> Iterator[str]:
    """Lines without their LF or CRLF. Of a line over `limit`, only `limit + 1` characters are kept."""
    try:
        codecs.lookup(encoding)
    except LookupError:
        raise InputError(f"{encoding!r} is not an encoding. Try utf-8, utf-16 or cp1252.") from None
    advice = "Name its encoding with --encoding: utf-16 and cp1252 are usual on Windows."
    number = 0
    with open_bytes(path) as raw:
        file = io.TextIOWrapper(raw, encoding, newline="\n")
        try:
            while line := file.readline(limit + 4):
                rest = line
                while rest and rest[-1] != "\n":
                    rest = file.readline(1 << 20)
                if number == 0 and "\0" in line[:4]:
                    raise InputError(f"{display_name(path)} is not {encoding} text. {advice}")
                if number == 0 and line[-1] != "\n" and line.count("\r") > 1:
                    raise InputError(f"{display_name(path)} ends its lines with CR alone. Save it with LF or CRLF.")
                if line == "\ufeff":
                    return
                number += 1
                yield line.removesuffix("\n").removesuffix("\r").removeprefix("\ufeff")[: limit + 1]
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                number += error.object[: error.start].count(b"\n")
            raise InputError(f"{display_name(path)}, line {number + 1:,}: not {encoding}. {advice}") from None


def read_records(path: PathLike, encoding: str) -> Iterator[tuple[int, str]]:
    """Numbered lines that must be read whole."""
    for number, line in enumerate(read_lines(path, encoding, RECORD_LIMIT), 1):
        if len(line) > RECORD_LIMIT:
            raise InputError(f"{path}, line {number:,}: over {RECORD_LIMIT:,} characters. Split it.")
        yield number, line
