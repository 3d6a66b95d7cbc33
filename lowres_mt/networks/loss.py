"""The output layer and its label-smoothed cross-entropy, fused."""

from typing import Any

import torch
from torch import Tensor


class _ProjectedCrossEntropy(torch.autograd.Function):
    """Works through the tokens in blocks and takes the gradient on the way.

    The (tokens, vocabulary) logits are the largest tensor of a step. In blocks they stay in the
    processor's cache and are never stored.
    """

    @staticmethod
    def forward(ctx: Any, states: Tensor, weight: Tensor, labels: Tensor, smoothing: float) -> Tensor:
        vocabulary = len(weight)
        low = weight.to(states.dtype)
        counted = labels >= 0
        labels = labels.clamp(min=0)[:, None]
        # The smoothing term is linear in the logits, so it needs only the mean output vector.
        mean = weight.mean(0)
        kept = states.float() * counted[:, None]
        loss = -smoothing * (kept @ mean).sum()
        state_gradient = torch.empty_like(states)
        weight_gradient = (-smoothing / vocabulary * kept.sum(0)).expand_as(weight).clone()
        block = 512 if states.device.type == "cpu" else 16384
        for start in range(0, len(states), block):
            rows = slice(start, start + block)
            logits = states[rows] @ low.T
            chances = logits.softmax(-1)
            gold = chances.gather(1, labels[rows]).float()
            gold_logit = logits.gather(1, labels[rows]).float()
            row_loss = smoothing * gold_logit - gold.clamp(min=1e-30).log()
            loss += (row_loss[:, 0] * counted[rows]).sum()
            error = chances.scatter_(1, labels[rows], (gold - (1 - smoothing)).to(states.dtype))
            state_gradient[rows] = error @ low
            weight_gradient += error.T @ kept[rows].to(states.dtype)
        ctx.save_for_backward((state_gradient - smoothing * mean) * counted[:, None], weight_gradient)
        ctx.dtype = states.dtype
        return loss

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor, Tensor, None, None]:
        state_gradient, weight_gradient = ctx.saved_tensors
        return (state_gradient * scale).to(ctx.dtype), weight_gradient * scale, None, None


def projected_cross_entropy(states: Tensor, weight: Tensor, labels: Tensor, smoothing: float) -> Tensor:
    """The summed loss of `states @ weight.T`: (tokens, width), (vocabulary, width), (tokens,).

    A negative label is padding.
    """
    with torch.autocast(states.device.type, enabled=False):
        loss: Tensor = _ProjectedCrossEntropy.apply(states, weight, labels, smoothing)  # type: ignore[no-untyped-call]
    return loss
