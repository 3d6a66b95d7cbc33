"""An embedding table that stays on disk. LaBSE's is five times the rest of it, and a corpus uses a sliver."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lowres_mt.errors import InputError

TABLE = "table.npy"
SCALES = "table-scales.npy"


def load_array(path: Path) -> NDArray[Any]:
    try:
        return np.asarray(np.load(path, mmap_mode="r"))
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"{path} could not be loaded: {error}. Copy or export it again.") from None


class Table:
    def __init__(self, folder: Path) -> None:
        self.rows, self.scales = load_array(folder / TABLE), load_array(folder / SCALES)

    def __getitem__(self, ids: NDArray[np.integer]) -> NDArray[np.float32]:
        """(...) to (..., width)"""
        vectors: NDArray[np.float32] = self.rows[ids].astype(np.float32)
        vectors *= self.scales[ids][..., None]
        return vectors
