"""Muon: momentum whose update to each weight matrix is made orthogonal (Jordan et al. 2024).

torch.optim.Muon always multiplies in bfloat16, which most CPUs only emulate, and takes one matrix
at a time. This one takes the precision of the run, and all matrices of a shape together.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.95


def orthogonalise(matrices: Tensor) -> Tensor:
    """Push every singular value towards 1 by Newton-Schulz steps. (count, rows, columns), rows <= columns"""
    x: Tensor = matrices / torch.linalg.vector_norm(matrices, dim=(1, 2), keepdim=True).clamp(min=1e-7)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor], weight_decay: float, dtype: torch.dtype) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})
        self.dtype = dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        by_shape = defaultdict(list)
        for weight in group["params"]:
            by_shape[weight.shape].append(weight)
        for (rows, columns), weights in by_shape.items():
            directions = weights[0].new_empty((len(weights), rows, columns), dtype=self.dtype)
            for weight, direction in zip(weights, directions, strict=True):
                if not self.state[weight]:
                    self.state[weight]["momentum"] = torch.zeros_like(weight)
                momentum = self.state[weight]["momentum"].lerp_(weight.grad, 1 - _MOMENTUM)
                direction.copy_(weight.grad.lerp_(momentum, _MOMENTUM))
            updates = orthogonalise(directions) if rows <= columns else orthogonalise(directions.mT).mT
            # At this size an update is about as large as Adam's, so the two share a learning rate.
            size = 0.2 * max(rows, columns) ** 0.5
            for weight, update in zip(weights, updates, strict=True):
                weight.mul_(1 - group["lr"] * group["weight_decay"]).sub_(update, alpha=group["lr"] * size)
