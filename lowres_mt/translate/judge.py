"""Which lines are worth translating, and which translations are worth keeping."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from lowres_mt.corpus.exclusion import Exclusion
from lowres_mt.corpus.filters import line_fault, lost_content, pair_fault
from lowres_mt.corpus.identify import LanguageCheck
from lowres_mt.corpus.limits import LINE_LIMIT
from lowres_mt.corpus.normalise import is_blank
from lowres_mt.corpus.records import Line
from lowres_mt.runtime.compute import Compute
from lowres_mt.translate.engine import Engine, Translation
from lowres_mt.translate.settings import Decoding, Filters


class Judge:
    """Each method gives the reason to leave something out, or None."""

    def __init__(self, filters: Filters, langs: tuple[str, str], compute: Compute, encoding: str) -> None:
        self.filters, self._langs = filters, langs
        # A test set for the system to be trained has its sides in that system's order.
        self.exclusion = Exclusion(filters.exclude, langs[::-1], encoding)
        self._checks = [LanguageCheck(lang) for lang in langs] if filters.identify_language else None
        self._reverse = Engine(filters.round_trip, langs[::-1], Decoding(), compute) if filters.round_trip else None

    @property
    def settings(self) -> dict[str, Any]:
        return {
            **asdict(self.filters),
            "exclude": self.exclusion.fingerprint,
            "round_trip": self._reverse and self._reverse.fingerprint,
        }

    def line(self, line: Line) -> str | None:
        text = line.text
        if len(text) > LINE_LIMIT:
            return "too long"
        if reason := line.skip or (self.filters.standard and line_fault(text)):
            return reason
        if self.exclusion.covers(text, self._langs[0]):
            return "excluded"
        if self._checks and not is_blank(text) and self._checks[0].is_foreign(text):
            return "wrong language"
        return None

    def _translation(self, text: str, output: Translation) -> str | None:
        filters = self.filters
        if filters.standard:
            if reason := output.problem or pair_fault(text, output.text, filters.max_ratio):
                return reason
            if lost_content(text, output.text):
                return "lost content"
        if filters.min_score is not None and (output.score or 0) < filters.min_score:
            return "low score"
        if self.exclusion.covers(output.text, self._langs[1]):
            return "excluded"
        if self._checks and self._checks[1].is_foreign(output.text):
            return "wrong language"
        return None

    def translations(self, texts: Sequence[str], results: Sequence[list[Translation]]) -> list[list[str | None]]:
        verdicts = []
        for text, outputs in zip(texts, results, strict=True):
            reasons = [self._translation(text, output) for output in outputs]
            for k in range(1, len(outputs) if self.filters.standard else 0):
                if not reasons[k] and any(outputs[k].text == earlier.text for earlier in outputs[:k]):
                    reasons[k] = "same output"
            verdicts.append(reasons)
        if self._reverse:
            from sacrebleu.metrics.chrf import CHRF

            chrf = CHRF()
            passed = [(i, k) for i, reasons in enumerate(verdicts) for k, reason in enumerate(reasons) if not reason]
            returned = self._reverse.translate([results[i][k].text for i, k in passed])
            for (i, k), (back,) in zip(passed, returned, strict=True):
                if chrf.sentence_score(back.text, [texts[i]]).score < self.filters.min_round_trip:
                    verdicts[i][k] = "round trip"
        return verdicts

    def close(self) -> None:
        if self._reverse:
            self._reverse.close()
