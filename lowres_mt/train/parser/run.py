"""`train_parser`: from a treebank to a folder for `parse --model`."""

import os
import time
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch
import transformers
from xxhash import xxh3_64_intdigest, xxh3_128_hexdigest

from lowres_mt.augment.exported import KIND
from lowres_mt.augment.treefile import read_treebank
from lowres_mt.augment.trees import Tree
from lowres_mt.augment.units import Reader
from lowres_mt.corpus import languages
from lowres_mt.corpus.monolingual import Paths, path_list
from lowres_mt.corpus.records import PathLike
from lowres_mt.errors import InputError, require
from lowres_mt.export.bert import Bert
from lowres_mt.export.parity import versions
from lowres_mt.export.parser import export_parser
from lowres_mt.jobs.job import Progress
from lowres_mt.jobs.summary import counted
from lowres_mt.mine.catalogue import BERT_TYPES
from lowres_mt.networks.parser import ParserNetwork
from lowres_mt.runtime import hub
from lowres_mt.runtime.compute import Compute
from lowres_mt.runtime.folder import TOKENIZER, Description, read_json
from lowres_mt.runtime.sessions import require_runtime
from lowres_mt.runtime.storage import fingerprint
from lowres_mt.train.claim import alone
from lowres_mt.train.loop import Loop
from lowres_mt.train.parser.settings import ENCODERS, OTHER_LANGUAGES, ParserSettings
from lowres_mt.train.parser.task import ParserTask, examples, learn_grammar, read_words
from lowres_mt.train.settings import Schedule

_MOST_PIECES = 256
_HELD_OUT_MOST, _HELD_OUT_SHARE = 500, 0.05
_VALIDATIONS = 10
_EXPORT_SECONDS = 15.0


@dataclass(frozen=True)
class ParserReport:
    """The F1s are of labelled brackets on the validation trees, given their words."""

    output: str
    trees_read: int
    trees: int
    validation_trees: int
    updates: int
    seconds: float
    f1: float
    float32_f1: float

    def __str__(self) -> str:
        rest = self.trees_read - self.trees
        return (
            f"{counted(self.trees_read, 'tree')} -> {self.trees:,} trained on"
            f"{f' ({rest:,} held out, in validation or too long)' if rest else ''}. "
            f"{counted(self.updates, 'update')} in {self.seconds / 60:.1f} minutes -> {self.output}. "
            f"On {counted(self.validation_trees, 'validation tree')}: bracket F1 {self.f1:.1f}."
        )


def _load(name: str) -> tuple[Any, Any, Path]:
    local = Path(name).is_dir()
    snapshot = Path(name) if local else hub.download(name, weights=False)
    kind = read_json(snapshot / "config.json").get("model_type")
    require(kind in BERT_TYPES, f"{name} is not a Transformers encoder of the BERT or RoBERTa kind.")
    snapshot = snapshot if local else hub.download(name, weights=True)
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(snapshot, trust_remote_code=False)
        bert = transformers.AutoModel.from_pretrained(
            snapshot, dtype=torch.float32, attn_implementation="eager", add_pooling_layer=False, trust_remote_code=False
        )
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{name} could not be loaded: {error}") from None
    return bert, tokenizer, snapshot


def _split(banks: list[list[Tree]], valid: list[Tree]) -> tuple[list[list[Tree]], list[Tree]]:
    if not valid:
        trees = sorted((tree for bank in banks for tree in bank), key=lambda t: xxh3_64_intdigest(t.text.encode()))
        valid = trees[: min(_HELD_OUT_MOST, max(1, round(_HELD_OUT_SHARE * len(trees))))]
    taken = {tree.text for tree in valid}
    return [[tree for tree in bank if tree.text not in taken] for bank in banks], valid


def train_parser(
    trees: Paths,
    output: PathLike,
    *,
    lang: str,
    valid: Paths = (),
    init: PathLike | None = None,
    settings: ParserSettings = ParserSettings(),
    schedule: Schedule = Schedule(),
    compute: Compute = Compute(),
    precision: str = "int8",
    encoding: str = "utf-8",
    overwrite: bool = False,
    progress: Progress | None = None,
) -> ParserReport:
    """Fine-tune the encoder `init` on files of bracketed trees, and export it. The same call again resumes."""
    started, name, language = time.monotonic(), os.fspath(output), languages.base(lang)
    require_runtime("Training a parser")
    require(path_list(trees), "Name a file of trees.")
    read = {path: list(read_treebank(path, encoding)) for path in path_list(trees) + path_list(valid)}
    for path, bank in read.items():
        require(any(len(tree.phrases) > 1 for tree in bank), f"{path} holds no trees with phrases.")
    banks, held_out = _split([read[path] for path in path_list(trees)], [t for p in path_list(valid) for t in read[p]])
    encoder = os.fspath(init) if init else ENCODERS.get(language, OTHER_LANGUAGES)
    bert, tokenizer, snapshot = _load(encoder)
    room, backend = min(_MOST_PIECES, Bert(bert).max_tokens // 4 * 4), tokenizer.backend_tokenizer
    backend.no_padding()
    backend.no_truncation()
    marks = [tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.unk_token_id]
    reader, grammar = Reader(backend, marks), learn_grammar([tree for bank in banks for tree in bank])
    fitting = ([e for e in examples(bank, reader, grammar) if len(e.reading.ids) <= room] for bank in banks)
    lessons = [bank for bank in fitting if bank]
    checked = [(tree, reading) for tree in held_out if len((reading := read_words(tree, reader)[0]).ids) <= room]
    require(lessons and checked and grammar.chains, "There are too few trees to train and to validate on.")
    identity = {
        "trees": xxh3_128_hexdigest(repr([list(map(str, bank)) for bank in (*banks, held_out)]).encode()),
        "pretrained_model": fingerprint(sorted([*snapshot.glob("*.safetensors"), *snapshot.glob("*.bin")])),
        "settings": {"language": language, **asdict(settings), **asdict(schedule)},
    }

    with alone("A parser", name, identity, precision, compute, overwrite) as run:
        if run.finished:
            return ParserReport(**run.finished)
        torch.manual_seed(schedule.seed)
        network = ParserNetwork(bert, grammar, settings.dropout)
        hidden = marks[2] if tokenizer.mask_token_id is None else tokenizer.mask_token_id
        task = ParserTask(network, grammar, lessons, checked, hidden, settings, schedule.seed, run.hardware.device)
        spacing = schedule.validate_every or -(-(schedule.max_updates or task.usual_updates()) // _VALIDATIONS)
        loop = Loop(task, replace(schedule, validate_every=spacing), run.hardware, run.work)
        state, *_ = loop.run(time.monotonic() - started + _EXPORT_SECONDS, progress)
        with run.publishing() as staged:
            staged.mkdir()
            backend.save(str(staged / TOKENIZER), pretty=False)
            own, sentence = {"marks": marks, "max_tokens": room}, checked[0][1].ids
            chart, made = export_parser(network, task.chart, task.parse_valid, own, sentence, staged, precision)
            made |= {"from": encoder, "versions": versions(), "fingerprint": fingerprint(sorted(staged.iterdir()))}
            counts = sum(len(read[path]) for path in path_list(trees)), sum(map(len, lessons)), len(checked)
            scores = round(task.f1(chart), 2), round(task.f1(task.chart), 2)
            report = ParserReport(name, *counts, state.update, round(state.seconds, 1), *scores)
            run.describe(staged, Description(KIND, "bert", [language], [], made=made), asdict(report))
        return report
