"""Skip-gram with negative sampling (Mikolov et al. 2013), with word2vec's usual settings."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from lowres_mt.train.miner.alignment import Sentences

_EPOCHS, _WINDOW, _NEGATIVES = 5, 5, 5
_RATE = 0.025
_COMMON_SHARE = 1e-4  # of the text; commoner words are thinned out
_SPAN = 16  # neighbouring words, which share their contexts' rows and their negatives
_SPANS = 32  # in a step


def _step(inputs: Tensor, outputs: Tensor, centres: Tensor, others: Tensor, liked: Tensor, rate: float) -> None:
    """`centres` is (spans, words), and `others` (spans, neighbours and negatives). `liked` marks the contexts."""
    noise = others.shape[1] - liked.shape[2]
    x, y = inputs[centres], outputs[others]
    chances = (x @ y.mT).sigmoid()
    wanted = torch.cat([liked, liked.new_zeros(*centres.shape, noise)], 2)
    weights = torch.cat([liked, (liked.sum(2, keepdim=True) * _NEGATIVES / noise).expand(-1, -1, noise)], 2)
    error = (wanted - chances) * weights * rate
    inputs.index_add_(0, centres.flatten(), (error @ y).flatten(0, 1))
    outputs.index_add_(0, others.flatten(), (error.mT @ x).flatten(0, 1))


def skip_gram(sentences: Sentences, words: Sequence[str], width: int, seed: int) -> Tensor:
    """A vector for each of `words`. Other words are passed over."""
    rows = {word: row for row, word in enumerate(words)}
    known = [[rows[word] for word in sentence if word in rows] for sentence in sentences]
    text = torch.from_numpy(np.fromiter((row for sentence in known for row in sentence), np.int64))
    owners = torch.repeat_interleave(torch.tensor(list(map(len, known))))
    counts = torch.bincount(text, minlength=len(words)).double()
    rarity = _COMMON_SHARE * len(text) / counts
    kept, noise = (rarity.sqrt() + rarity)[text], counts**0.75

    random = torch.Generator().manual_seed(seed)
    inputs = (2 * torch.rand(len(words), width, generator=random) - 1) / width
    outputs = torch.zeros_like(inputs)
    reach = torch.arange(-_WINDOW, _SPAN + _WINDOW)
    distances = (reach - torch.arange(_SPAN)[:, None]).abs()
    for epoch in range(_EPOCHS):
        chosen = torch.rand(len(text), generator=random) < kept
        own, numbers = (torch.nn.functional.pad(row[chosen], (_WINDOW, _SPAN + _WINDOW)) for row in (text, owners + 1))
        starts = _WINDOW + _SPAN * torch.randperm(-(-int(chosen.sum()) // _SPAN), generator=random)
        negatives = torch.multinomial(noise, _SPAN * max(1, len(starts)), True, generator=random).view(-1, _SPAN)
        for first in range(0, len(starts), _SPANS):
            places = starts[first : first + _SPANS, None] + reach
            near = numbers[places]
            centre = near[:, _WINDOW:-_WINDOW, None]
            windows = torch.randint(1, _WINDOW + 1, centre.shape, generator=random)
            liked = (centre == near[:, None]) & (centre > 0) & (distances > 0) & (distances <= windows)
            others = torch.cat([own[places], negatives[first : first + _SPANS]], 1)
            rate = _RATE * (1 - (epoch + first / len(starts)) / _EPOCHS)
            _step(inputs, outputs, own[places[:, _WINDOW:-_WINDOW]], others, liked.float(), rate)
    return inputs
