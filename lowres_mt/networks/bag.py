"""A bag of n-grams."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class BagNetwork(nn.Module):
    def __init__(self, table: Tensor, dropout: float) -> None:
        super().__init__()
        self.table, self._dropout = nn.Parameter(table), dropout

    def forward(self, rows: Tensor, offsets: Tensor) -> Tensor:
        """Rows of the table, and where each sentence's begin and the last one's end, to unit vectors."""
        if self.training:
            kept = torch.rand(len(rows), device=rows.device) >= self._dropout
            rows, offsets = rows[kept], F.pad(kept.cumsum(0), (1, 0))[offsets]
        # Each row once, so that the table's sparse gradient needs no merging.
        used, places = rows.unique(return_inverse=True)
        vectors = F.embedding(used, self.table, sparse=True)
        return F.normalize(F.embedding_bag(places, vectors, offsets, mode="sum", include_last_offset=True))
