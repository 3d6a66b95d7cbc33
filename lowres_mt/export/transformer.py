"""Our own Transformer, to CTranslate2; and its PyTorch weights, which stay beside it for `--init` and `export`."""

import shutil
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch
from ctranslate2.specs import TransformerSpec
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from sentencepiece import SentencePieceProcessor
from torch import Tensor, nn

from lowres_mt.errors import InputError, require
from lowres_mt.export.parity import check_parity, shortfall, versions
from lowres_mt.networks.shape import Shape
from lowres_mt.networks.transformer import Rows, Transformer
from lowres_mt.runtime.folder import Description, read_description
from lowres_mt.translate.model import Model

VOCABULARY = "spiece.model"
WEIGHTS = "weights.safetensors"
_PARITY_SENTENCES = 64


def _copy(spec: Any, module: Any) -> None:
    names = ("gamma", "beta") if isinstance(module, nn.LayerNorm) else ("weight", "bias")
    for name, value in zip(names, (module.weight, module.bias), strict=True):
        setattr(spec, name, value.detach().clone())  # quantising works in place


def _copy_stack(spec: Any, stack: Any, network: Transformer) -> None:
    embeddings = spec.embeddings[0] if isinstance(spec.embeddings, list) else spec.embeddings
    embeddings.weight = network.embedding.weight.detach().clone()
    spec.scale_embeddings = True
    spec.position_encodings.encodings = network.positions.clone()  # CTranslate2's own sinusoid differs
    if network.shape.pre_norm:
        _copy(spec.layer_norm, stack.norm)
    for target, layer in zip(spec.layer, stack.layers, strict=True):
        blocks = [(target.self_attention, layer.self_attention)]
        blocks += [(target.attention, layer.cross_attention)] if layer.cross_attention else []
        for attention, block in blocks:
            _copy(attention.layer_norm, block.norm)
            for linear, module in zip(attention.linear, [*block.inner.inputs, block.inner.output], strict=True):
                _copy(linear, module)
        _copy(target.ffn.layer_norm, layer.feed_forward.norm)
        _copy(target.ffn.linear_0, layer.feed_forward.inner[0])
        _copy(target.ffn.linear_1, layer.feed_forward.inner[2])


def _one(ids: list[int]) -> Rows:
    tokens = torch.tensor([ids])
    return Rows(tokens, torch.arange(len(ids))[None], torch.ones_like(tokens))


def next_logits(network: Transformer, source: list[int], target: list[int]) -> Tensor:
    """The logits after each token of `target`. (len(target), vocabulary)"""
    rows = _one(source)
    return network.decode(_one(target), rows, network.encode(rows))[0] @ network.embedding.weight.T


def export_transformer(
    network: Transformer, vocabulary: Path, folder: Path, langs: Sequence[str], precision: str, sentences: list[str]
) -> Description:
    """Fill the new `folder`, and check it on some source `sentences`."""
    shape = network.shape
    layers = shape.encoder_layers, shape.decoder_layers
    spec = TransformerSpec.from_config(layers, shape.heads, pre_norm=shape.pre_norm)
    _copy_stack(spec.encoder, network.encoder, network)
    _copy_stack(spec.decoder, network.decoder, network)
    spec.decoder.projection.weight = network.embedding.weight.detach().clone()
    pieces = SentencePieceProcessor(model_file=str(vocabulary))
    tokens = [pieces.id_to_piece(number) for number in range(pieces.get_piece_size())]
    spec.register_source_vocabulary(tokens)
    spec.register_target_vocabulary(tokens)
    spec.config.add_source_eos = True
    spec.config.layer_norm_epsilon = 1e-5
    spec.validate()
    spec.optimize(precision)
    folder.mkdir()
    spec.save(str(folder))
    shutil.copyfile(vocabulary, folder / VOCABULARY)
    description = Description("translator", "plain", [langs[0]], [langs[1]])
    description.save(folder)

    def original(source: list[str], output: list[str]) -> Tensor:
        chosen = pieces.piece_to_id(output)
        source_ids = [*pieces.piece_to_id(source), pieces.eos_id()]
        return shortfall(next_logits(network, source_ids, [pieces.bos_id(), *chosen[:-1]]), chosen)

    network.eval()
    parity = check_parity(Model(folder, "the model", *langs), sentences[:_PARITY_SENTENCES], original, precision)
    made = {"shape": asdict(shape), "precision": precision, "parity": parity, "versions": versions()}
    description = replace(description, made=made)
    description.save(folder)
    return description


def save_weights(network: Transformer, folder: Path) -> None:
    (folder / WEIGHTS).write_bytes(save(network.state_dict()))


def load_trained(folder: Path) -> Transformer:
    description = read_description(folder)
    require(description and (folder / WEIGHTS).is_file(), f"{folder} is not a folder that `train translator` made.")
    assert description is not None
    try:
        weights = load_file(folder / WEIGHTS)
        with torch.random.fork_rng([]):
            network = Transformer(Shape(**description.made["shape"]), len(weights["embedding.weight"]))
        network.load_state_dict(weights)
    except (SafetensorError, KeyError, RuntimeError) as error:
        raise InputError(f"{folder / WEIGHTS} is damaged: {error}") from None
    return network
