"""Taking up a training run: afresh, where it stopped, or not at all."""

import logging
from pathlib import Path
from typing import Any

from lowres_mt.export.destination import check_replaceable
from lowres_mt.jobs.checkpoints import TRAINING, Checkpoints
from lowres_mt.runtime.folder import read_description

log = logging.getLogger(__name__)


def claim(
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
        and (old.made.get("identity"), old.made.get("asked_precision", old.made.get("precision")))
        == (identity, precision)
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
