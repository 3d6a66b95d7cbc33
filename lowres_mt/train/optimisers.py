"""The optimisers of a run, as one thing that can be stepped, saved and restored."""

import math

import torch
from torch import Tensor, nn

from lowres_mt.train.muon import Muon
from lowres_mt.train.settings import Optimiser


def rate_at(settings: Optimiser, update: int, planned: int) -> float:
    """The learning rate for an update, counted from 0."""
    warmup = max(1, min(settings.warmup, int(settings.warmup_share * planned)))
    if update < warmup:
        return settings.learning_rate * (update + 1) / warmup
    if settings.decay == "linear":
        return settings.learning_rate * (planned - update) / (planned - warmup)
    return settings.learning_rate * (1 if settings.decay == "none" else math.sqrt(warmup / (update + 1)))


class RowAdagrad(torch.optim.Optimizer):
    """For a large table with sparse gradients: one accumulator a row, and no work for the rows that a batch lacks."""

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for table in group["params"]:
                rows, gradient = table.grad._indices()[0], table.grad._values()
                squares = self.state[table].setdefault("squares", table.new_zeros(len(table)))
                squares.index_add_(0, rows, torch.linalg.vector_norm(gradient, dim=1).square())
                table.index_add_(0, rows, gradient.mul_(-group["lr"] * (squares[rows, None] + 1e-6).rsqrt()))


class Optimisers:
    """AdamW; Muon for the linear layers and AdamW for the rest; or Adagrad for sparse tables."""

    def __init__(self, network: nn.Module, settings: Optimiser, dtype: torch.dtype) -> None:
        self._named = dict(network.named_parameters())
        self._clip, decay = settings.clip, settings.weight_decay or 0.0
        linear = [m.weight for m in network.modules() if isinstance(m, nn.Linear) and settings.name == "muon"]
        taken = set(map(id, linear))
        rest = [weight for weight in self._named.values() if id(weight) not in taken]
        groups = [
            {"params": [weight for weight in rest if weight.ndim > 1], "weight_decay": decay},
            {"params": [weight for weight in rest if weight.ndim <= 1], "weight_decay": 0.0},
        ]
        sparse = settings.name == "adagrad"
        self._all: list[torch.optim.Optimizer] = [
            RowAdagrad(rest, {}) if sparse else torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
        ]
        if linear:
            self._all.append(Muon(linear, decay, dtype))

    def step(self, rate: float) -> None:
        if self._clip:
            nn.utils.clip_grad_norm_(self._named.values(), self._clip, foreach=True)
        for optimiser in self._all:
            for group in optimiser.param_groups:
                group["lr"] = rate
            optimiser.step()
            optimiser.zero_grad()

    def tensors(self) -> dict[str, Tensor]:
        return {
            f"{index}/{name}/{key}": value
            for index, optimiser in enumerate(self._all)
            for name, weight in self._named.items()
            for key, value in optimiser.state.get(weight, {}).items()
        }

    def restore(self, tensors: dict[str, Tensor]) -> None:
        for optimiser in self._all:
            optimiser.state.clear()
        for path, value in tensors.items():
            index, name, key = path.split("/")
            weight = self._named[name]
            self._all[int(index)].state[weight][key] = value.to(weight.device, copy=True)
