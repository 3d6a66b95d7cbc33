"""The siamese network of Yu, Gao and Chen, after Grégoire and Langlais (2018)."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from lowres_mt.mine.siamese import POSITIONS
from lowres_mt.mine.tagging import TAGS


@dataclass(frozen=True)
class SiameseShape:
    """A size of 0 leaves that part out."""

    words: int
    width: int
    lstm: int
    feed_forward: int
    position: bool
    pos: bool

    @property
    def output(self) -> int:
        return 2 * self.lstm or self.width


class SiameseNetwork(nn.Module):
    """Sentence vectors have unit length, so that the search and the classifier can share them."""

    def __init__(self, shape: SiameseShape) -> None:
        super().__init__()
        self.shape = shape
        self.words = nn.Parameter(0.1 * torch.randn(shape.words, shape.width))
        self.positions = nn.Parameter(0.03 * torch.randn(POSITIONS, shape.width))
        self.tags = nn.Parameter(0.03 * torch.randn(len(TAGS), shape.width))
        # Two plain passes over a padded batch run oneDNN's kernel, which a packed batch does not.
        self.passes = nn.ModuleList(nn.LSTM(shape.width, shape.lstm) for _ in range(2 if shape.lstm else 0))
        hidden = max(1, shape.feed_forward)
        self.compare, self.decide = nn.Linear(2 * shape.output, hidden), nn.Linear(hidden, 1)

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        """(longest, sentences, 2) words and tags to (sentences, output)."""
        steps, columns = (
            torch.arange(len(ids), device=ids.device)[:, None],
            torch.arange(ids.shape[1], device=ids.device),
        )
        x = F.embedding(ids[..., 0], self.words)
        if self.shape.position:
            x = x + F.embedding(steps.clamp(max=POSITIONS - 1), self.positions)
        if self.shape.pos:
            x = x + F.embedding(ids[..., 1], self.tags)
        x = F.dropout(x, 0.2, self.training)
        if not self.passes:
            return F.normalize((x * (steps < lengths)[..., None]).sum(0))
        backwards = x[(lengths - 1 - steps).clamp(min=0), columns]
        finals = [lstm(words)[0][lengths - 1, columns] for lstm, words in zip(self.passes, (x, backwards), strict=True)]
        return F.normalize(torch.cat(finals, dim=1).float())

    def verdicts(self, sources: Tensor, targets: Tensor) -> Tensor:
        """The log-odds of each pair."""
        sources, targets = (math.sqrt(self.shape.output) * side for side in (sources, targets))
        features = torch.cat([sources * targets, (sources - targets).abs()], dim=-1)
        logits: Tensor = self.decide(self.compare(features).tanh())[..., 0].float()
        return logits
