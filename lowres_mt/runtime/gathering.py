"""Single calls from many threads or tasks, gathered into batches."""

import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from threading import Condition, Thread

from lowres_mt.errors import BusyError, require
from lowres_mt.runtime.pool import closed, forked

_LETTERS_A_CALL = 250  # a long text takes the room of several calls, so that few wait behind it
_LINGER, _LONGEST_LINGER = 0.2, 0.004  # as a share of the last batch's time, and in seconds


@dataclass(frozen=True)
class Serving:
    """For calls of one sentence each. Past `max_waiting`, a call raises `BusyError` at once."""

    max_batch: int = 64
    max_waiting: int = 4096

    def __post_init__(self) -> None:
        require(min(self.max_batch, self.max_waiting) > 0, "max_batch and max_waiting must be at least 1.")


def check_no_timeout(timeout: float | None) -> None:
    require(timeout is None, "A timeout is for one sentence, not a list.")


class Gatherer[Item, Result]:
    """Up to `lanes` batches run at once. Calls wait only while all are busy, and that is what gathers them."""

    def __init__(
        self,
        work: Callable[[list[Item]], Sequence[Result]],
        letters: Callable[[Item], int],
        lanes: int,
        serving: Serving,
        user: str,
    ) -> None:
        self._work, self._letters, self._lanes, self._serving, self._user = work, letters, lanes, serving, user
        self._waiting: dict[Future[Result], Item] = {}
        self._changed, self._owner, self._closed = Condition(), os.getpid(), False
        self._busy = self._running = 0  # lanes, and the calls in them

    def _admit(self, item: Item, may_run: bool) -> Future[Result] | None:
        """Queue the call, or with `may_run` give the caller a free lane and return None."""
        if os.getpid() != self._owner:  # first, as the lock may have been forked while it was held
            raise forked(self._user)
        with self._changed:
            if self._closed:
                raise closed(self._user)
            if may_run and not self._busy:
                self._busy += 1
                return None
            if len(self._waiting) >= self._serving.max_waiting:
                raise BusyError(f"{len(self._waiting):,} calls are waiting for this {self._user}. Try again later.")
            future: Future[Result] = Future()
            self._waiting[future] = item
            self._changed.notify_all()
            self._start_lane()
        return future

    def _start_lane(self) -> None:
        if self._waiting and self._busy < self._lanes:
            Thread(target=self._drain, name="lowres-mt-lane", daemon=False).start()
            self._busy += 1

    def _leave_lane(self) -> None:
        self._busy -= 1
        self._start_lane()
        self._changed.notify_all()

    def _take(self) -> dict[Future[Result], Item]:
        """An even share of all the calls, or one lane would get a crowd while another served one caller at a time."""
        most = min(self._serving.max_batch, -(-(len(self._waiting) + self._running) // self._lanes))
        batch, room = dict[Future[Result], Item](), _LETTERS_A_CALL * self._serving.max_batch
        while self._waiting and len(batch) < most:
            future = next(iter(self._waiting))
            room -= self._letters(self._waiting[future])
            if batch and room < 0:
                break
            item = self._waiting.pop(future)
            if future.set_running_or_notify_cancel():
                batch[future] = item
        return batch

    def _settle(self, batch: dict[Future[Result], Item]) -> None:
        try:
            results = list(zip(batch, self._work(list(batch.values())), strict=True))
        except BaseException as error:  # a panic in a Rust library is no Exception
            for future, item in batch.items():  # one call's fault must not fail the others
                self._settle({future: item}) if len(batch) > 1 else future.set_exception(error)
        else:
            for future, result in results:
                future.set_result(result)

    def _drain(self) -> None:
        served, patience = 0, 0.0
        while True:
            with self._changed:
                self._running -= served
                if served > 1:  # those callers are about to call again, and the first should not go alone
                    self._changed.wait_for(lambda: len(self._waiting) >= served or self._closed, patience)  # noqa: B023
                if not (batch := self._take()):
                    return self._leave_lane()
                served = len(batch)
                self._running += served
                self._start_lane()
            started = time.monotonic()
            self._settle(batch)
            patience = min(_LONGEST_LINGER, _LINGER * (time.monotonic() - started))

    def _withdraw(self, future: Future[Result]) -> None:
        if future.cancel():
            with self._changed:
                self._waiting.pop(future, None)

    def call(self, item: Item, timeout: float | None = None) -> Result:
        """A lone call with no timeout runs on the caller's own thread."""
        if future := self._admit(item, may_run=timeout is None):
            try:
                return future.result(timeout)
            finally:
                self._withdraw(future)
        try:
            return self._work([item])[0]
        finally:
            with self._changed:
                self._leave_lane()

    async def acall(self, item: Item, timeout: float | None = None) -> Result:
        import asyncio

        future = self._admit(item, may_run=False)
        assert future is not None
        try:
            async with asyncio.timeout(timeout):
                return await asyncio.wrap_future(future)
        finally:
            self._withdraw(future)

    def close(self) -> None:
        """Refuse new calls, and finish those that were taken."""
        if os.getpid() == self._owner:
            with self._changed:
                self._closed = True
                self._changed.notify_all()
                self._changed.wait_for(lambda: not self._busy)
