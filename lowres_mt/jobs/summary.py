"""What became of every line of a job."""

from collections import Counter
from dataclasses import dataclass, field, fields
from typing import Any


def listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in Counter(counts).most_common())


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def differences(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    """The keys whose values differ. `settings` is looked into."""
    keys = [key for key in {**old, **new} if old.get(key) != new.get(key)]
    inner = differences(old["settings"], new["settings"]) if "settings" in keys else []
    return [key for key in keys if key != "settings"] + inner


def named(keys: list[str]) -> str:
    return ", ".join(key.removesuffix("_fingerprint").replace("_", " ") for key in keys)


def trimmings(count: int) -> str:
    return f" Trimmed: {count:,} datelines, credits and end marks." if count else ""


@dataclass
class Tally:
    """`lines` equals `kept` plus all of `left_out`."""

    lines: int = 0
    kept: int = 0  # lines that gave at least one result
    written: int = 0
    left_out: dict[str, int] = field(default_factory=dict)  # lines, by reason
    outputs_left_out: dict[str, int] = field(default_factory=dict)  # further outputs of a line, by reason
    flagged: dict[str, int] = field(default_factory=dict)  # written all the same, by what is wrong
    scores: dict[str, int] = field(default_factory=dict)  # scored pairs, by each threshold that they reach

    def add(self, other: Tally) -> None:
        for name, value in vars(other).items():
            mine = getattr(self, name)
            setattr(self, name, mine + value if isinstance(value, int) else dict(Counter(mine) + Counter(value)))


@dataclass
class Summary(Tally):
    output: str = "-"
    unit: str = "line"
    trimmed: int = 0  # datelines, credits and end marks
    resumed: int = 0  # lines that an earlier run had done
    seconds: float = 0.0
    sharded: bool = False

    @property
    def lines_per_second(self) -> float:
        return (self.lines - self.resumed) / self.seconds if self.seconds else 0.0

    def record(self, runs: list[dict[str, Any]]) -> dict[str, Any]:
        """Its part of a manifest. `runs` are the machines that did the work."""
        speed = {"seconds": round(self.seconds, 2), "lines_per_second": round(self.lines_per_second, 1)}
        return {
            "counts": {**{entry.name: getattr(self, entry.name) for entry in fields(Tally)}, "trimmed": self.trimmed},
            "speed": {**speed, "resumed_lines": self.resumed},
            "runs": runs,
            "changed_between_runs": sorted({key for run in runs for key in differences(runs[0], run)}),
        }

    def __str__(self) -> str:
        place = "" if self.output == "-" else f" in {self.output}"
        if not self.lines:
            cause = "There are more shards than chunks, and this one got none" if self.sharded else "The input is empty"
            return f"{cause}: 0 {self.unit}s{place}."
        pace = "already done" if self.resumed == self.lines else f"{self.lines_per_second:,.0f} lines/s"
        if 0 < self.resumed < self.lines:
            pace += f"; resumed after {self.resumed:,}"
        text = f"{counted(self.lines, 'line')} -> {counted(self.written, self.unit)}{place} ({pace})."
        for label, counts in (
            ("Left out", self.left_out),
            ("Further outputs left out", self.outputs_left_out),
            ("Check", self.flagged),
        ):
            if counts:
                text += f" {label}: {listed(counts)}."
        return text + trimmings(self.trimmed)
