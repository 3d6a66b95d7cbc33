"""The sizes of a Transformer. Kept apart from the modules, so that reading them needs no torch."""

from dataclasses import dataclass

POSITIONS = 1024


@dataclass(frozen=True)
class Shape:
    encoder_layers: int
    decoder_layers: int
    width: int
    feed_forward: int
    heads: int
    pre_norm: bool = True
