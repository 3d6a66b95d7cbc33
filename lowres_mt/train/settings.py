"""Settings for training. A size or rate left as None follows the preset, and the amount of data."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from lowres_mt.augment.settings import TRAINING_METHODS
from lowres_mt.errors import require
from lowres_mt.networks.shape import Shape


@dataclass(frozen=True)
class Schedule:
    """How long the loop runs, and how it picks its result. With both limits, the nearer one counts."""

    max_updates: int | None = None
    max_minutes: float | None = None
    validate_every: int | None = None  # updates
    patience: int = 8  # validations without a gain before it winds down; 0 never does
    average: int = 4  # the best checkpoints to average
    seed: int = 1

    def __post_init__(self) -> None:
        for name in "max_updates", "max_minutes", "validate_every", "average":
            value = getattr(self, name)
            require(value is None or 0 < value < 1e12, f"{name.replace('_', '-')} must be above 0.")
        require(self.patience >= 0 and self.seed >= 0, "patience and seed must not be negative.")


@dataclass(frozen=True)
class Optimiser:
    name: str  # muon, adam or adagrad
    learning_rate: float
    decay: str  # linear, inverse-sqrt or none
    warmup: int  # updates, but at most `warmup_share` of the run
    warmup_share: float
    weight_decay: float | None  # None suits it to the amount of data
    clip: float = 1.0


@dataclass(frozen=True)
class Preset:
    shape: Shape
    optimiser: Optimiser
    batch_tokens: int
    dropout: float | None = None  # None grows with the number of times that a pair is seen
    merges: int | None = None  # None grows with the text


_MUON = Optimiser("muon", 0.005, "linear", 500, 0.05, None)
_PAPER = Optimiser("adam", 0.0005, "inverse-sqrt", 4000, 0.25, 0.0001)

PRESETS = {
    "fast": Preset(Shape(4, 2, 256, 768, 4), _MUON, 2400),
    "paper-base": Preset(Shape(6, 6, 512, 2048, 8, pre_norm=False), _PAPER, 4096, 0.3, 10_000),
    "paper-small": Preset(Shape(6, 6, 512, 1024, 4, pre_norm=False), _PAPER, 4096, 0.3, 10_000),
    "tiny": Preset(Shape(2, 1, 64, 128, 4), replace(_MUON, learning_rate=0.01, weight_decay=0.01), 600, 0.0),
}


@dataclass(frozen=True)
class TranslatorSettings:
    preset: str = "fast"
    encoder_layers: int | None = None
    decoder_layers: int | None = None
    width: int | None = None
    feed_forward: int | None = None
    heads: int | None = None
    vocabulary: int | None = None  # pieces in all, the 256 bytes among them
    batch_tokens: int | None = None
    dropout: float | None = None
    label_smoothing: float = 0.1
    optimiser: str | None = None
    learning_rate: float | None = None
    warmup: int | None = None
    weight_decay: float | None = None
    clip: float | None = None
    synthetic_share: float = 0.4  # of the pairs in a batch, at most
    final_share: float = 0.15  # of the updates: the last ones, on real pairs alone
    tag: bool = True  # mark synthetic sources
    filter: bool = True  # drop junk, copied, looping, lopsided and repeated pairs
    augment: str | None = None  # a word method, for the real pairs
    augment_rate: float | None = None

    def __post_init__(self) -> None:
        require(self.preset in PRESETS, f"The preset must be one of {', '.join(PRESETS)}, not {self.preset}.")
        require(self.optimiser in (None, "muon", "adam"), "The optimiser must be muon or adam.")
        methods = ", ".join(TRAINING_METHODS)
        require(self.augment in (None, *TRAINING_METHODS), f"augment must be one of {methods}, not {self.augment}.")
        require(
            self.augment_rate is None or (self.augment and self.augment_rate < 1),
            "augment-rate is a share, and needs augment.",
        )
        shares = "dropout", "label_smoothing", "final_share", "synthetic_share"
        for name, value in asdict(self).items():
            if type(value) in (int, float):
                option = name.replace("_", "-")
                require(name not in shares or 0 <= value < 1, f"{option} must be at least 0 and under 1.")
                require(value > 0 or (value == 0 and name in (*shares, "weight_decay")), f"{option} must be above 0.")
        width, heads = self.shape.width, self.shape.heads
        require(
            width % heads == 0 == width % 2, f"The width ({width}) must be even, and a multiple of heads ({heads})."
        )

    def overriding[Settings: (Optimiser, Shape)](self, base: Settings, **more: Any) -> Settings:
        given = {name: value for name, value in (asdict(self) | more).items() if value is not None}
        return replace(base, **{name: value for name, value in given.items() if hasattr(base, name)})

    @property
    def shape(self) -> Shape:
        return self.overriding(PRESETS[self.preset].shape)

    @property
    def optimiser_settings(self) -> Optimiser:
        return self.overriding(PRESETS[self.preset].optimiser, name=self.optimiser, warmup_share=self.warmup and 1.0)


@dataclass(frozen=True)
class LmSettings:
    layers: int = 2
    width: int = 128
    vocabulary: int = 20_000  # words, of those that occur twice

    def __post_init__(self) -> None:
        require(min(self.layers, self.width, self.vocabulary) > 0, "layers, width and vocabulary must be above 0.")
        require(self.width % 32 == 0, "The width must be a multiple of 32.")

    @property
    def shape(self) -> Shape:
        return Shape(self.layers, 0, self.width, 4 * self.width, self.width // 32)
