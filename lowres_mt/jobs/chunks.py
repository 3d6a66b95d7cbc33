"""Fixed chunks of input, and running a step over them in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import NamedTuple, TypeVar

from xxhash import xxh32_intdigest

from lowres_mt.corpus.records import Line

Item = TypeVar("Item")
Result = TypeVar("Result")


class Chunk(NamedTuple):
    number: int
    lines: list[Line]

    def seed(self, seed: int) -> int:
        return xxh32_intdigest(f"{seed} {self.number}".encode()) >> 1


def cut(lines: Iterable[Line], size: int) -> Iterator[Chunk]:
    """Chunks of about `size` bytes, so that one takes as long whether its lines are words or paragraphs."""
    number, members, room = 0, [], float(size)
    for line in lines:
        members.append(line)
        text = line.text
        cost = 20 + (len(text) if text.isascii() else len(text.encode(errors="replace")))
        room -= cost / 50 if line.skip else cost
        if room <= 0:
            yield Chunk(number, members)
            number, members, room = number + 1, [], size
    if members:
        yield Chunk(number, members)


def in_order(step: Callable[[Item], Result], items: Iterable[Item], at_once: int) -> Iterator[Result]:
    """`map`, with `at_once` items under way, so that one is read and written while another is decoded."""
    remaining = iter(items)
    head = list(islice(remaining, 2))
    if len(head) < 2:
        yield from map(step, head)
        return
    remaining = chain(iter(head), remaining)
    del head
    pool = ThreadPoolExecutor(at_once, "lowres-mt-chunk")
    running: deque[Future[Result]] = deque()
    try:
        for item in remaining:
            running.append(pool.submit(step, item))
            if len(running) == at_once:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
