"""JSON Lines."""

import json
import re
from collections.abc import Iterator
from typing import Any

from lowres_mt.corpus.files import read_records
from lowres_mt.corpus.records import PathLike
from lowres_mt.errors import InputError

ENDINGS = (".jsonl", ".ndjson")

_encode = json.JSONEncoder(ensure_ascii=False).encode
# JSON allows these raw, but many readers end a line at them.
_SEPARATORS = re.compile("[\x85\u2028\u2029]")


def read_objects(path: PathLike, encoding: str) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in read_records(path, encoding):
        if line.strip():
            try:
                record = json.loads(line)
            except (ValueError, RecursionError) as error:
                raise InputError(f"{path}, line {number:,}: not one JSON object a line ({error}).") from None
            if not isinstance(record, dict):
                raise InputError(f"{path}, line {number:,}: not one JSON object a line.")
            yield number, record


def render(record: dict[str, Any]) -> str:
    return _SEPARATORS.sub(lambda found: f"\\u{ord(found[0]):04x}", _encode(record)) + "\n"
