"""The records that flow from readers to writers."""

import os
from dataclasses import dataclass
from typing import NamedTuple

PathLike = str | os.PathLike[str]


class Line(NamedTuple):
    """A line of input, or a sentence of a document."""

    text: str
    number: int
    file: str | None = None
    document: str | None = None
    skip: str | None = None  # why it must not reach the model


@dataclass(slots=True)
class Pair:
    """A sentence pair, and where in the input it came from. `line` counts from 1."""

    source: str
    target: str
    score: float | None = None
    line: int | None = None
    file: str | None = None
    document: str | None = None


class Reject(NamedTuple):
    """A line that was left out or flagged, with what the model made of it."""

    line: Line
    reason: str
    translation: str = ""
