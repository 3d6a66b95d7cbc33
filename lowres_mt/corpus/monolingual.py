"""Monolingual input: any mix of line files, documents and pipes, as one run of lines."""

import os
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, islice
from pathlib import Path

from lowres_mt.corpus import jsonl
from lowres_mt.corpus.boilerplate import BLOCK, Boilerplate
from lowres_mt.corpus.documents import Document, read_documents
from lowres_mt.corpus.files import check_exists, display_name, ending, is_stream, read_lines
from lowres_mt.corpus.records import Line, PathLike
from lowres_mt.corpus.sentences import Splitter
from lowres_mt.errors import require

Paths = PathLike | Sequence[PathLike]


def path_list(paths: Paths) -> list[str]:
    return [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def _with_boilerplate(documents: Iterator[Document]) -> Iterator[tuple[Document, Boilerplate]]:
    latest: list[Document] = []
    while block := list(islice(documents, BLOCK)):
        latest = (latest + block)[-BLOCK:]
        repeated = Boilerplate("\n".join(text for _, text in document.paragraphs) for document in latest)
        yield from ((document, repeated) for document in block)


class Monolingual:
    """Can be read again and again if `repeatable`. `trimmed` counts the boilerplate of the last reading."""

    def __init__(self, paths: Paths, lang: str, encoding: str = "utf-8", documents: bool = False) -> None:
        self.paths = path_list(paths)
        require(self.paths, "No input was named.")
        for path in self.paths:
            check_exists(path)
            require(
                ending(path) not in (".tsv", ".csv", ".tmx"),
                f"{path} is named like a file of pairs. Give text with one sentence a line, or documents.",
            )
        self.repeatable = not any(map(is_stream, self.paths))
        self.several_files = len(self.paths) > 1 or Path(self.paths[0]).is_dir()
        self.trimmed = 0
        self._encoding, self._documents, self._split = encoding, documents, Splitter(lang)

    def __iter__(self) -> Iterator[Line]:
        self.trimmed = 0
        for are_documents, paths in groupby(self.paths, self._holds_documents):
            if are_documents:
                yield from self._sentences(chain.from_iterable(read_documents(p, self._encoding) for p in paths))
                continue
            for path in paths:
                name = display_name(path)
                for number, text in enumerate(read_lines(path, self._encoding), 1):
                    yield Line(text, number, name)

    def _holds_documents(self, path: str) -> bool:
        return self._documents or ending(path) in jsonl.ENDINGS or Path(path).is_dir()

    def _sentences(self, documents: Iterator[Document]) -> Iterator[Line]:
        for document, repeated in _with_boilerplate(documents):
            lines = [(document.paragraphs[0][0], sentence) for sentence in self._split(document.title)]
            for index, (number, paragraph) in enumerate(document.paragraphs):
                paragraph, trimmed = repeated.trim(paragraph, opening=index < 3)
                self.trimmed += trimmed
                lines += [(number, sentence) for part in paragraph.split("\n") for sentence in self._split(part)]
            for number, sentence in lines or [(document.paragraphs[0][0], "")]:
                yield Line(sentence, number, document.file, document.id)
