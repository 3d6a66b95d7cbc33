"""What a run of `train miner` did."""

from dataclasses import dataclass, field

from lowres_mt.jobs.summary import counted, listed


@dataclass(frozen=True)
class MinerReport:
    output: str
    pairs_read: int
    pairs: int
    dropped: dict[str, int]
    monolingual_sentences: list[int]
    mined: list[int]  # pairs, in each round
    validation_pairs: int
    updates: int  # of the last stage
    seconds: float  # of this run alone
    retrieval: float | None = None  # the percentage of validation sources whose nearest target is their own
    f1: float | None = None  # on corpora simulated from the validation pairs, which the classifier was fitted to
    filters: dict[str, dict[str, float]] = field(default_factory=dict)  # true_pairs_discarded and f1_change of each
    filters_on: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        dropped = f" Left out: {listed(self.dropped)}." if self.dropped else ""
        lines = [f"{counted(self.pairs_read, 'pair')} read, {self.pairs:,} trained on.{dropped}"] * bool(
            self.pairs_read
        )
        if any(self.monolingual_sentences):
            rounds = f" Pairs mined in each round: {'; '.join(f'{n:,}' for n in self.mined)}." if self.mined else ""
            lines.append(
                f"Monolingual sentences: {' and '.join(f'{n:,}' for n in self.monolingual_sentences)}.{rounds}"
            )
        for name, found in self.filters.items():
            lines.append(
                f"The {name.replace('_', '-')} filter is {'on' if name in self.filters_on else 'off'}. It discards "
                f"{found['true_pairs_discarded']:.1f}% of true pairs, and changes F1 by {found['f1_change']:+.1f}."
            )
        if self.retrieval is not None:
            mining = "" if self.f1 is None else f"; simulated mining F1 {self.f1:.1f}"
            lines.append(
                f"On {counted(self.validation_pairs, 'held-out pair')}: {self.retrieval:.1f}% retrieved{mining}."
            )
        return "\n".join([*lines, f"{counted(self.updates, 'update')} -> {self.output} ({self.seconds:,.0f} s)."])
