"""An embedding table that stays on disk. LaBSE's is five times the rest of it, and a corpus uses a sliver."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lowres_mt.errors import InputError

TABLE = "table.npy"
SCALES = "table-scales.npy"


class Table:
    def __init__(self, folder: Path) -> None:
        try:
            self.rows = np.asarray(np.load(folder / TABLE, mmap_mode="r"))
            self.scales: NDArray[np.float32] = np.load(folder / SCALES)
        except (OSError, ValueError, EOFError) as error:
            raise InputError(f"{folder / TABLE} could not be loaded: {error}. Copy or export it again.") from None

    def __getitem__(self, ids: NDArray[np.integer]) -> NDArray[np.float32]:
        """(...) to (..., width)"""
        vectors: NDArray[np.float32] = self.rows[ids].astype(np.float32)
        vectors *= self.scales[ids][..., None]
        return vectors
