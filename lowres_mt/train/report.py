"""What a training run did."""

from dataclasses import dataclass

from lowres_mt.jobs.summary import counted, listed


@dataclass(frozen=True)
class TrainingReport:
    """`pairs_read` equals `pairs` plus all of `dropped`. BLEU and chrF are the export's, greedy, on validation."""

    output: str
    pairs_read: int
    pairs: int
    dropped: dict[str, int]
    times_seen: float  # each real pair
    synthetic_pairs: int
    synthetic_times_seen: float
    synthetic_dropped: dict[str, int]
    validation_pairs: int
    vocabulary: int
    parameters: int
    dropout: float
    updates: int
    stopped_early: bool
    averaged: list[int]
    seconds: float
    validation_loss: float
    bleu: float
    chrf: float

    def __str__(self) -> str:
        lines = []
        if self.pairs_read:
            dropped = f" Left out: {listed(self.dropped)}." if self.dropped else ""
            lines.append(
                f"{counted(self.pairs_read, 'pair')} -> {self.pairs:,} trained on, "
                f"each seen {self.times_seen:.1f} times.{dropped}"
            )
        if self.synthetic_pairs:
            dropped = f" Left out of those read: {listed(self.synthetic_dropped)}." if self.synthetic_dropped else ""
            lines.append(
                f"{counted(self.synthetic_pairs, 'synthetic pair')}, "
                f"each seen {self.synthetic_times_seen:.2f} times.{dropped}"
            )
        lines.append(
            f"{counted(self.updates, 'update')} in {self.seconds / 60:.1f} minutes"
            f"{' (stopped early)' if self.stopped_early else ''} -> {self.output} "
            f"({self.parameters / 1e6:.1f}M parameters, {self.vocabulary:,} pieces). "
            f"On {counted(self.validation_pairs, 'validation pair')}: BLEU {self.bleu:.1f}, chrF {self.chrf:.1f}."
        )
        return "\n".join(lines)
