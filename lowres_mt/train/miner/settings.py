"""Settings for `train miner`. A size or rate left as None follows the preset."""

from dataclasses import asdict, dataclass, replace

from lowres_mt.errors import require
from lowres_mt.train.settings import Optimiser

PARTS = ("word-vectors", "alignment", "refinement", "position", "pos", "lstm", "classifier", "contrastive", "retrieval")
FILTERS = ("length-ratio", "cooccurrence", "pos-difference")
TAGGERS = ("auto", "stanza", "none")


@dataclass(frozen=True)
class MinerPreset:
    optimiser: Optimiser
    batch: int  # pairs
    epochs: float
    width: int = 0
    lstm: int = 0
    feed_forward: int = 0


MINER_PRESETS = {
    "fast": MinerPreset(Optimiser("adagrad", 0.5, "linear", 1, 0, 0.0, clip=0), 1024, 6, width=256),
    "paper": MinerPreset(Optimiser("adam", 0.002, "none", 1, 0, 0.0, clip=5), 128, 10, 512, 512, 256),
    "adapt": MinerPreset(Optimiser("adam", 0.0001, "linear", 100, 0.1, 0.01), 16, 4),
}


@dataclass(frozen=True)
class MinerSettings:
    preset: str = "fast"
    rounds: int | None = None  # of mining the monolingual text and training again
    teacher_sentences: int = 20_000  # for the teacher to read at first, and at most in each round
    without: tuple[str, ...] = ()  # of PARTS
    tagger: str = TAGGERS[0]
    filters: tuple[str, ...] | None = None  # of FILTERS; None takes those that raise F1
    max_length_ratio: float = 2.0
    min_cooccurrence: float = 0.5
    max_pos_difference: int = 2
    width: int | None = None
    lstm: int | None = None
    feed_forward: int | None = None
    batch: int | None = None
    epochs: float | None = None
    learning_rate: float | None = None

    def __post_init__(self) -> None:
        chosen = [("preset", [self.preset], MINER_PRESETS), ("tagger", [self.tagger], TAGGERS)]
        for option, values, known in *chosen, ("without", self.without, PARTS), ("filter", self.filters or (), FILTERS):
            for value in values:
                require(value in known, f"--{option} takes one of {', '.join(known)}, not {value}.")
        for name, value in asdict(self).items():
            may_be_zero = name in ("rounds", "min_cooccurrence", "max_pos_difference")
            if type(value) in (int, float):
                require(value > 0 or (value == 0 and may_be_zero), f"{name.replace('_', '-')} must be above 0.")
        require(self.max_length_ratio >= 1 >= self.min_cooccurrence, "A ratio is at least 1, and a share at most 1.")
        require(self.sizes.batch >= 2, "batch must be at least 2.")
        require(self.uses("classifier") or self.uses("contrastive"), "Keep the classifier or the contrastive loss.")
        preset = MINER_PRESETS[self.preset]
        foreign = [
            name for name in ("width", "lstm", "feed_forward") if getattr(self, name) and not getattr(preset, name)
        ]
        foreign += [part for part in self.without if self.preset != "paper" and part != "retrieval"]
        require(not foreign, f"The preset {self.preset} has no {' or '.join(foreign).replace('_', '-')}.")

    def uses(self, part: str) -> bool:
        return part not in self.without

    @property
    def sizes(self) -> MinerPreset:
        preset = MINER_PRESETS[self.preset]
        given = {name: value for name, value in asdict(self).items() if value is not None and hasattr(preset, name)}
        rate = self.learning_rate or preset.optimiser.learning_rate
        return replace(preset, **given, optimiser=replace(preset.optimiser, learning_rate=rate))

    @property
    def limits(self) -> dict[str, float]:
        """By the name of the feature that each filter reads."""
        values = self.max_length_ratio, self.min_cooccurrence, self.max_pos_difference
        return {name.replace("-", "_"): value for name, value in zip(FILTERS, values, strict=True)}
