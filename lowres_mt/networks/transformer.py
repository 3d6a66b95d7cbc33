"""An encoder-decoder Transformer with one embedding table for source, target and output."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from lowres_mt.networks.dropout import dropout
from lowres_mt.networks.loss import projected_cross_entropy
from lowres_mt.networks.shape import POSITIONS, Shape


class Rows(NamedTuple):
    """Sentences packed side by side, so that little is padding. Each tensor is (rows, columns)."""

    tokens: Tensor
    positions: Tensor  # within the token's own sentence
    sentences: Tensor  # which sentence of its row the token is in; 0 for padding

    def to(self, device: torch.device) -> Rows:
        return Rows(*(tensor.to(device, non_blocking=True) for tensor in self))


def _mask(queries: Rows, keys: Rows, dtype: torch.dtype, causal: bool = False) -> Tensor:
    """What to add to attention scores so that a token sees only its own sentence. (rows, 1, q, k)"""
    visible = queries.sentences[:, :, None] == keys.sentences[:, None, :]
    if causal:
        visible = visible.tril()
    # Finite, because padding on one side may have no padding on the other to look at.
    return (~visible[:, None]).to(dtype) * -1e9


class Attention(nn.Module):
    """Self-attention, or attention to `memory`. Projections are fused as CTranslate2 fuses them."""

    def __init__(self, shape: Shape, cross: bool) -> None:
        super().__init__()
        self.heads = shape.heads
        self.inputs = nn.ModuleList(
            nn.Linear(shape.width, parts * shape.width) for parts in ((1, 2) if cross else (3,))
        )
        self.output = nn.Linear(shape.width, shape.width)

    def forward(self, x: Tensor, mask: Tensor, memory: Tensor | None = None) -> Tensor:
        rows, columns, width = x.shape
        query, key, value = (
            part.transpose(1, 2).contiguous()
            for linear, states in zip(self.inputs, (x, memory), strict=False)
            for part in linear(states).unflatten(-1, (-1, self.heads, width // self.heads)).unbind(2)
        )
        if x.device.type == "cpu":  # where the fused kernel's backward pass is five times slower
            scores = torch.add(mask, query @ key.mT, alpha=query.shape[-1] ** -0.5)
            mixed = scores.softmax(-1) @ value
        else:
            mixed = nn.functional.scaled_dot_product_attention(query, key, value, mask)
        result: Tensor = self.output(mixed.transpose(1, 2).reshape(rows, columns, width))
        return result


class Residual(nn.Module):
    def __init__(self, inner: nn.Module, shape: Shape) -> None:
        super().__init__()
        self.inner, self.norm = inner, nn.LayerNorm(shape.width)
        self.pre_norm, self.rate = shape.pre_norm, 0.0

    def forward(self, x: Tensor, *context: Tensor) -> Tensor:
        change = self.inner(self.norm(x) if self.pre_norm else x, *context)
        x = dropout(change, self.rate if self.training else 0, residual=x)
        return x if self.pre_norm else self.norm(x)


class Layer(nn.Module):
    def __init__(self, shape: Shape, cross: bool) -> None:
        super().__init__()
        self.self_attention = Residual(Attention(shape, cross=False), shape)
        self.cross_attention = Residual(Attention(shape, cross=True), shape) if cross else None
        widen, narrow = nn.Linear(shape.width, shape.feed_forward), nn.Linear(shape.feed_forward, shape.width)
        self.feed_forward = Residual(nn.Sequential(widen, nn.ReLU(inplace=True), narrow), shape)

    def forward(self, x: Tensor, mask: Tensor, *memory: Tensor) -> Tensor:
        x = self.self_attention(x, mask)
        if self.cross_attention:
            x = self.cross_attention(x, *memory)
        result: Tensor = self.feed_forward(x)
        return result


class Stack(nn.Module):
    def __init__(self, shape: Shape, depth: int, cross: bool) -> None:
        super().__init__()
        self.layers = nn.ModuleList(Layer(shape, cross) for _ in range(depth))
        self.norm = nn.LayerNorm(shape.width) if shape.pre_norm else nn.Identity()

    def forward(self, x: Tensor, *context: Tensor) -> Tensor:
        for layer in self.layers:
            x = layer(x, *context)
        result: Tensor = self.norm(x)
        return result


class Transformer(nn.Module):
    positions: Tensor

    def __init__(self, shape: Shape, vocabulary: int) -> None:
        super().__init__()
        self.shape, self.rate = shape, 0.0
        self.embedding = nn.Embedding(vocabulary, shape.width)
        self.encoder = Stack(shape, shape.encoder_layers, cross=False)
        self.decoder = Stack(shape, shape.decoder_layers, cross=True)
        angles = torch.arange(POSITIONS)[:, None] * 1e-4 ** (torch.arange(0, shape.width, 2) / shape.width)
        self.register_buffer("positions", torch.cat([angles.sin(), angles.cos()], 1), persistent=False)
        nn.init.normal_(self.embedding.weight, std=shape.width**-0.5)
        for module in self.modules():
            if isinstance(module, nn.Linear):
                nn.init.xavier_uniform_(module.weight)
                nn.init.zeros_(module.bias)

    def set_dropout(self, rate: float) -> None:
        for module in self.modules():
            if isinstance(module, Residual | Transformer):
                module.rate = rate

    def _embed(self, rows: Rows, mixtures: Tensor | None = None) -> Tensor:
        table = self.embedding.weight
        table = table if mixtures is None else torch.cat([table, mixtures @ table])
        x = nn.functional.embedding(rows.tokens, table) * math.sqrt(self.shape.width) + self.positions[rows.positions]
        if torch.is_autocast_enabled(x.device.type):
            x = x.to(torch.get_autocast_dtype(x.device.type))
        return dropout(x, self.rate if self.training else 0)

    def encode(self, source: Rows, mixtures: Tensor | None = None) -> Tensor:
        """Ids past the vocabulary stand for the rows of `mixtures`, which is (soft words, vocabulary)."""
        x = self._embed(source, mixtures)
        memory: Tensor = self.encoder(x, _mask(source, source, x.dtype))
        return memory

    def decode(self, target: Rows, source: Rows, memory: Tensor) -> Tensor:
        """The state after each target token. (rows, columns, width)"""
        x = self._embed(target)
        masks = _mask(target, target, x.dtype, causal=True), _mask(target, source, x.dtype)
        states: Tensor = self.decoder(x, *masks, memory)
        return states.to(x.dtype)

    def forward(
        self, source: Rows, target: Rows, labels: Tensor, smoothing: float = 0.0, mixtures: Tensor | None = None
    ) -> Tensor:
        """The summed loss. `labels` is `target.tokens` moved one to the left, and -1 at padding."""
        states = self.decode(target, source, self.encode(source, mixtures))
        return projected_cross_entropy(states.flatten(0, 1), self.embedding.weight, labels.flatten(), smoothing)


class Causal(Transformer):
    """A language model: the encoder's layers read the target from left to right, and the source is ignored."""

    def encode(self, source: Rows, mixtures: Tensor | None = None) -> Tensor:
        return source.tokens

    def decode(self, target: Rows, source: Rows, memory: Tensor) -> Tensor:
        x = self._embed(target)
        states: Tensor = self.encoder(x, _mask(target, target, x.dtype, causal=True))
        return states.to(x.dtype)
