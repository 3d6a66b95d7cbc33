"""Where a job's chunks run, if not all in this process."""

import re
from dataclasses import dataclass

from lowres_mt.errors import require


@dataclass(frozen=True)
class Spread:
    """`shard` is "I/N", with I from 0. `ray` is the address of a running cluster.

    `processes` are on this machine. None takes as many as it needs to keep one GPU busy.
    """

    shard: str | None = None
    ray: str | None = None
    processes: int | None = 1

    def __post_init__(self) -> None:
        well_formed = self.shard is None or re.fullmatch(r"\s*\d{1,9}\s*/\s*\d{1,9}\s*", str(self.shard))
        require(well_formed, f"A shard is written I/N, such as 0/4, not {self.shard}.")
        index, count = self.place
        require(index < count, f"There is no shard {self.shard}: they are numbered from 0 to N - 1.")
        require(self.processes is None or self.processes > 0, "processes must be at least 1.")
        require(self.ray is None or self.processes in (None, 1), "Choose --ray or --processes, not both.")
        require(self.ray not in ("", "local"), "--ray takes a running cluster: HOST:PORT, or auto. Or use --processes.")

    @property
    def place(self) -> tuple[int, int]:
        index, count = map(int, (self.shard or "0/1").split("/"))
        return index, count

    def share(self, total: int) -> range:
        """This shard's run of `total` things. Shards follow one another, so joining them needs no sorting."""
        index, count = self.place
        return range(total * index // count, total * (index + 1) // count)
