"""Our siamese network as two ONNX graphs. They are written by hand: PyTorch's exporters let an LSTM read padding."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from lowres_mt.errors import LowresError
from lowres_mt.export.graph import Graph, Weights, ints, quantise_rows, save_table
from lowres_mt.export.sentence_encoder import LEAST_COSINE
from lowres_mt.mine.classifier import sigmoid
from lowres_mt.mine.siamese import CLASSIFIER, ENCODER, POSITIONS, WORDS, Sentence, Siamese, padded
from lowres_mt.networks.siamese import SiameseNetwork, SiameseShape
from lowres_mt.runtime.pool import Pool
from lowres_mt.runtime.storage import write_json

_MOST_SHIFT = 0.01  # in the classifier's probability, on average


def _lstm(g: Graph, x: str, lengths: str, weights: dict[str, Weights], size: int) -> str:
    def stacked(name: str) -> Weights:
        """(directions, gates × size, ...), with the gates in ONNX's order."""
        passes = (np.split(weights[f"passes.{way}.{name}_l0"], 4) for way in (0, 1))
        return np.stack([np.concatenate([gates[0], gates[3], gates[1], gates[2]]) for gates in passes])

    matrices, bias = [stacked("weight_ih"), stacked("weight_hh")], np.hstack([stacked("bias_ih"), stacked("bias_hh")])
    attributes = {"direction": "bidirectional", "hidden_size": size}
    if not g.int8:
        return g.several(2, "LSTM", x, *matrices, bias, lengths, **attributes)[1]
    wholes, scaling = [], list[Any]()
    for matrix in matrices:
        whole, scales = map(np.stack, zip(*(quantise_rows(way, g.weight_range) for way in matrix), strict=True))
        wholes.append(whole.transpose(0, 2, 1))
        scaling += [scales, np.zeros(scales.shape, np.int8)]
    return g.several(2, "DynamicQuantizeLSTM", x, *wholes, bias, lengths, "", "", "", *scaling, **attributes)[1]


def _write_encoder(shape: SiameseShape, weights: dict[str, Weights], path: Path, precision: str) -> None:
    g = Graph(precision)
    x = g.input("words", "length", "batch", shape.width)
    tags, lengths = g.input("tags", "length", "batch", dtype=np.int64), g.input("lengths", "batch", dtype=np.int32)
    longest = g("Gather", g("Shape", tags), np.int64(0))
    steps = g("Unsqueeze", g("Range", np.int64(0), longest, np.int64(1)), ints(1))
    if shape.position:
        x = g("Add", x, g("Gather", weights["positions"], g("Min", steps, np.int64(POSITIONS - 1))))
    if shape.pos:
        x = g("Add", x, g("Gather", weights["tags"], tags))
    if shape.lstm:
        x = g("Flatten", g("Transpose", _lstm(g, x, lengths, weights, shape.lstm), perm=[1, 0, 2]))
    else:
        real = g("Unsqueeze", g("Less", steps, g("CastLike", lengths, steps)), ints(2))
        x = g("ReduceSum", g("Where", real, x, 0.0), ints(0), keepdims=0)
    g.save(path, vectors=x)


def _write_classifier(shape: SiameseShape, weights: dict[str, Weights], path: Path, precision: str) -> None:
    g = Graph(precision)
    a, b = (g("Mul", g.input(side, "pairs", shape.output), math.sqrt(shape.output)) for side in ("sources", "targets"))
    products, gaps = g.rows(g("Mul", a, b)), g.rows(g("Abs", g("Sub", a, b)))
    first, second = np.hsplit(weights["compare.weight"], 2)
    hidden = g("Tanh", g("Add", g("Add", g.product(products, first), g.product(gaps, second)), weights["compare.bias"]))
    g.save(path, logits=g("Add", g("MatMul", hidden, weights["decide.weight"][0]), weights["decide.bias"]))


@torch.no_grad()
def export_siamese(
    network: SiameseNetwork, words: dict[str, list[str]], probes: Sequence[Sentence], folder: Path, precision: str
) -> dict[str, Any]:
    """Fill `folder`, at `precision` if parity holds and otherwise float32. `probes` are pairs, side after side."""
    network = network.cpu().eval()
    weights = {name: value.numpy() for name, value in network.state_dict().items()}
    write_json(folder / WORDS, words, indent=None)
    # The original reads each sentence alone, and the export reads them padded together.
    probes = [*probes, probes[0][:1], np.concatenate([probes[0]] * POSITIONS)[: POSITIONS + 9]]
    original = torch.cat([network(*map(torch.from_numpy, padded([sentence]))) for sentence in probes])
    chances = network.verdicts(original[:-1], original[1:]).sigmoid().numpy()
    pool = Pool(1, "encoder")
    for stored in dict.fromkeys([precision, "float32"]):
        save_table(weights["words"], folder, stored)
        _write_encoder(network.shape, weights, folder / ENCODER, stored)
        _write_classifier(network.shape, weights, folder / CLASSIFIER, stored)
        model = Siamese(folder, "cpu", pool, {}, None)
        vectors = model.encode_words(probes)
        cosine = float((vectors * original.numpy()).sum(axis=1).mean())
        shift = float(np.abs(sigmoid(model.verdicts(vectors[:-1], vectors[1:])) - chances).mean())
        del model  # it maps the table, which the next trial rewrites
        if cosine >= LEAST_COSINE and shift <= _MOST_SHIFT:
            pool.close()
            return {"precision": stored, "parity": {"mean_cosine": round(cosine, 5), "mean_shift": round(shift, 5)}}
    raise LowresError(f"The miner exported with a mean cosine of {cosine:.3f}. Nothing was saved.")
