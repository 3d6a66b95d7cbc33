"""Dropout that does not spend a quarter of a CPU training step on random numbers."""

from functools import lru_cache

import torch
from torch import Tensor

_POOL = 1 << 22


@lru_cache(maxsize=8)
def _masks(rate: float, dtype: torch.dtype, size: int) -> Tensor:
    draws = torch.rand(size, generator=torch.Generator().manual_seed(0))
    return ((draws >= rate) / (1 - rate)).to(dtype)


def dropout(x: Tensor, rate: float, residual: Tensor | None = None) -> Tensor:
    """Return `residual + dropout(x)`. On a CPU the mask is a random window on a pool drawn once."""
    if rate and x.device.type == "cpu":
        size = max(_POOL, 1 << (2 * x.numel()).bit_length())
        start = int(torch.randint(size - x.numel(), ()))
        mask = _masks(rate, x.dtype, size)[start : start + x.numel()].view(x.shape)
        return x * mask if residual is None else torch.addcmul(residual, x, mask)
    x = torch.nn.functional.dropout(x, rate)
    return x if residual is None else residual + x
