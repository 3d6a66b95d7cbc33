"""What mining and scoring found."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lowres_mt.jobs.summary import Summary, counted, listed, trimmings
from lowres_mt.mine.vectors import Matrix

_SHOWN = (0.1, 0.3, 0.5, 0.7, 0.9, 0.99)


class Cut(NamedTuple):
    """What a threshold keeps. `right` and `gold` count known pairs, where there are any."""

    threshold: float
    pairs: int
    right: int = 0
    gold: int = 0

    @property
    def precision(self) -> float:
        return 100 * self.right / max(1, self.pairs)

    @property
    def recall(self) -> float:
        return 100 * self.right / max(1, self.gold)

    @property
    def f1(self) -> float:
        return 200 * self.right / max(1, self.pairs + self.gold)


def thresholds(own: float) -> list[float]:
    return sorted({*_SHOWN, own})


def cuts(probabilities: Matrix, right: NDArray[np.bool_], gold: int, own: float) -> list[Cut]:
    kept = ((level, probabilities >= level) for level in thresholds(own))
    return [Cut(level, int(chosen.sum()), int((chosen & right).sum()), gold) for level, chosen in kept]


def _table(rows: Sequence[Cut], own: float) -> str:
    if not rows[0].gold:
        return "Pairs by threshold: " + "; ".join(f"{cut.threshold:g}: {cut.pairs:,}" for cut in rows) + "."
    lines = ["threshold      pairs  precision  recall     F1"]
    for cut in rows:
        figures = f"{cut.pairs:>10,} {cut.precision:>10.1f} {cut.recall:>7.1f} {cut.f1:>6.1f}"
        lines.append(f"{cut.threshold:>9g} {figures}{'  <- this run' if cut.threshold == own else ''}")
    return "\n".join(lines)


@dataclass
class SideSummary:
    """`sentences` equals `compared` plus all of `left_out`."""

    lang: str
    sentences: int
    compared: int
    left_out: dict[str, int]
    trimmed: int = 0

    def __str__(self) -> str:
        if not self.sentences:
            return f"{self.lang}: the input is empty."
        text = f"{self.lang}: {counted(self.sentences, 'sentence')}."
        text += f" Left out: {listed(self.left_out)}." if self.left_out else ""
        return text + trimmings(self.trimmed)


@dataclass
class MiningSummary:
    sides: list[SideSummary]
    threshold: float
    cuts: list[Cut]
    output: str = "-"
    encoded: int = 0  # sentences that the full encoder read in this run
    reused: int = 0  # those whose vectors were in the cache
    seconds: float = 0.0
    already_done: bool = False

    @property
    def cut(self) -> Cut:
        """At this run's threshold."""
        return next(cut for cut in self.cuts if cut.threshold == self.threshold)

    @property
    def written(self) -> int:
        return self.cut.pairs

    def __str__(self) -> str:
        place = "" if self.output == "-" else f" in {self.output}"
        pace = "already done" if self.already_done else f"{self.seconds:,.1f} s; {self.encoded:,} sentences encoded"
        pace += f", {self.reused:,} from the cache" if self.reused and not self.already_done else ""
        lines = [*map(str, self.sides), f"-> {counted(self.written, 'pair')}{place} ({pace})."]
        return "\n".join([*lines, _table(self.cuts, self.threshold)] if all(s.compared for s in self.sides) else lines)


@dataclass
class ScoringSummary(Summary):
    threshold: float = 0.0
    cuts: list[Cut] = field(default_factory=list)

    def __str__(self) -> str:
        return super().__str__() + (f"\n{_table(self.cuts, self.threshold)}" if self.lines else "")
