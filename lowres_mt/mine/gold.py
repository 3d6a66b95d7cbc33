"""Known pairs, against which a result is measured."""

import os
from collections.abc import Iterable, Iterator

from xxhash import xxh3_128_hexdigest

from lowres_mt.corpus import languages
from lowres_mt.corpus.files import check_exists, read_lines
from lowres_mt.corpus.normalise import is_blank, standard_spelling
from lowres_mt.corpus.parallel import Langs, Parallel, files_of, holds_pairs
from lowres_mt.corpus.records import Line, PathLike
from lowres_mt.errors import require
from lowres_mt.mine.side import sentence_key


class Gold:
    """A file of sentence pairs, or of pairs of line numbers. A copy of the right sentence counts as right."""

    def __init__(self, path: PathLike, langs: Langs, encoding: str) -> None:
        self.name, self._langs = os.fspath(path), langs
        for file in files_of(path, langs):
            check_exists(file)
        if holds_pairs(path, encoding):
            parallel = Parallel(path, langs, encoding)
            self.files, rows = parallel.files, [[pair.source, pair.target] for pair in parallel]
        else:
            self.files = [self.name]
            rows = [line.split("\t" if "\t" in line else None) for line in read_lines(path, encoding)]
        rows = [row for row in rows if not all(map(is_blank, row))]
        require(rows, f"{path} holds no pairs.")
        require(
            all(len(row) == 2 and not any(map(is_blank, row)) for row in rows),
            f"Each line of {path} must hold two line numbers, or two sentences, with a tab between them.",
        )
        self.numbered = all(cell.strip().isdecimal() for row in rows for cell in row)
        self._rows = [
            [int(cell) if self.numbered else self.key(cell, side) for side, cell in enumerate(row)] for row in rows
        ]
        require(not self.numbered or min(map(min, self._rows)) > 0, f"{path} names line 0. Lines count from 1.")
        self.fingerprint = xxh3_128_hexdigest(repr(self._rows).encode())
        self._keys: tuple[dict[int, int], dict[int, int]] = {}, {}

    def key(self, text: str, side: int) -> int:
        return sentence_key(standard_spelling(text, languages.base(self._langs[side])))

    def watch(self, lines: Iterable[Line], side: int) -> Iterator[Line]:
        """Pass one side's lines on, and note those that the gold numbers."""
        wanted = {row[side] for row in self._rows} if self.numbered else set()
        last = 0
        for line in lines:
            require(
                not wanted or (line.document is None and line.number > last),
                f"{self.name} holds line numbers, which need one file of lines a side. Give the sentences themselves.",
            )
            last = line.number
            if last in wanted:
                self._keys[side][last] = self.key(line.text, side)
            yield line
        missing = wanted - self._keys[side].keys()
        require(
            not missing,
            f"{self.name} names line {max(missing, default=0):,} of the {self._langs[side]} side, which it lacks.",
        )

    @property
    def pairs(self) -> set[tuple[int, int]]:
        """As keys, once both sides have been watched."""
        if self.numbered:
            return {(self._keys[0][source], self._keys[1][target]) for source, target in self._rows}
        return {(source, target) for source, target in self._rows}
