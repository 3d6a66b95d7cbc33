"""Known pairs, against which a result is measured."""

import os
import re
from collections.abc import Iterable, Iterator

from xxhash import xxh3_128_hexdigest

from lowres_mt.corpus import languages
from lowres_mt.corpus.files import check_exists, read_lines
from lowres_mt.corpus.filters import has_letters
from lowres_mt.corpus.normalise import is_blank, standard_spelling
from lowres_mt.corpus.parallel import Langs, Parallel, files_of, holds_pairs
from lowres_mt.corpus.records import Line, PathLike
from lowres_mt.errors import require
from lowres_mt.mine.side import sentence_key

_LINE_NUMBER = re.compile(r'\s*"?0*([1-9][0-9]{0,15})(?:\.0+)?"?\s*')


class Gold:
    """A file of sentence pairs, or of pairs of line numbers. A copy of the right sentence counts as right."""

    def __init__(self, path: PathLike, langs: Langs, encoding: str) -> None:
        self.name, self._langs = os.fspath(path), langs
        for file in files_of(path, langs):
            check_exists(file)
        if holds_pairs(path, encoding):
            parallel = Parallel(path, langs, encoding)
            self.files, rows = parallel.files, [(pair.line or 0, [pair.source, pair.target]) for pair in parallel]
        else:
            lines = enumerate(map(str.strip, read_lines(path, encoding)), 1)
            self.files, rows = [self.name], [(n, line.split("\t" if "\t" in line else None)) for n, line in lines]
        rows = [(number, row) for number, row in rows if not all(map(is_blank, row))]
        require(rows, f"{path} holds no pairs.")
        self.numbered = 2 * sum(not has_letters("".join(row)) for _, row in rows) > len(rows)
        self._rows = [self._parsed(number, row) for number, row in rows]
        self.fingerprint = xxh3_128_hexdigest(repr(self._rows).encode())
        self._keys: tuple[dict[int, int], dict[int, int]] = {}, {}

    def _parsed(self, number: int, row: list[str]) -> list[int]:
        figures = [_LINE_NUMBER.fullmatch(cell) for cell in row]
        require(
            len(row) == 2 and (all(figures) if self.numbered else not any(map(is_blank, row))),
            f"{self.name}, line {number:,}: expected two {'line numbers, from 1' if self.numbered else 'sentences'}, "
            "with a tab between them.",
        )
        if self.numbered:
            return [int(figure[1]) for figure in figures if figure]
        return [self.key(cell, side) for side, cell in enumerate(row)]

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
