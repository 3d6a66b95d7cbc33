"""Sequence-level distillation (Kim and Rush 2016): the student trains on a teacher's translations."""

import logging
from pathlib import Path
from typing import Self

from lowres_mt.corpus.monolingual import Monolingual, Paths
from lowres_mt.corpus.records import PathLike
from lowres_mt.errors import require
from lowres_mt.jobs.source import Source
from lowres_mt.runtime.compute import Compute
from lowres_mt.translate.backtranslator import BackTranslator
from lowres_mt.translate.settings import Filters

log = logging.getLogger(__name__)


class Teacher:
    """`mono` is text in the source language."""

    def __init__(self, model: PathLike, mono: Paths, langs: tuple[str, str], compute: Compute, encoding: str) -> None:
        source = Source(Monolingual(mono, langs[0], encoding))
        require(source.text.repeatable, "--mono needs files, not a pipe.")
        source.survey(1 << 20)
        self._mono = mono
        self._translator = BackTranslator(
            model,
            from_lang=langs[0],
            to_lang=langs[1],
            filters=Filters(deduplicate=True),
            compute=Compute(compute.device, compute.threads),
            encoding=encoding,
        )
        self.fingerprint = f"{self._translator.fingerprint} {source.fingerprint}"

    def translate(self, output: Path) -> None:
        """Resumable, like any job. The model is let go afterwards."""
        log.info("Translating the monolingual text with %s.", self._translator.model)
        log.info("%s", self._translator.run(self._mono, output))
        self._translator.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._translator.close()
