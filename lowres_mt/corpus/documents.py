"""Documents: JSONL with a `text` field, or a folder of text files."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from lowres_mt.corpus import jsonl
from lowres_mt.corpus.files import display_name, ending, read_records
from lowres_mt.corpus.patterns import Pattern
from lowres_mt.corpus.records import PathLike
from lowres_mt.errors import InputError

_FINISHED = Pattern(r"[\p{Sentence_Terminal}។…:][\p{Pf}\p{Pe}\"']*$")
_UNSPACED = Pattern(r"[\p{Han}\p{Hiragana}\p{Katakana}，、]")


class Document(NamedTuple):
    id: str
    file: str
    title: str
    paragraphs: list[tuple[int, str]]  # each with the number of its first line in the file


def _paragraphs(lines: Iterable[tuple[int, str]]) -> list[tuple[int, str]]:
    """Join lines that were wrapped in the middle of a sentence."""
    paragraphs: list[tuple[int, list[str]]] = []
    previous = ""
    for number, line in lines:
        line = line.strip()
        if line:
            unfinished = previous and not _FINISHED.search(previous[-8:])
            if unfinished and (line[0].islower() or previous[-1] in ",，、" or len(paragraphs[-1][1]) > 1):
                paragraphs[-1][1].append(line if _UNSPACED.match(previous[-1]) else " " + line)
            else:
                paragraphs.append((number, [line]))
        previous = line
    return [(number, "".join(parts)) for number, parts in paragraphs]


def _from_jsonl(path: PathLike, encoding: str) -> Iterator[Document]:
    for number, record in jsonl.read_objects(path, encoding):
        text, title, name = record.get("text", 0), record.get("title") or "", record.get("id")
        if not isinstance(text, str | None) or not isinstance(title, str):
            raise InputError(
                f'{display_name(path)}, line {number:,}: a document needs a "text" field that is a string, '
                f'and "title", if present, must be one too. Its fields: {", ".join(record) or "none"}.'
            )
        paragraphs = _paragraphs((number, line) for line in (text or "").split("\n"))
        yield Document(str(number if name is None else name), display_name(path), title, paragraphs or [(number, "")])


def read_documents(path: PathLike, encoding: str) -> Iterator[Document]:
    folder = Path(path)
    if not folder.is_dir():
        yield from _from_jsonl(path, encoding)
        return
    for file in sorted(folder.rglob("*")):
        name = file.relative_to(folder)
        if file.is_file() and not any(part.startswith(".") for part in name.parts):
            if ending(file) in jsonl.ENDINGS:
                yield from _from_jsonl(file, encoding)
            else:
                paragraphs = _paragraphs(read_records(file, encoding))
                yield Document(name.as_posix(), str(file), "", paragraphs or [(1, "")])
