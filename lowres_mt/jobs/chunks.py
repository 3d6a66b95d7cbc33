"""Fixed chunks of input, and running a step over them in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from itertools import islice
from typing import NamedTuple

from xxhash import xxh32_intdigest

from lowres_mt.corpus.records import Line, Pair
from lowres_mt.runtime.memory import release_freed_memory

Advance = Callable[[float], None]
"""Told the share of a chunk that has just been done."""


class Chunk(NamedTuple):
    number: int
    lines: list[Line]

    def seed(self, seed: int) -> int:
        return xxh32_intdigest(f"{seed} {self.number}".encode()) >> 1


def numbered(texts: Iterable[str]) -> Iterator[Line]:
    """Lines from strings, which may come straight from a file with their line ends."""
    if isinstance(texts, str):
        raise TypeError("Expected a list or other iterable of lines, not one string.")
    for number, text in enumerate(texts, 1):
        if not isinstance(text, str):
            raise TypeError(f"Line {number} is a {type(text).__name__}, not a string.")
        yield Line((text[:-1].removesuffix("\r") if text[-1:] == "\n" else text).removeprefix("\ufeff"), number)


def letters(line: Line) -> int:
    return len(line.text) + len(line.other)


def single(text: str) -> Line:
    """A call's one sentence."""
    if not isinstance(text, str):
        raise TypeError(f"Expected one string, not a {type(text).__name__}.")
    return next(numbered([text]))


def numbered_pairs(pairs: Iterable[tuple[str, str] | Pair], column: int = 0) -> Iterator[Line]:
    """Each line's text is the side in `column`."""
    for number, pair in enumerate(pairs, 1):
        sides = (pair.source, pair.target) if isinstance(pair, Pair) else pair
        if isinstance(sides, str) or len(sides) != 2 or not all(isinstance(side, str) for side in sides):
            raise TypeError(f"Pair {number} is not two strings.")
        yield Line(sides[column], number, other=sides[1 - column])


def cut(lines: Iterable[Line], size: int) -> Iterator[Chunk]:
    """Chunks of about `size` bytes, so that one takes as long whether its lines are words or paragraphs."""
    number, members, room = 0, [], float(size)
    for line in lines:
        members.append(line)
        text = line.text + line.other
        cost = 20 + (len(text) if text.isascii() else len(text.encode(errors="replace")))
        room -= cost / 50 if line.skip else cost
        if room <= 0:
            yield Chunk(number, members)
            number, members, room = number + 1, [], size
    if members:
        yield Chunk(number, members)


def unheeded(share: float) -> None:
    pass


def in_order[Result](
    step: Callable[[Chunk, Advance], Result],
    chunks: Iterable[Chunk],
    at_once: int,
    on_lines: Callable[[float], None] = unheeded,
) -> Iterator[Result]:
    """Each chunk's result, with `at_once` under way, so that one is read and written while another is decoded.

    Once this iterator is closed or fails, the steps that are still running end at their next `advance`.
    """
    abandoned = False

    def run(chunk: Chunk) -> Result:
        def advance(share: float) -> None:
            if abandoned:
                raise CancelledError
            on_lines(share * len(chunk.lines))

        return step(chunk, advance)

    remaining = iter(chunks)
    head = deque(islice(remaining, 2))
    if len(head) < 2:  # no thread for a small call
        yield from map(run, head)
        return
    pool = ThreadPoolExecutor(at_once, "lowres-mt-chunk")
    running: deque[Future[Result]] = deque()
    try:
        while chunk := head.popleft() if head else next(remaining, None):
            release_freed_memory()
            running.append(pool.submit(run, chunk))
            if len(running) == at_once:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        abandoned = True
        pool.shutdown(wait=False, cancel_futures=True)
