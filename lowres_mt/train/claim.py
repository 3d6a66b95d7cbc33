"""Taking up a training run: afresh, where it stopped, or not at all."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lowres_mt.errors import require
from lowres_mt.export.destination import check_replaceable, check_stored
from lowres_mt.jobs.checkpoints import TRAINING, Checkpoints, job_folder, open_checkpoints
from lowres_mt.jobs.summary import differences
from lowres_mt.runtime.compute import Compute
from lowres_mt.runtime.folder import METRICS, Description, read_description
from lowres_mt.runtime.storage import replacing
from lowres_mt.train.hardware import Hardware, open_hardware

log = logging.getLogger(__name__)


def _claim(
    checkpoints: Checkpoints, output: str, identity: dict[str, Any], precision: str, overwrite: bool
) -> dict[str, Any] | None:
    """Make the job's folder ready for this run, unless `output` already is its result: then give its report.

    The precision is no part of the identity, so that a run whose export failed can be resumed with another.
    """
    state = checkpoints.resumable(identity, output, overwrite)
    folder = Path(output)
    old = read_description(folder) if folder.is_dir() else None
    if (
        old
        and "identity" in old.made
        and not differences(old.made["identity"], identity)
        and old.made.get("asked_precision", old.made.get("precision")) == precision
        and not overwrite
    ):
        log.info("%s is already trained. Add --overwrite to train it again.", output)
        checkpoints.clear()
        return {**old.made["report"], "output": output}
    check_replaceable(folder, overwrite)
    if not state:
        checkpoints.save_state({"identity": identity})
    (checkpoints.folder / TRAINING).mkdir(exist_ok=True)
    return None


@dataclass(frozen=True)
class Run:
    """`finished` is the report of an earlier run that made `output`. Otherwise `work` is for checkpoints."""

    output: str
    work: Path
    hardware: Hardware
    finished: dict[str, Any] | None
    history: dict[str, Any]
    checkpoints: Checkpoints
    overwrite: bool

    @contextmanager
    def publishing(self) -> Iterator[Path]:
        with replacing(Path(self.output).resolve()) as staged:
            yield staged
            check_replaceable(Path(self.output), self.overwrite)
        self.checkpoints.clear()

    def describe(self, staged: Path, description: Description, report: dict[str, Any]) -> None:
        if (self.work / METRICS).exists():  # a miner's is in its last stage
            shutil.copyfile(self.work / METRICS, staged / METRICS)
        replace(description, made=description.made | self.history | {"report": report}).save(staged)


def work_folder(output: str) -> Path:
    return job_folder(output) / TRAINING


@contextmanager
def leading(
    output: str, identity: dict[str, Any], precision: str, hardware: Hardware, overwrite: bool
) -> Iterator[Run]:
    """For the one process that writes."""
    check_stored(precision)
    with open_checkpoints(output) as checkpoints:
        finished = _claim(checkpoints, output, identity, precision, overwrite)
        history = {"identity": identity, "asked_precision": precision, "hardware": hardware.describe()}
        yield Run(output, work_folder(output), hardware, finished, history, checkpoints, overwrite)


@contextmanager
def alone(
    kind: str, output: str, identity: dict[str, Any], precision: str, compute: Compute, overwrite: bool
) -> Iterator[Run]:
    """A run in one process."""
    with open_hardware(compute) as hardware:
        require(hardware.processes == 1, f"{kind} trains in one process. Run it without torchrun.")
        with leading(output, identity, precision, hardware, overwrite) as run:
            yield run
