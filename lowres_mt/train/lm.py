"""`train_lm`: a small language model over words, for the methods `lm-sample` and `sca`."""

import os
import time
from array import array
from collections import Counter
from dataclasses import asdict, dataclass, replace

import torch
from xxhash import xxh3_128

from lowres_mt.augment.lm import LONGEST, MARKS, TOKEN
from lowres_mt.corpus import languages
from lowres_mt.corpus.exclusion import Exclusion
from lowres_mt.corpus.filters import line_fault
from lowres_mt.corpus.monolingual import Monolingual, Paths
from lowres_mt.corpus.normalise import for_model
from lowres_mt.corpus.records import PathLike
from lowres_mt.errors import require
from lowres_mt.export.transformer import export_lm
from lowres_mt.jobs.job import Progress
from lowres_mt.jobs.summary import counted
from lowres_mt.networks.transformer import Causal
from lowres_mt.runtime.compute import Compute
from lowres_mt.train.claim import alone
from lowres_mt.train.cleaning import hold_out
from lowres_mt.train.loop import Loop
from lowres_mt.train.packing import Example
from lowres_mt.train.settings import LmSettings, Schedule, TranslatorSettings
from lowres_mt.train.streams import RealStream
from lowres_mt.train.translation_task import TranslationTask

_EXPORT_SECONDS = 2.0


@dataclass(frozen=True)
class LmReport:
    """The perplexity is per token, on held-out lines, with rare words as one."""

    output: str
    lines_read: int
    lines: int
    vocabulary: int
    updates: int
    seconds: float
    perplexity: float

    def __str__(self) -> str:
        return (
            f"{counted(self.lines_read, 'line')} -> {self.lines:,} trained on; the rest were held out, repeated, "
            f"excluded or junk. {counted(self.updates, 'update')} in {self.seconds / 60:.1f} minutes -> {self.output} "
            f"({self.vocabulary:,} words, perplexity {self.perplexity:.1f})."
        )


def _tokens(text: str) -> list[str]:
    return [found[0] for found in TOKEN.finditer(text)][:LONGEST]


def train_lm(
    text: Paths,
    output: PathLike,
    *,
    lang: str,
    exclude: Paths = (),
    settings: LmSettings = LmSettings(),
    schedule: Schedule = Schedule(),
    compute: Compute = Compute(),
    precision: str = "int8",
    encoding: str = "utf-8",
    overwrite: bool = False,
    progress: Progress | None = None,
) -> LmReport:
    """Train on lines or documents, and export to CTranslate2. The same call again resumes."""
    started, name, language = time.monotonic(), os.fspath(output), languages.base(lang)
    excluded, read, lines = Exclusion(exclude, (lang, lang), encoding), 0, dict[str, None]()
    for line, *_ in Monolingual(text, lang, encoding):
        read += 1
        if not line_fault(line) and not excluded.covers(line, lang):
            lines[for_model(line)] = None
    require(len(lines) >= 10, f"There are {counted(len(lines), 'usable line')}, which is too few to train on.")
    held_out, digest, counts = (
        [line for line, _ in hold_out([(line, "") for line in lines])],
        xxh3_128(),
        Counter[str](),
    )
    for line in held_out:
        del lines[line]
    for line in lines:
        digest.update(f"{line}\n".encode())
        counts.update(_tokens(line))
    tokens = [*MARKS, *(token for token, count in counts.most_common(settings.vocabulary) if count > 1)]
    require(any(TOKEN.findall(" ".join(tokens[len(MARKS) :]))), "No word occurs twice. Give more text.")
    ids = {token: number for number, token in enumerate(tokens)}

    def example(line: str) -> Example:
        return (), array("i", [ids.get(token, 0) for token in _tokens(line)])

    identity = {"text": digest.hexdigest(), "settings": {"language": language, **asdict(settings), **asdict(schedule)}}
    with alone("A language model", name, identity, precision, compute, overwrite) as run:
        if run.finished:
            return LmReport(**run.finished)
        torch.manual_seed(schedule.seed)
        network, valid = Causal(settings.shape, len(tokens)), list(map(example, held_out))
        stream = RealStream(list(map(example, lines)), schedule.seed)
        training = TranslatorSettings(label_smoothing=0, batch_tokens=1200)
        task = TranslationTask(network, stream, None, valid, training, run.hardware)
        if not (schedule.max_updates or schedule.max_minutes):
            schedule = replace(schedule, max_updates=max(100, task.usual_updates() // 6))
        state, loss, _ = Loop(task, schedule, run.hardware, run.work).run(
            time.monotonic() - started + _EXPORT_SECONDS, progress
        )
        with run.publishing() as staged:
            description = export_lm(
                network.cpu(), tokens, staged, language, precision, [list(v) for _, v in valid[:16]]
            )
            perplexity = round(float(torch.tensor(loss).exp()), 2)
            report = LmReport(name, read, len(lines), len(tokens), state.update, round(state.seconds, 1), perplexity)
            run.describe(staged, description, asdict(report))
        return report
