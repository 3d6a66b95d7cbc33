"""A sentence-transformers model to a folder of ours. Run as a module, it serves a parent that has no torch loaded."""

from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from safetensors.torch import load_file
from torch import Tensor

from lowres_mt.errors import InputError, LowresError, require
from lowres_mt.export.bert import Bert
from lowres_mt.export.graph import Graph, ints, save_table
from lowres_mt.export.parity import probe_sentences, versions
from lowres_mt.mine.catalogue import BERT_TYPES, KIND, SETTINGS
from lowres_mt.mine.pretrained import LOWER, UPPER, Pretrained
from lowres_mt.mine.vectors import Matrix
from lowres_mt.runtime import hub
from lowres_mt.runtime.children import serve
from lowres_mt.runtime.compute import usable_cores
from lowres_mt.runtime.folder import Description, read_json
from lowres_mt.runtime.pool import Pool
from lowres_mt.runtime.storage import fingerprint, write_json

LEAST_COSINE = 0.995
_SKETCH_SHARE = 0.25  # of the layers
_POOLINGS = {"cls": "cls_token", "mean": "mean_tokens", "max": "max_tokens"}


class Dense(NamedTuple):
    weight: Tensor
    bias: Tensor
    tanh: bool


def _pooling(name: str, config: dict[str, Any]) -> str:
    flagged = [key.removeprefix("pooling_mode_") for key, value in config.items() if "pooling_mode_" in key and value]
    modes = config.get("pooling_mode") or [{v: k for k, v in _POOLINGS.items()}.get(mode, mode) for mode in flagged]
    modes = [modes] if isinstance(modes, str) else modes or ["mean"]
    require(len(modes) == 1 and modes[0] in _POOLINGS, f"{name} pools by {modes}. Only cls, mean or max is exported.")
    return str(modes[0])


def _dense(name: str, folder: Path) -> Dense:
    activation = read_json(folder / "config.json").get("activation_function", "Tanh").rpartition(".")[2]
    require(activation in ("Tanh", "Identity"), f"{name} has a {activation} layer, which cannot be exported.")
    safe = folder / "model.safetensors"
    stored = load_file(safe) if safe.exists() else torch.load(folder / "pytorch_model.bin", "cpu", weights_only=True)
    weight = stored["linear.weight"].float()
    return Dense(weight, stored.get("linear.bias", torch.zeros(len(weight))).float(), activation == "Tanh")


class SentenceModel:
    """The original, in PyTorch. Its modules are read as data: the classes that they name are never imported."""

    def __init__(self, name: str) -> None:
        local = Path(name).is_dir()
        snapshot = Path(name) if local else hub.download(name, weights=False)
        require(
            read_json(snapshot / "config.json").get("model_type") in BERT_TYPES
            and (snapshot / "modules.json").is_file(),
            f"{name} is not a sentence-transformers model of the BERT or XLM-R kind.",
        )
        self.snapshot = snapshot = snapshot if local else hub.download(name, weights=True)
        self.name, self.pooling, self.dense = name, "", list[Dense]()
        try:
            for module in read_json(snapshot / "modules.json"):
                kind, folder = module["type"].rpartition(".")[2], snapshot / module["path"]
                if kind == "Pooling":
                    self.pooling = _pooling(name, read_json(folder / "config.json"))
                elif kind == "Dense":
                    self.dense.append(_dense(name, folder))
                else:
                    require(kind in ("Transformer", "Normalize"), f"{name} has a {kind} module, which is not exported.")
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(snapshot, trust_remote_code=False)
            self.network = transformers.AutoModel.from_pretrained(
                snapshot, dtype=torch.float32, attn_implementation="sdpa", trust_remote_code=False
            ).eval()
        except InputError:
            raise
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{name} could not be loaded: {error}") from None
        require(self.pooling, f"{name} has no Pooling module.")
        own = read_json(snapshot / "sentence_bert_config.json")
        self.max_tokens: int = own.get("max_seq_length") or self.tokenizer.model_max_length
        self.lower_case = bool(own.get("do_lower_case"))
        overall = read_json(snapshot / "config_sentence_transformers.json")
        self.prompt: str = (overall.get("prompts") or {}).get(overall.get("default_prompt_name"), "")

    def pool(self, states: Tensor, mask: Tensor) -> Tensor:
        """(batch, length, width) to unit vectors."""
        real = mask[..., None].bool()
        if self.pooling == "cls":
            x = states[:, 0]
        else:
            x = (states * real).sum(1) / real.sum(1) if self.pooling == "mean" else states.where(real, -1e9).amax(1)
        for weight, bias, tanh in self.dense:
            x = torch.nn.functional.linear(x, weight.to(x.device), bias.to(x.device))
            x = x.tanh() if tanh else x
        return torch.nn.functional.normalize(x.float())

    @torch.no_grad()
    def encode(self, text: str) -> Matrix:
        text = self.prompt + text
        tokens = self.tokenizer(text.lower() if self.lower_case else text, return_tensors="pt")
        return self.pool(self.network(**tokens).last_hidden_state, tokens["attention_mask"])[0].numpy()


def lower_layers(layers: int) -> int:
    return min(layers - 1, round(layers * _SKETCH_SHARE))


def write_lower(bert: Bert, path: Path, precision: str) -> None:
    g = Graph(precision)
    g.save(path, lower=bert.encode(g, range(lower_layers(bert.layers)), embed=True)[0])


def _write_graphs(model: SentenceModel, bert: Bert, folder: Path, precision: str) -> None:
    write_lower(bert, folder / LOWER, precision)
    g = Graph(precision)
    x, mask = bert.encode(g, range(lower_layers(bert.layers), bert.layers), first_token=model.pooling == "cls")
    if model.pooling == "mean":
        shares = g("Unsqueeze", g("Div", mask, g("ReduceSum", mask, ints(1))), ints(1))
        x = g("Squeeze", g("MatMul", shares, x), ints(1))
    elif model.pooling == "max":
        x = g(
            "ReduceMax", g("Add", x, g("Unsqueeze", g("Mul", g("Sub", mask, 1.0), 1e4), ints(2))), ints(1), keepdims=0
        )
    for weight, bias, tanh in model.dense:
        x = g("Gemm", x, weight.numpy(), bias.numpy(), transB=1)
        x = g("Tanh", x) if tanh else x
    g.save(folder / UPPER, vectors=x)


def _probes() -> list[str]:
    """Sentences on unrelated subjects, of many lengths and in many scripts."""
    others = files("lowres_mt.export").joinpath("probe.mul").read_text(encoding="utf-8").splitlines()
    return probe_sentences() + others


def export_encoder(model: SentenceModel, folder: Path, precision: str) -> None:
    """Fill the new `folder`. If int8 is too far from the original, the layers stay float32."""
    bert, backend = Bert(model.network), model.tokenizer.backend_tokenizer
    folder.mkdir()
    save_table(bert.table, folder, precision)
    backend.no_padding()
    backend.no_truncation()
    backend.save(str(folder / "tokenizer.json"), pretty=False)
    frame = backend.encode("a")
    inner = [place for place, special in enumerate(frame.special_tokens_mask) if not special]
    prompt = model.prompt.lower() if model.lower_case else model.prompt
    max_tokens = min(model.max_tokens, bert.max_tokens)

    probes = [text for text in _probes() if len(backend.encode(prompt + text)) <= max_tokens]
    original = np.stack([model.encode(text) for text in probes])
    settings = {
        "width": original.shape[1],
        "max_tokens": max_tokens,
        "lower_case": model.lower_case,
        "start": frame.ids[: inner[0]] + backend.encode(prompt.strip(), add_special_tokens=False).ids,
        "end": frame.ids[inner[-1] + 1 :],
        "unrelated_cosine": round(float(np.median(original @ original.T)), 4),
    }
    write_json(folder / SETTINGS, settings)
    pool = Pool(usable_cores(), "encoder")
    for stored in dict.fromkeys([precision, "float32"]):
        _write_graphs(model, bert, folder, stored)
        # The original read each sentence alone, and this reads them padded together.
        exported = Pretrained(folder, "cpu", pool).encode(probes, "")
        cosines = (exported * original).sum(axis=1)
        if cosines.mean() >= LEAST_COSINE:
            break
    else:
        raise LowresError(f"{model.name} exported with a mean cosine of {cosines.mean():.3f}. Nothing was saved.")
    pool.close()
    write_json(folder / SETTINGS, settings | {"check": {"text": probes[0], "vector": exported[0].round(4).tolist()}})
    made = {
        "from": model.name,
        "precision": stored,
        "parity": {"mean_cosine": round(float(cosines.mean()), 5), "least_cosine": round(float(cosines.min()), 5)},
        "versions": versions() | {"transformers": transformers.__version__},
        "fingerprint": fingerprint(sorted(folder.iterdir())),
    }
    Description(KIND, "bert", hub.card_languages(model.snapshot), [], hub.licence(model.snapshot), made=made).save(
        folder
    )


def convert(name: str, folder: Path, precision: str) -> None:
    export_encoder(SentenceModel(name), folder, precision)


if __name__ == "__main__":
    serve(convert)
