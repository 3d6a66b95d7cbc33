"""Pack sentence pairs into rows, so that a batch is a random draw and yet has little padding."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from lowres_mt.networks.transformer import Rows

START, END = 1, 2
_COLUMNS = 48

Example = tuple[Sequence[int], Sequence[int]]
"""Source and target ids, without start or end tokens."""


class Batch(NamedTuple):
    source: Rows
    target: Rows
    labels: Tensor


def _rows(sentences: Sequence[Sequence[Sequence[int]]], columns: int) -> Rows:
    tokens, positions, numbers = np.zeros((3, len(sentences), columns), dtype=np.int64)
    for row, members in enumerate(sentences):
        at = 0
        for number, ids in enumerate(members, 1):
            span = row, slice(at, at + len(ids))
            tokens[span], positions[span], numbers[span] = ids, range(len(ids)), number
            at += len(ids)
    return Rows(*map(torch.from_numpy, (tokens, positions, numbers)))


def pack(examples: Sequence[Example]) -> Batch:
    """First fit, longest first. A pair sits in the same row on both sides."""
    lengths = np.array([(len(source) + 1, len(target) + 1) for source, target in examples])
    share = lengths.sum(0) / lengths.sum(0).max()
    # Few distinct shapes mean few kernels for the matrix library to compile.
    columns = (np.ceil(np.maximum(_COLUMNS * share, lengths.max(0)) / 4) * 4).astype(int).tolist()
    rows: list[list[Example]] = []
    room: list[list[int]] = []
    for index in np.argsort(-lengths.sum(1), kind="stable"):
        source, target = lengths[index].tolist()
        row = next((i for i, free in enumerate(room) if free[0] >= source and free[1] >= target), len(rows))
        if row == len(rows):
            rows.append([])
            room.append(list(columns))
        rows[row].append(examples[index])
        room[row][0] -= source
        room[row][1] -= target
    labels = _rows([[[*target, END] for _, target in row] for row in rows], columns[1])
    return Batch(
        _rows([[[*source, END] for source, _ in row] for row in rows], columns[0]),
        _rows([[[START, *target] for _, target in row] for row in rows], columns[1]),
        labels.tokens.masked_fill(labels.sentences == 0, -1),
    )
