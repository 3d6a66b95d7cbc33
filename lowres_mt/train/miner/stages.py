"""The stages of a run: train on what there is, and then in rounds on what the last model mines."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from lowres_mt.errors import require
from lowres_mt.export.parity import versions
from lowres_mt.jobs.job import Progress
from lowres_mt.mine import lexicon
from lowres_mt.mine.catalogue import KIND
from lowres_mt.mine.encoder import Encoder
from lowres_mt.mine.pipeline import Pipeline
from lowres_mt.mine.settings import THRESHOLD, Mining
from lowres_mt.mine.tagging import Tagged, Tagger
from lowres_mt.mine.vectors import Matrix
from lowres_mt.mine.watch import Watch
from lowres_mt.runtime.compute import Compute
from lowres_mt.runtime.folder import METRICS, Description, read_description, read_json
from lowres_mt.runtime.storage import fingerprint, remove, replacing, write_json
from lowres_mt.train.hardware import Hardware
from lowres_mt.train.loop import Loop
from lowres_mt.train.miner.adapt_task import AdaptTask
from lowres_mt.train.miner.alignment import learn_lexicon
from lowres_mt.train.miner.bag_task import BagTask
from lowres_mt.train.miner.calibration import calibrate
from lowres_mt.train.miner.data import Lessons, MinerData, apart_from, split_pairs
from lowres_mt.train.miner.settings import MinerSettings
from lowres_mt.train.miner.siamese_task import SiameseTask
from lowres_mt.train.settings import Schedule

log = logging.getLogger(__name__)

_LEAST_PAIRS = 10

Found = list[tuple[int, int, float]]
"""Rows of the monolingual text, and the probability that they are a pair."""


@dataclass
class Stages:
    """Each stage leaves its result in `work`, from where a rerun takes it.

    `pretrained` is the teacher, or the encoder to adapt.
    """

    data: MinerData
    settings: MinerSettings
    schedule: Schedule
    compute: Compute
    precision: str
    hardware: Hardware
    work: Path
    pretrained: Encoder | None
    taggers: dict[str, str]
    progress: Progress | None
    _tagged: dict[tuple[str, str], Tagged] = field(default_factory=dict)

    @property
    def _teacher(self) -> Encoder | None:
        return None if self.settings.preset == "adapt" else self.pretrained

    def _tag(self, texts: Sequence[str], lang: str) -> list[Tagged]:
        missing = [text for text in dict.fromkeys(texts) if (lang, text) not in self._tagged]
        tagged = Tagger(lang, self.taggers[lang])(missing)
        self._tagged.update(((lang, text), words) for text, words in zip(missing, tagged, strict=True))
        return [self._tagged[lang, text] for text in texts]

    def _mine(self, number: int, model: Path) -> Found:
        """A teacher has the last word on its student's best candidates."""
        path = self.work / f"mined-{number}.json"
        if not path.exists():
            log.info("Round %d: mining the monolingual text.", number)
            with Encoder(model, compute=self.compute, cache=self.settings.preset == "adapt") as student:
                budget = number * self.settings.teacher_sentences // 2
                checked = self._teacher and Pipeline(self._teacher, Mining(), student, budget)
                mined = (checked or Pipeline(student, Mining())).mine(self.data.mono, Watch(None))
            write_json(path, list(zip(*(column.tolist() for column in mined[:3]), strict=True)), indent=None)
        found: Found = json.loads(path.read_bytes())
        return found

    def _taught(self, teacher: Encoder, found: Found) -> list[tuple[list[str], Matrix]]:
        """A draw of the monolingual text, and all that the teacher has read in a round."""
        sides = [(number, side) for number, side in enumerate(self.data.mono) if side]
        taught = []
        for number, side in sides:
            drawn = np.random.default_rng(0).permutation(len(side))[: self.settings.teacher_sentences // len(sides)]
            texts = [side.texts[row] for row in sorted({*drawn.tolist(), *(int(pair[number]) for pair in found)})]
            log.info("The teacher reads %s sentences in %s.", f"{len(texts):,}", side.language)
            taught.append((texts, teacher.encode(texts, side.language)))
        return taught

    def _lessons(self, found: Found) -> Lessons:
        data, (sources, targets) = self.data, (side.texts for side in self.data.mono)
        mined = [(sources[row], targets[column]) for row, column, chance in sorted(found) if chance >= THRESHOLD]
        mined, valid = apart_from(mined, data.valid), data.valid
        # A model's own finds are no test of it, but those of a teacher are, and are of the text to be mined.
        if mined and (self._teacher or not valid):
            mined, held_out = split_pairs(mined)
            valid = valid + apart_from(held_out, [*valid, *data.pairs])
        taught = self._taught(self._teacher, found) if self._teacher else []
        pairs = list(dict.fromkeys(data.pairs + mined))
        require(
            (len(pairs) >= _LEAST_PAIRS and valid) or sum(len(texts) for texts, _ in taught) >= _LEAST_PAIRS,
            f"There are {len(pairs)} pairs to learn from, which is too few. Give more pairs, or more text to mine.",
        )
        return Lessons(data.langs, pairs, valid, (sources, targets), taught)

    def _task(self, lessons: Lessons, folder: Path) -> AdaptTask | BagTask | SiameseTask:
        common = lessons, self.settings, self.schedule.seed, self.hardware.device
        torch.manual_seed(self.schedule.seed)
        if self.settings.preset == "adapt":
            assert self.pretrained is not None
            return AdaptTask(*common, self.pretrained)
        return SiameseTask(*common, self._tag, folder) if self.settings.preset == "paper" else BagTask(*common)

    def _save(self, task: BagTask | SiameseTask, lessons: Lessons, folder: Path) -> dict[str, Any]:
        own, made = task.export(folder, self.precision)
        if known := bool(lessons.pairs or self.data.lexicon):
            directions = learn_lexicon(lessons.pairs, self.data.lexicon, lessons.mono)
            stored = {lang: direction._asdict() for lang, direction in zip(lessons.langs, directions, strict=True)}
            write_json(folder / lexicon.NAME, stored, indent=None)
        made = {**made, "teacher": self._teacher and self._teacher.model, "versions": versions(), "fingerprint": ""}
        description = Description(KIND, task.family, list(lessons.langs), [], made=made)
        description.save(folder)
        own |= {"width": task.width, "taggers": self.taggers, "lexicon": known}
        scores = calibrate(folder, own, lessons, self.settings, self.compute)
        replace(description, made=made | {"fingerprint": fingerprint(sorted(folder.iterdir()))}).save(folder)
        return scores

    def _train(self, number: int, found: Found, minutes: float | None) -> Path:
        model, folder = self.work / f"model-{number}", self.work / f"stage-{number}"
        if not model.exists():
            folder.mkdir(exist_ok=True)
            lessons = self._lessons(found)
            task = self._task(lessons, folder)
            updates = self.schedule.max_updates or task.usual_updates()
            spacing = self.schedule.validate_every or -(-updates // task.validations)
            schedule = replace(self.schedule, max_minutes=minutes, validate_every=spacing, average=1)
            state, *_ = Loop(task, schedule, self.hardware, folder).run(progress=self.progress)
            with replacing(model) as staged:
                staged.mkdir()
                if isinstance(task, AdaptTask):
                    task.save(staged, self.precision)
                scores = {} if isinstance(task, AdaptTask) else self._save(task, lessons, staged)
                counts = {"validation_pairs": len(lessons.valid), "updates": state.update}
                write_json(self.work / f"scores-{number}.json", scores | counts)
                (staged / METRICS).write_bytes((folder / METRICS).read_bytes())
        remove(folder)
        return model

    def run(self, rounds: int) -> tuple[Path, Description, dict[str, Any]]:
        """The last model's folder, its description, and its part of the report."""
        from_pretrained = self.settings.preset == "adapt" and not self.data.pairs
        minutes = self.schedule.max_minutes and self.schedule.max_minutes / (rounds + 1 - from_pretrained)
        model = self.pretrained.folder if self.pretrained and from_pretrained else self._train(0, [], minutes)
        mined = []
        for number in range(1, rounds + 1):
            found = self._mine(number, model)
            mined.append(sum(chance >= THRESHOLD for *_, chance in found))
            model = self._train(number, found, minutes)
        description = read_description(model)
        assert description is not None
        return model, description, read_json(self.work / f"scores-{rounds}.json") | {"mined": mined}
