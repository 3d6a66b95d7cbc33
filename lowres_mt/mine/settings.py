"""What a user may choose about mining."""

import re
from dataclasses import asdict, dataclass
from typing import Any

from lowres_mt.errors import InputError, require

DEFAULT_ENCODER = "sentence-transformers/LaBSE"
SPEEDS = ("exact", "fast")
SEARCHES = ("auto", "exact", "approximate")
THRESHOLD = 0.5
_LEAST_MEMORY = 64 << 20


def check_threshold(threshold: float | None) -> None:
    require(
        threshold is None or 0 <= threshold <= 1,
        f"threshold is a probability, from 0 to 1, not a margin: {threshold} cannot be one.",
    )


@dataclass(frozen=True)
class Mining:
    """`threshold` is a probability that already allows for how much of the corpus is parallel."""

    threshold: float = THRESHOLD
    speed: str = SPEEDS[0]
    match_documents: bool = False
    search: str = SEARCHES[0]
    max_memory: str = "4G"  # for the search index

    def __post_init__(self) -> None:
        check_threshold(self.threshold)
        require(self.speed in SPEEDS, f"speed must be {' or '.join(SPEEDS)}, not {self.speed}.")
        require(self.search in SEARCHES, f"search must be one of {', '.join(SEARCHES)}, not {self.search}.")
        require(self.max_bytes >= _LEAST_MEMORY, f"max-memory must be at least 64M, not {self.max_memory}.")

    @property
    def max_bytes(self) -> int:
        size = re.fullmatch(r"(\d+(?:\.\d+)?) ?([KMGT])i?B?", str(self.max_memory).strip(), re.IGNORECASE)
        if not size:
            raise InputError(f"max-memory takes a size with its unit, such as 500M or 8G, not {self.max_memory}.")
        return round(float(size[1]) * 1024.0 ** " KMGT".index(size[2].upper()))

    @property
    def scoring(self) -> dict[str, Any]:
        """What the scores depend on."""
        return {name: value for name, value in asdict(self).items() if name != "threshold"}
