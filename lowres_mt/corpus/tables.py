"""Pairs from TSV, and from CSV as spreadsheets save it."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from lowres_mt.corpus import languages
from lowres_mt.corpus.files import read_records
from lowres_mt.corpus.records import Pair
from lowres_mt.errors import InputError

Row = tuple[int, list[str]]

_HEAD = 30  # lines in which to look for a header
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_SIDES = ({"source", "src"}, {"target", "tgt", "trg", "translation"})


def _names_language(cell: str, lang: str) -> bool:
    name = cell.strip()
    if not 1 < len(name) < 30 or name[-1] in ".!?。":
        return False
    code = name if languages.is_code(name) else languages.code_of_name(name)
    return bool(code and languages.match(lang, [code], any_script=True))


def _header(rows: Sequence[Row], langs: tuple[str, str]) -> tuple[int, list[int], bool] | None:
    """The header's line, the two columns, and whether it names them by language."""
    for number, cells in rows:
        by_language = [[i for i, cell in enumerate(cells) if _names_language(cell, lang)] for lang in langs]
        by_side = [[i for i, cell in enumerate(cells) if cell.strip().lower() in names] for names in _SIDES]
        for first, second in by_language, by_side:
            if len(first) == len(second) == 1 and first != second:
                return number, first + second, first is by_language[0]
        if sum(len(cell.split()) > 2 for cell in cells) >= 2:  # sentences: what follows is no header
            break
    return None


def _is_score(cell: str) -> bool:
    return re.fullmatch(r"\s*[-+]?[\d.,]+(?:[eE][-+]?\d+)?\s*", cell) is not None


def _fits_two_columns(cells: list[str]) -> bool:
    extra = [cell for cell in cells[2:] if cell.strip()]
    return not extra or (len(extra) == 1 and _is_score(extra[0]))


class Table:
    """Iterates over the pairs once. `labelled` says whether a header settles which column is which.

    TSV has no quoting, but spreadsheets add some. Unless the file is `verbatim`, plain cases of it are undone.
    """

    def __init__(self, path: str, langs: tuple[str, str], encoding: str, quoted: bool, verbatim: bool) -> None:
        self._path, self._quoted = path, quoted
        lines = (line for _, line in read_records(path, encoding))
        head = list(islice(lines, _HEAD))
        if head and re.fullmatch("sep=.", head[0]):  # Excel's hint
            head[0] = ""
        cells = [cell for line in head if line for cell in line.split("\t")[:2]]
        self._verbatim, self._all_quoted = verbatim, len(cells) > 2 and all(map(_QUOTED.fullmatch, cells))
        samples = {mark: list(self._rows(head, mark, strict=False)) for mark in (",;\t|" if quoted else "\t")}
        headers = {mark: found for mark, rows in samples.items() if (found := _header(rows, langs))}
        if verbatim:
            headers = {}
        if headers:
            mark = next(iter(headers))
            self._after, self._columns, self.labelled = headers[mark]
            self._width = len(dict(samples[mark])[self._after])
        else:
            mark = self._delimiter(samples, langs, len(head) == _HEAD) if quoted else "\t"
            self._after, self._columns, self.labelled, self._width = 0, [0, 1], False, 0
            if not quoted and any(head) and not any("\t" in line for line in head):
                raise InputError(f"{path} has no tabs. A .tsv file holds source<TAB>target on each line.")
        self._all = self._rows(chain(head, lines), mark, strict=True)

    def _delimiter(self, samples: dict[str, list[Row]], langs: tuple[str, str], cut: bool) -> str:
        fitting = []
        for mark, rows in samples.items():
            filled = [cells for _, cells in rows[: -1 if cut else None] if "".join(cells).strip()]
            if not filled:
                return mark
            if all(len(cells) >= 2 and _fits_two_columns(cells) for cells in filled):
                fitting.append(mark)
        if len(fitting) != 1:
            raise InputError(
                f"{self._path}: cannot tell which columns hold the sentences. "
                f"Add a header row that names them {langs[0]} and {langs[1]}."
            )
        return fitting[0]

    def _unquote(self, cell: str) -> str:
        plain_case = (self._all_quoted or '""' in cell) and _QUOTED.fullmatch(cell)
        return cell[1:-1].replace('""', '"') if plain_case else cell

    def _rows(self, lines: Iterable[str], mark: str, strict: bool) -> Iterator[Row]:
        if not self._quoted:
            for number, line in enumerate(lines, 1):
                cells = line.split(mark)
                yield number, cells if self._verbatim or '"' not in line else list(map(self._unquote, cells))
            return
        reader = csv.reader((line + "\n" for line in lines), delimiter=mark, skipinitialspace=True, strict=strict)
        start = 1
        try:
            for cells in reader:
                yield start, cells
                start = reader.line_num + 1
        except csv.Error as error:
            if strict:
                raise InputError(f"{self._path}, line {start:,}: not valid CSV ({error}). Check its quotes.") from None

    def __iter__(self) -> Iterator[Pair]:
        for number, cells in self._all:
            if number <= self._after or not "".join(cells).strip():
                continue
            if "".join(cells[self._width :]).strip() if self._width else not _fits_two_columns(cells):
                raise InputError(
                    f"{self._path}, line {number:,}: {len(cells)} columns are too many. "
                    "Remove the separator inside a sentence, or name the columns in a header row."
                )
            source, target = (cells[column] if column < len(cells) else "" for column in self._columns)
            yield Pair(source, target, line=number, file=self._path)
