"""`train_translator`: from raw pairs to a folder that translates."""

import os
import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from sentencepiece import SentencePieceProcessor

from lowres_mt.augment.lm import LanguageModel
from lowres_mt.augment.settings import RATE, check_lm
from lowres_mt.corpus import languages
from lowres_mt.corpus.metrics import evaluate
from lowres_mt.corpus.monolingual import Paths, path_list
from lowres_mt.corpus.records import PathLike
from lowres_mt.errors import require
from lowres_mt.export.destination import STORED, check_stored
from lowres_mt.export.transformer import VOCABULARY, WEIGHTS, export_transformer, load_trained, save_weights
from lowres_mt.jobs.job import Progress
from lowres_mt.networks.transformer import Transformer
from lowres_mt.runtime.compute import Compute
from lowres_mt.runtime.storage import fingerprint, replacing
from lowres_mt.train.claim import leading, work_folder
from lowres_mt.train.distil import Teacher
from lowres_mt.train.hardware import Hardware, open_hardware
from lowres_mt.train.loop import Loop
from lowres_mt.train.noising import Noising
from lowres_mt.train.report import TrainingReport
from lowres_mt.train.settings import PRESETS, Schedule, TranslatorSettings
from lowres_mt.train.streams import RealStream, SyntheticStream, encode
from lowres_mt.train.translation_data import TranslationData
from lowres_mt.train.translation_task import TranslationTask
from lowres_mt.train.vocabulary import learn_vocabulary
from lowres_mt.translate.translator import Translator

_EXPORT_SECONDS = 5.0


def _task(
    data: TranslationData,
    network: Transformer,
    pieces: Any,
    settings: TranslatorSettings,
    seed: int,
    hardware: Hardware,
    lm: LanguageModel | None,
) -> tuple[TranslationTask, RealStream, SyntheticStream | None]:
    real = RealStream(list(encode(data.real, pieces, data.dropped)), seed)
    valid = list(encode(data.valid, pieces, Counter()))
    require(
        valid and (real.examples or not data.real), "Every pair is over 250 pieces long. Split them into sentences."
    )
    synthetic = SyntheticStream(data.synthetic, data.cleaner, pieces, seed) if data.synthetic else None
    method, rate = settings.augment, settings.augment_rate or RATE
    noising = Noising(method, rate, data.real, pieces, lm) if method else None
    return TranslationTask(network, real, synthetic, valid, settings, hardware, noising), real, synthetic


def _score(folder: Path, data: TranslationData, threads: int) -> tuple[float, float]:
    sources, targets = zip(*data.valid[:3000], strict=True)
    compute = Compute("cpu", threads)
    with Translator(folder, from_lang=data.langs[0], to_lang=data.langs[1], compute=compute) as translator:
        outputs = [best.text for best, *_ in translator.alternatives(sources)]
    (score,) = evaluate(outputs, targets, lang=data.langs[1]).scores
    return round(score.bleu, 2), round(score.chrf, 2)


def train_translator(
    pairs: Paths,
    output: PathLike,
    *,
    langs: tuple[str, str],
    valid: Paths = (),
    synthetic: Paths = (),
    exclude: Paths = (),
    init: PathLike | None = None,
    teacher: PathLike | None = None,
    mono: Paths = (),
    lm: PathLike | None = None,
    settings: TranslatorSettings = TranslatorSettings(),
    schedule: Schedule = Schedule(),
    compute: Compute = Compute(),
    precision: str = STORED[0],
    encoding: str = "utf-8",
    overwrite: bool = False,
    progress: Progress | None = None,
) -> TrainingReport | None:
    """Train a model from `langs[0]` to `langs[1]`, and export it at `precision`. The same call again resumes.

    Under torchrun, every process but the first returns None.
    """
    started = time.monotonic()
    name, langs = os.fspath(output), (langs[0], langs[1])
    languages.check_pair(*langs)
    check_stored(precision)
    require(bool(teacher) == bool(path_list(mono)), "--teacher and --mono go together.")
    require(path_list(pairs) or teacher, "Name a file of pairs, or --teacher and --mono.")
    require(path_list(pairs) or not settings.augment, "--augment changes real pairs. Name a file of them.")
    check_lm(settings.augment, lm)
    language_model = LanguageModel(lm, langs[0]) if lm else None
    earlier = load_trained(Path(init)) if init else None
    if init and earlier:
        require(
            settings.overriding(earlier.shape) == earlier.shape and not settings.vocabulary,
            f"--init takes the sizes and vocabulary of {init}. Leave those options out.",
        )
        require(Path(init).resolve() != Path(name).resolve(), "--init and -o must be different folders.")
    data = TranslationData(path_list(pairs), path_list(valid), path_list(synthetic), exclude, langs, settings, encoding)

    with open_hardware(compute) as hardware, ExitStack() as stack:
        work, run, finished = work_folder(name), None, None
        if hardware.leads:
            distiller = stack.enter_context(Teacher(teacher, mono, langs, compute, encoding)) if teacher else None
            identity = {
                **data.identity,
                "init": init and fingerprint([Path(init) / WEIGHTS]),
                "teacher": distiller and distiller.fingerprint,
                "lm": language_model and language_model.fingerprint,
                "settings": {"languages": list(langs), **asdict(settings), **asdict(schedule)},
            }
            run = stack.enter_context(leading(name, identity, precision, hardware, overwrite))
            if run.finished:
                finished = TrainingReport(**run.finished)
            elif distiller:
                before = time.monotonic()
                distiller.translate(work / "distilled.jsonl")
                started += time.monotonic() - before  # the teacher's time is not the student's
        if hardware.agree(finished is not None):
            return finished
        if teacher:
            data.add_distilled(work / "distilled.jsonl")
        if hardware.leads and not (work / VOCABULARY).exists():
            with replacing(work / VOCABULARY) as staged:
                staged.write_bytes(
                    (Path(init) / VOCABULARY).read_bytes()
                    if init
                    else learn_vocabulary(data.vocabulary_text(), settings.vocabulary, PRESETS[settings.preset].merges)
                )
        hardware.agree(None)
        pieces = SentencePieceProcessor(model_file=str(work / VOCABULARY))
        torch.manual_seed(schedule.seed)
        network = earlier or Transformer(settings.shape, pieces.get_piece_size())
        task, real, made = _task(data, network, pieces, settings, schedule.seed, hardware, language_model)
        spent = time.monotonic() - started + _EXPORT_SECONDS
        state, loss, averaged = Loop(task, schedule, hardware, work).run(spent, progress)
        if not run:
            return None

        with run.publishing() as staged:
            sentences = [source for source, _ in data.valid]
            description = export_transformer(network.cpu(), work / VOCABULARY, staged, langs, precision, sentences)
            save_weights(network, staged)
            usable = made.count - made.dropped.total() if made else 0
            bleu, chrf = _score(staged, data, hardware.threads)
            report = TrainingReport(
                output=name,
                pairs_read=data.read,
                pairs=len(real.examples),
                dropped=dict(+data.dropped),
                times_seen=round(real.position / max(1, len(real.examples)), 2),
                synthetic_pairs=made.count if made else 0,
                synthetic_times_seen=round(made.drawn / max(1, usable), 3) if made else 0.0,
                synthetic_dropped=dict(made.dropped) if made else {},
                validation_pairs=len(data.valid),
                vocabulary=pieces.get_piece_size(),
                parameters=sum(weight.numel() for weight in network.parameters()),
                dropout=task.dropout,
                updates=state.update,
                stopped_early=state.end < state.planned,
                averaged=averaged,
                seconds=round(state.seconds, 1),
                validation_loss=round(loss, 5),
                bleu=bleu,
                chrf=chrf,
            )
            run.describe(staged, description, asdict(report))
        return report
