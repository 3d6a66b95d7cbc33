"""A Transformers model to a folder of ours. Run as a module, it serves a parent that has no torch loaded."""

import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
import transformers
from ctranslate2.converters import TransformersConverter
from sentencepiece import SentencePieceProcessor
from torch import Tensor

from lowres_mt.corpus import languages
from lowres_mt.errors import InputError, LowresError, require
from lowres_mt.export import shortlist
from lowres_mt.export.parity import check_parity, probe_sentences, shortfall, versions
from lowres_mt.runtime import hub
from lowres_mt.runtime.children import serve
from lowres_mt.runtime.folder import Description, read_json
from lowres_mt.runtime.storage import fingerprint
from lowres_mt.translate.families import FAMILIES, direction, recognise
from lowres_mt.translate.model import ANY, Model
from lowres_mt.translate.pieces import SENTENCEPIECE_FILES

_MODEL_TYPES = ("marian", "m2m_100", "mbart", "t5")
_UNUSED = "<no_token_"  # names the rows of the output layer that the tokenizer has no token for

TargetText = tuple[str, Callable[[Model], set[str]]]
"""A language, and the pieces that its text uses."""


def _load(snapshot: Path, **options: Any) -> Any:
    # A configuration may name an attention kernel to download. That would be running its code.
    options |= {"dtype": torch.float32, "attn_implementation": "eager", "trust_remote_code": False}
    return transformers.AutoModelForSeq2SeqLM.from_pretrained(snapshot, **options).eval()


class _Converter(TransformersConverter):  # type: ignore[misc]
    def load_model(self, model_class: Any, path: str, **options: Any) -> Any:
        network = _load(Path(path), **options)
        # The converter reads this flag, which mBART's configuration has not always had.
        network.config.normalize_before = getattr(network.config, "normalize_before", True)
        return network


def _tokens_by_id(tokenizer: Any) -> dict[int, str]:
    ids = {**tokenizer.get_vocab(), **getattr(tokenizer, "lang_token_to_id", {})}
    return {number: token for token, number in ids.items()}


def _original(network: Any, tokenizer: Any) -> Callable[[list[str], list[str]], Tensor]:
    def judge(source: list[str], output: list[str]) -> Tensor:
        chosen = [
            int(token[len(_UNUSED) : -1]) if token.startswith(_UNUSED) else tokenizer.convert_tokens_to_ids(token)
            for token in output
        ]
        start = network.config.decoder_start_token_id
        logits = network(
            input_ids=torch.tensor([tokenizer.convert_tokens_to_ids(source)]),
            decoder_input_ids=torch.tensor([[tokenizer.eos_token_id if start is None else start, *chosen[:-1]]]),
        ).logits[0]
        if network.config.model_type == "marian":  # whose generation forbids the padding token
            logits[:, network.config.pad_token_id] = -torch.inf
        return shortfall(logits, chosen)

    return judge


def _check_tokenizer(model: Model, tokenizer: Any, sentences: list[str]) -> None:
    differing = sum(
        tokenizer.convert_tokens_to_ids(pieces) != tokenizer(sentence, add_special_tokens=False)["input_ids"]
        for sentence, pieces in zip(sentences, model.encode(sentences), strict=True)
    )
    # The two libraries break ties between equally likely segmentations differently.
    if differing > len(sentences) / 4:
        raise LowresError(
            f"{model.name}'s {model.tokenizer_file.name} does not match its tokenizer. Nothing was saved."
        )


def _default_shortlists(model: Model, snapshot: Path, vocabulary: list[str]) -> dict[str, list[str]]:
    description, sizes = model.description, model.sizes
    if description.family == "marian":  # only these pieces ever stood on the target side
        target = SentencePieceProcessor(model_file=str(snapshot / "target.spm"))
        return {ANY: shortlist.from_pieces(map(target.id_to_piece, range(target.get_piece_size())), vocabulary)}
    if description.family == "t5" and sizes.vocabulary > 16_000 and sizes.vocabulary * sizes.width > sizes.work / 5:
        return {
            lang: shortlist.by_probing(Model(model.folder, model.name, "en", lang), vocabulary)
            for lang in description.writes
        }
    return {}


def convert(
    name: str,
    folder: Path,
    precision: str,
    langs: tuple[str, str] | None = None,
    text: TargetText | None = None,
) -> None:
    """Fill the new `folder`. With `langs`, a model that lacks them is refused before its weights are fetched."""
    local = Path(name).is_dir()
    snapshot = Path(name) if local else hub.download(name, weights=False)
    kind = read_json(snapshot / "config.json").get("model_type")
    require(
        kind in _MODEL_TYPES,
        f"{name} is of type {kind}. The families known are OPUS-MT, M2M100, NLLB, mBART-50, T5 and MADLAD.",
    )
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(snapshot, trust_remote_code=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"{name} has no tokenizer that can be loaded: {error}") from None
    require(
        not getattr(tokenizer, "separate_vocabs", False),
        f"{name} has two vocabularies, which cannot be converted.",
    )
    tokens = _tokens_by_id(tokenizer)
    family, reads, writes = recognise(
        set(tokens.values()), read_json(snapshot / "tokenizer_config.json"), kind == "marian"
    )
    require(family != "plain", f"{name} has no language tags or prompts that lowres-mt knows.")
    if langs:
        direction(name, reads, writes, *langs)
    trimmed = languages.choose(text[0], writes, f"{name} cannot write") if text and writes else ANY

    snapshot = snapshot if local else hub.download(name, weights=True)
    try:
        spec = _Converter(str(snapshot))._load()
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"{name} could not be loaded: {error}") from None
    # By id: the converter's own list closes any gap in the ids, which shifts every later token.
    vocabulary = [tokens.get(number, f"{_UNUSED}{number}>") for number in range(len(spec.decoder.projection.weight))]
    if text and FAMILIES[family].target_tag:
        tag = FAMILIES[family].target_tag.format(writes=trimmed)
        vocabulary = shortlist.tags_first(spec, vocabulary, {spec.config.eos_token, tag})
    spec._vocabularies = {"source": [vocabulary], "target": [vocabulary]}
    spec.config.bos_token = spec.config.bos_token or spec.config.eos_token  # mBART-50 has none, and needs none
    spec.validate()
    spec.optimize(precision)
    folder.mkdir()
    spec.save(str(folder))
    del spec  # quantising overwrote the network's weights, so the check loads them afresh
    if present := [snapshot / file for file in SENTENCEPIECE_FILES if (snapshot / file).is_file()]:
        shutil.copyfile(present[0], folder / present[0].name)
    else:
        tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))

    description = Description("translator", family, reads, writes, hub.licence(snapshot))
    description.save(folder)
    usable = [code for code in writes if languages.is_code(code)] or ["de"]
    model = Model(folder, name, *(langs or (next(filter(languages.is_code, reads), "en"), usable[0])))
    sentences = probe_sentences()[:12]
    _check_tokenizer(model, tokenizer, sentences)
    parity = check_parity(model, sentences, _original(_load(snapshot), tokenizer), precision)

    if text:
        lists = {trimmed: shortlist.from_pieces(text[1](model), vocabulary)}
    else:
        lists = _default_shortlists(model, snapshot, vocabulary)
    for lang, listed in lists.items():
        shortlist.write_shortlist(folder, lang, vocabulary, listed)
    made = {
        "from": name,
        "origin": fingerprint(sorted(filter(Path.is_file, snapshot.iterdir()))) if local else snapshot.name,
        "precision": precision,
        "parity": parity,
        "versions": versions() | {"transformers": transformers.__version__},
    }
    replace(description, made=made).save(folder)


if __name__ == "__main__":
    serve(convert)
