"""Progress through the stages of mining, and a word in time if the job will be long."""

import logging
import time

from lowres_mt.jobs.job import Progress

log = logging.getLogger(__name__)

_LONG = 600  # seconds


class Watch:
    """`encoded` and `reused` count sentences over all stages that use the full encoder."""

    def __init__(self, progress: Progress | None) -> None:
        self._progress = progress
        self.encoded = self.reused = 0
        self.stage(0)

    def stage(self, total: int, note: str = "", counted: bool = True, suggest_fast: bool = False) -> None:
        self._total, self._note, self._counted, self._suggest_fast = total, note, counted, suggest_fast
        self._done = self._known = 0
        self._started = time.monotonic()
        if total:
            self(0, 0)

    def __call__(self, done: int, known: int) -> None:
        self._done += done
        self._known += known
        if self._counted:
            self.encoded += done - known
            self.reused += known
        if self._progress:
            self._progress(self._done, self._total, self._known, self._note)
        spent = time.monotonic() - self._started
        if self._suggest_fast and spent > 10 and self._done > self._known:
            self._suggest_fast = False
            if (left := spent * (self._total - self._done) / (self._done - self._known)) > _LONG:
                log.info(
                    "About %s minutes of encoding are left. Where most sentences have no translation, --speed fast "
                    "takes little over half as long, and misses some pairs.",
                    f"{left / 60:,.0f}",
                )
