"""Calls run by other processes: children here, or actors on Ray. A lost worker is replaced, and its call redone."""

import logging
import os
import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from threading import Lock, Thread
from typing import Any, NamedTuple, Protocol

from lowres_mt.errors import LowresError, ProcessLost, require_extra
from lowres_mt.jobs.spread import Spread
from lowres_mt.runtime.children import Child
from lowres_mt.runtime.compute import usable_cores
from lowres_mt.runtime.gpus import card_count
from lowres_mt.runtime.resource import Resource
from lowres_mt.version import __version__

log = logging.getLogger(__name__)

_TRIES = 4


class Worker(Protocol):
    def call(self, *arguments: Any) -> Any:
        """Of `Host.call`. Raises ProcessLost if the process has gone."""

    def close(self) -> None: ...


class Post(NamedTuple):
    """How to get one worker, and the fields of `Compute` that it is to have."""

    hire: Callable[[], Worker]
    placement: dict[str, Any]


class _Task(NamedTuple):
    future: Future[Any]
    arguments: tuple[Any, ...]
    losses: int = 0


class Crew:
    """Stands in for `work`, which is a method of `owner` or a partial of one. A free worker takes the next call."""

    def __init__(self, posts: list[Post], owner: Resource, work: Callable[..., Any]) -> None:
        self._posts, self._payload = posts, pickle.dumps((owner, work))
        self._tasks: SimpleQueue[_Task | None] = SimpleQueue()
        self._lock, self._workers, self._threads = Lock(), set[Worker](), list[Thread]()
        self._failure: Exception | None = None
        self.machines: list[dict[str, Any]] = []
        self.at_once = 2 * len(posts)  # so that one slow call does not idle the rest

    def _hire(self, post: Post) -> Worker:
        for left in reversed(range(_TRIES)):
            with self._lock:
                if self._failure:
                    raise self._failure
                self._workers.add(worker := post.hire())
            try:
                worker.call("start", __version__, str(Path.cwd()), post.placement, self._payload)
                break
            except LowresError as error:
                self._dismiss(worker)
                if not left or not isinstance(error, ProcessLost):
                    raise LowresError(f"A worker could not start. {error}") from None
        return worker

    def _dismiss(self, worker: Worker) -> None:
        with self._lock:
            self._workers.discard(worker)
        worker.close()

    def _put(self, task: _Task) -> None:
        with self._lock:
            task.future.set_exception(self._failure) if self._failure else self._tasks.put(task)

    def _serve(self, worker: Worker) -> bool:
        """Whether it was lost."""
        while task := self._tasks.get():
            try:
                result, machine = worker.call("run", *task.arguments)
            except ProcessLost as error:
                if task.losses + 1 == _TRIES:
                    task.future.set_exception(LowresError(f"{_TRIES} workers were lost on one chunk. {error}"))
                    return True
                if not self._failure:
                    log.warning("A worker was lost. Another will redo its chunk.")
                self._put(task._replace(losses=task.losses + 1))
                return True
            except Exception as error:
                task.future.set_exception(error)
            else:
                with self._lock:
                    self.machines += [machine] * (machine not in self.machines)
                task.future.set_result(result)
        return False

    def _staff(self, post: Post) -> None:
        try:
            while self._serve(worker := self._hire(post)):
                self._dismiss(worker)
        except Exception as error:
            self._fail(error)

    def _fail(self, error: Exception) -> None:
        with self._lock:
            if self._failure:
                return
            self._failure = error
            # The workers' threads take from this queue too, so a mark says where it ends.
            for _ in range(len(self._posts) + 1):
                self._tasks.put(None)
        while task := self._tasks.get():
            task.future.set_exception(error)

    def __call__(self, *arguments: Any) -> Any:
        with self._lock:
            for post in () if self._threads else self._posts:
                self._threads.append(Thread(target=self._staff, args=(post,), name="lowres-mt-crew", daemon=True))
                self._threads[-1].start()
        self._put(task := _Task(Future(), arguments))
        return task.future.result()

    def close(self) -> None:
        self._fail(LowresError("The job has ended."))
        for worker in list(self._workers):
            self._dismiss(worker)
        for thread in self._threads:  # a call to Ray after its shutdown would start a new cluster
            thread.join()


def _children(count: int, owner: Resource, cards: int) -> list[Post]:
    """They take the first `cards` GPUs in turn."""
    names = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(cards)))).split(",")
    threads = max(1, (owner.compute.threads or usable_cores()) // count)
    places = ({"CUDA_VISIBLE_DEVICES": names[number % cards]} if cards else {} for number in range(count))
    return [Post(partial(Child, "lowres_mt.jobs.host", place), {"threads": threads}) for place in places]


@contextmanager
def open_crew(spread: Spread, owner: Resource, work: Callable[..., Any], feeders: int = 1) -> Iterator[Crew | None]:
    """None if the work is for this process. `feeders` is the number of processes that would keep one GPU busy."""
    with ExitStack() as stack:
        if spread.ray:
            require_extra("ray", "--ray", "ray")
            from lowres_mt.jobs.cluster import connected

            posts = [Post(*post) for post in stack.enter_context(connected(spread.ray, owner.compute))]
        else:
            cards = card_count() if "cuda" in owner.machine.values() else 0
            if spread.processes in (None, 1) and cards > 1:
                log.info("This uses one of %d GPUs. --processes %d would use them all.", cards, cards * feeders)
                cards = 1
            count = spread.processes or feeders
            posts = _children(count, owner, cards) if count > 1 else []
        yield stack.enter_context(closing(Crew(posts, owner, work))) if posts else None
