"""Regular expressions with Unicode properties, for code that runs in several threads."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import regex  # noqa: TID251

Match = regex.Match[str]
SETS = regex.VERSION1  # allows [[a-z]--[aeiou]]


class Pattern:
    """A pattern of the `regex` package that keeps the GIL.

    By default it lets go for every match. On text as short as a sentence, threads then spend as long handing the GIL
    over as they do working.
    """

    def __init__(self, source: str, flags: int = 0, **lists: Any) -> None:
        compiled = regex.compile(source, flags, **lists)

        def keeping(method: Callable[..., Any]) -> Callable[..., Any]:
            return partial(method, concurrent=False)

        self.search: Callable[..., Match | None] = keeping(compiled.search)
        self.match: Callable[..., Match | None] = keeping(compiled.match)
        self.fullmatch: Callable[..., Match | None] = keeping(compiled.fullmatch)
        self.finditer: Callable[..., Iterator[Match]] = keeping(compiled.finditer)
        self.findall: Callable[..., list[str]] = keeping(compiled.findall)
        self.sub: Callable[..., str] = keeping(compiled.sub)
        self.subn: Callable[..., tuple[str, int]] = keeping(compiled.subn)
