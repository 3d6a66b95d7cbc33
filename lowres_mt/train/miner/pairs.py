"""What the miners' tasks share: batches with retrieved negatives, and the contrastive loss."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from lowres_mt.mine.vectors import Indices
from lowres_mt.train.miner.settings import MinerSettings

_SKETCH = 96
_POOL = 8192
_LEAST_UPDATES = 40


def contrastive(queries: Tensor, keys: Tensor, scale: float, margin: float = 0.0) -> Tensor:
    """In-batch softmax with an additive margin (Yang et al. 2019). Row i is query i's key. Any more are false."""
    count = len(queries)
    logits = scale * ((queries @ keys.T).float() - margin * torch.eye(count, len(keys), device=keys.device))
    right = torch.arange(count, device=keys.device)
    return (F.cross_entropy(logits, right) + F.cross_entropy(logits[:, :count].T, right)) / 2


class Bank(nn.Module):
    """A rough copy of each pair's latest vector, to retrieve neighbours from. It is saved with the network."""

    projection: Tensor
    vectors: Tensor

    def __init__(self, pairs: int, width: int) -> None:
        super().__init__()
        self.register_buffer("projection", torch.randn(width, _SKETCH))
        self.register_buffer("vectors", F.normalize(torch.randn(pairs, _SKETCH)).half())

    def remember(self, rows: Indices, vectors: Tensor) -> None:
        self.vectors[rows] = F.normalize(vectors.detach() @ self.projection).half()

    def nearest(self, rows: Indices) -> Indices:
        pool = torch.randint(len(self.vectors), (min(_POOL, 4 * len(self.vectors)),), device=self.vectors.device)
        pool = pool[~torch.isin(pool, torch.from_numpy(rows).to(pool.device))]
        if not len(pool):
            return rows
        with torch.autocast(pool.device.type, enabled=False):
            cosines = self.vectors[rows].float() @ self.vectors[pool].float().T
        # NumPy's argmax is ten times as fast as torch's on a CPU.
        return np.asarray(pool.cpu().numpy()[cosines.cpu().numpy().argmax(axis=1)])


class Shuffled:
    """The numbers below `count`, in a new order each time round."""

    def __init__(self, count: int, seed: int) -> None:
        self._count, self._seed, self._epoch = count, seed, -1

    def take(self, start: int, size: int) -> Indices:
        """A last batch that would be short is left out of its epoch."""
        size = min(size, self._count)
        epoch, batch = divmod(start, self._count // size) if size else (0, 0)
        if epoch != self._epoch:
            self._epoch, self._order = epoch, np.random.default_rng([self._seed, epoch]).permutation(self._count)
        return self._order[batch * size : (batch + 1) * size]


class PairTask:
    """The part of a `Task` that does not depend on the network.

    With retrieval, half of a batch is the nearest neighbours of the other half. So in-batch negatives are as hard
    as what the search will find, and cost no encoding.
    """

    network: nn.Module
    final_share = 0.0

    def __init__(self, pairs: int, examples: int, width: int, settings: MinerSettings, seed: int) -> None:
        self.optimiser, self._sizes, self._examples = settings.sizes.optimiser, settings.sizes, examples
        self._order, self._update = Shuffled(pairs, seed), 0
        self._bank = Bank(pairs, width) if settings.uses("retrieval") and width and pairs > self._sizes.batch else None

    def _adopt(self, network: nn.Module) -> None:
        self.network = nn.ModuleDict({"encoder": network, **({"bank": self._bank} if self._bank else {})})

    def _next_pairs(self) -> Indices:
        self._update += 1
        rows = self._order.take(self._update - 1, self._sizes.batch // (2 if self._bank else 1))
        return np.union1d(rows, self._bank.nearest(rows)) if self._bank else rows

    def _remember(self, rows: Indices, sources: Tensor, targets: Tensor) -> None:
        if self._bank:
            self._bank.remember(rows, sources + targets)

    def usual_updates(self) -> int:
        return max(_LEAST_UPDATES, math.ceil(self._sizes.epochs * self._examples / self._sizes.batch))

    def plan(self, updates: int) -> None:
        """Nothing here depends on the run's length."""

    def position(self) -> Any:
        return self._update

    def seek(self, position: Any) -> None:
        self._update = position
