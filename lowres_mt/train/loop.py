"""The training loop, for any kind of model: warm-up, validation, early stopping, averaging and exact resume."""

import json
import math
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Protocol

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save
from torch import Tensor, nn
from xxhash import xxh64_intdigest

from lowres_mt.errors import LowresError
from lowres_mt.jobs.job import Progress
from lowres_mt.runtime.folder import METRICS
from lowres_mt.runtime.storage import replacing
from lowres_mt.train.hardware import Hardware
from lowres_mt.train.optimisers import Optimisers, rate_at
from lowres_mt.train.settings import Optimiser, Schedule

_SAVE_EVERY = 45.0  # seconds
_VALIDATIONS = 25
_WIND_DOWN = 0.1  # of the updates so far


class Task(Protocol):
    """What a kind of model feeds the loop."""

    network: nn.Module
    optimiser: Optimiser
    final_share: float  # of the updates, for which `loss` is told that the last stage has come

    def usual_updates(self) -> int:
        """How long to train when the user sets no limit."""

    def plan(self, updates: int) -> None:
        """Hear how long the run will be."""

    def loss(self, forward: Callable[..., Tensor], final: bool) -> Tensor:
        """The mean loss on this process's share of the next batch."""

    def validate(self) -> float:
        """Lower is better."""

    def position(self) -> Any:
        """Where the data stands, as JSON."""

    def seek(self, position: Any) -> None: ...


@dataclass
class State:
    planned: int  # the updates that the learning rate is laid out for
    end: int  # sooner than planned, once validation has stalled
    final_from: int
    position: Any
    update: int = 0
    stalled_at: int | None = None
    seconds: float = 0.0
    loss_sum: float = 0.0  # since the last validation
    metrics: list[dict[str, Any]] = field(default_factory=list)

    def best(self, count: int) -> list[int]:
        return [entry["update"] for entry in sorted(self.metrics, key=lambda entry: entry["valid_loss"])[:count]]


class Loop:
    def __init__(self, task: Task, schedule: Schedule, hardware: Hardware, folder: Path) -> None:
        self._task, self._schedule, self._hardware, self._folder = task, schedule, hardware, folder
        self._network = task.network.to(hardware.device)
        self._forward: nn.Module = self._network
        if hardware.processes > 1:
            self._forward = nn.parallel.DistributedDataParallel(self._network)
        self._optimisers = Optimisers(self._network, task.optimiser, hardware.dtype)
        self._checkpoint = folder / "checkpoint.safetensors"

    def _step(self, update: int, rate: float, final: bool) -> Tensor:
        # A seed for each update leaves no random state to save.
        torch.manual_seed(xxh64_intdigest(f"{self._schedule.seed} {update} {self._hardware.rank}".encode()))
        self._network.train()
        with self._hardware.autocast():
            loss = self._task.loss(self._forward, final)
        loss.backward()
        self._optimisers.step(rate)
        return loss.detach()

    @torch.no_grad()
    def _validate(self) -> float:
        self._network.eval()
        with self._hardware.autocast():
            return self._hardware.agree(self._task.validate())

    def _updates_in(self, seconds: float) -> int:
        """Time some throwaway updates and a validation, and see how many fit in what is then left."""
        started, position = time.monotonic(), self._task.position()
        weights = {name: value.clone() for name, value in self._network.state_dict().items()}
        self._task.plan(self._task.usual_updates())
        ends = [started]
        while self._hardware.agree(len(ends) < 4 or ends[-1] - started < min(12.0, seconds / 25)):
            float(self._step(len(ends), 0.0, final=False))
            ends.append(time.monotonic())
        timed = ends[len(ends) // 2 - 1 :][1:]  # the first updates compile kernels
        each = (timed[-1] - timed[0]) / (len(timed) - 1)
        self._validate()
        validation = time.monotonic() - ends[-1]
        self._network.load_state_dict(weights)
        self._optimisers.restore({})
        self._task.seek(position)
        left = 0.98 * (seconds - (time.monotonic() - started))
        spacing = self._spacing(int(left / each))
        return self._hardware.agree(max(1, int((left - 2 * validation) / (each + validation / spacing))))

    def _spacing(self, planned: int) -> int:
        return self._schedule.validate_every or min(2000, max(50, planned // _VALIDATIONS))

    def _begin(self, seconds_spent: float) -> State:
        schedule = self._schedule
        limits = [schedule.max_updates] if schedule.max_updates else []
        if schedule.max_minutes:
            limits.append(self._updates_in(60 * schedule.max_minutes - seconds_spent))
        planned = min(limits, default=self._task.usual_updates())
        state = State(planned, planned, round(planned * (1 - self._task.final_share)), self._task.position())
        self._save(state)
        return state

    def _write(self, path: Path, content: Callable[[], bytes]) -> None:
        if self._hardware.leads:
            with replacing(path) as staged:
                staged.write_bytes(content())

    def _kept(self, update: int) -> Path:
        return self._folder / f"update-{update}.safetensors"

    def _save(self, state: State) -> None:
        state.position = self._task.position()
        tensors = {**self._network.state_dict(), **self._optimisers.tensors()}
        self._write(self._checkpoint, lambda: save(tensors, {"state": json.dumps(asdict(state))}))
        self._write(self._folder / METRICS, "".join(json.dumps(m) + "\n" for m in state.metrics).encode)
        if self._hardware.leads:
            for file in set(self._folder.glob("update-*")) - set(map(self._kept, state.best(self._schedule.average))):
                file.unlink()

    def _restore(self) -> State:
        with safe_open(self._checkpoint, "pt") as file:
            state = State(**json.loads(file.metadata()["state"]))
        tensors = load_file(self._checkpoint)
        self._network.load_state_dict({name: value for name, value in tensors.items() if "/" not in name})
        self._optimisers.restore({name: value for name, value in tensors.items() if "/" in name})
        self._task.seek(state.position)
        return state

    def _rate(self, state: State) -> float:
        if state.stalled_at is None:
            return rate_at(self._task.optimiser, state.update, state.planned)
        left = (state.end - state.update) / (state.end - state.stalled_at)
        return rate_at(self._task.optimiser, state.stalled_at, state.planned) * left

    def _review(self, state: State, rate: float) -> None:
        """Validate, keep the weights if they are among the best, and wind down if nothing improves."""
        loss = self._validate()
        if not math.isfinite(loss):
            raise LowresError(f"Training diverged by update {state.update:,}. Lower --learning-rate, with --overwrite.")
        since = state.update - (state.metrics[-1]["update"] if state.metrics else 0)
        state.metrics.append(
            {
                "update": state.update,
                "seconds": round(state.seconds, 1),
                "learning_rate": rate,
                "train_loss": round(state.loss_sum / since, 5),
                "valid_loss": round(loss, 5),
            }
        )
        state.loss_sum = 0.0
        if state.update in state.best(self._schedule.average):
            self._write(self._kept(state.update), lambda: save(self._network.state_dict()))
        waited = sum(entry["update"] > state.best(1)[0] for entry in state.metrics)
        if state.stalled_at is None and 0 < self._schedule.patience <= waited and state.update < state.end:
            # Not at once: letting the rate fall to zero is worth more than any other updates.
            state.stalled_at = state.update
            state.end = min(state.end, state.update + math.ceil(_WIND_DOWN * state.update))
            state.final_from = min(state.final_from, state.update)

    def _choose(self, state: State) -> tuple[float, list[int]]:
        """Leave the network with the average of its best checkpoints, or the best alone if that validates better."""
        self._hardware.agree(None)
        best = state.best(self._schedule.average)
        trials = []
        for updates in [best, best[:1]][: len(best)]:
            total = load_file(self._kept(updates[0]))
            for update in updates[1:]:
                total = {name: value + total[name] for name, value in load_file(self._kept(update)).items()}
            weights = {name: value / len(updates) for name, value in total.items()}
            self._network.load_state_dict(weights)
            trials.append((self._validate(), sorted(updates), weights))
        loss, updates, weights = min(trials, key=lambda trial: trial[0])
        self._network.load_state_dict(weights)
        return loss, updates

    def run(self, seconds_spent: float = 0.0, progress: Progress | None = None) -> tuple[State, float, list[int]]:
        """Train, or go on training. Returns the state, the validation loss, and the updates that were averaged.

        `seconds_spent` is the part of `max_minutes` that goes to other things.
        """
        state = self._restore() if self._hardware.agree(self._checkpoint.exists()) else self._begin(seconds_spent)
        self._task.plan(state.planned)
        resumed, saved = state.update, time.monotonic()
        origin = saved - state.seconds
        while state.update < state.end:
            if progress and self._hardware.leads:
                note = f", validation loss {state.metrics[-1]['valid_loss']:.3f}" if state.metrics else ""
                progress(state.update, state.end, resumed, note)
            rate = self._rate(state)
            state.loss_sum += float(self._step(state.update, rate, state.update >= state.final_from))
            state.update += 1
            state.seconds = time.monotonic() - origin
            if state.update % self._spacing(state.planned) == 0 or state.update == state.end:
                self._review(state, rate)
            elif time.monotonic() - saved < _SAVE_EVERY:
                continue
            self._save(state)
            saved = time.monotonic()
        return state, *self._choose(state)
