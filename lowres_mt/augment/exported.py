"""Our own parser, run from its folder on ONNX Runtime."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from lowres_mt.augment.chart import Chart, Floats, Grammar, Ids
from lowres_mt.augment.trees import Tree, joined
from lowres_mt.augment.units import SHAPES, Reader, Reading, find_units
from lowres_mt.corpus.sentences import Splitter
from lowres_mt.errors import InputError, LowresError
from lowres_mt.runtime.batching import Budget
from lowres_mt.runtime.compute import Compute, usable_cores
from lowres_mt.runtime.folder import Description, load_tokenizer, read_json
from lowres_mt.runtime.pool import Pool
from lowres_mt.runtime.sessions import open_session, place, run_session
from lowres_mt.runtime.table import Table

KIND = "parser"
SETTINGS, ENCODER, LABELS = "parser.json", "parser.onnx", "labels.onnx"
_MOST_UNITS = 160  # in one chart; a longer sentence is parsed in parts


def open_chart(folder: Path, grammar: Grammar, device: str) -> Chart:
    """The table ends with a row for each shape of word."""
    table, encoder, labels = (
        Table(folder),
        open_session(folder / ENCODER, device),
        open_session(folder / LABELS, device),
    )

    def encode(ids: Ids, shapes: Ids, mask: Floats) -> Any:
        return run_session(encoder, states=table[ids] + table[shapes - SHAPES], mask=mask)

    return Chart(grammar, encode, lambda sums: run_session(labels, sums=sums))


class ExportedParser:
    chunk_size = 200_000

    def __init__(self, folder: Path, description: Description, lang: str, compute: Compute, tokenised: bool) -> None:
        settings, (self.device, _) = read_json(folder / SETTINGS), place(compute)
        try:
            self._chart = open_chart(folder, Grammar(**settings["grammar"]), self.device)
            self._reader, self._room = Reader(load_tokenizer(folder), settings["marks"]), settings["max_tokens"] - 2
            check = settings["check"]
        except KeyError, TypeError:
            raise InputError(f"{folder / SETTINGS} is missing or damaged. Copy the model again.") from None
        self.fingerprint: str = description.made["fingerprint"]
        self.threads = compute.threads or usable_cores()
        self._pool, self._tokenised = Pool(self.threads, "parser"), tokenised
        self._split = (lambda text: [text]) if tokenised else Splitter(lang)
        self._budget = Budget(compute.batch_tokens or (16_384 if self.device == "cuda" else 700))
        # 8-bit arithmetic that is right on one processor can overflow on another.
        if abs(probe(self._chart, check["ids"]) - check["gaps"]).mean() > check["tolerance"]:
            raise LowresError(f"{folder} gives wrong scores on this machine. Train or export it again here.")

    def _readings(self, text: str) -> Iterator[Reading]:
        at = 0
        for sentence in self._split(text):
            at = text.index(sentence, at) + len(sentence)
            units = find_units(text, at - len(sentence), at)
            while units:
                count = min(len(units), _MOST_UNITS)
                while len((reading := self._reader(text, units[:count])).ids) > self._room + 2:
                    count = count * 3 // 4
                if count < len(units):  # end at a space, if there is one
                    count = next((n for n in range(count, count // 2, -1) if units[n][0] > units[n - 1][1]), count)
                    reading = self._reader(text, units[:count])
                yield reading
                units = units[count:]

    def parse(self, texts: Sequence[str]) -> list[Tree]:
        owned = [(number, reading) for number, text in enumerate(texts) for reading in self._readings(text)]
        trees = self._budget.run(
            [len(reading.ids) for _, reading in owned],
            lambda rows: self._chart.parse([owned[row][1] for row in rows], self._tokenised),
            self._pool,
        )
        lines = {
            number: [trees[row] for row in rows] for number, rows in groupby(range(len(owned)), lambda r: owned[r][0])
        }
        return [joined(text, lines.get(number, [])) for number, text in enumerate(texts)]

    def close(self) -> None:
        self._pool.close()


def probe(chart: Chart, ids: list[int]) -> Floats:
    """Some of the network's output for one sentence."""
    row = np.array([ids])
    return chart.encode(row, np.ones_like(row), np.ones(row.shape, np.float32))[0, :4, ::16]
