"""Output formats. A writer only renders text; jobs decide when it reaches the disk."""

import os
import re
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any, NamedTuple

from lowres_mt.corpus import jsonl, languages
from lowres_mt.corpus.files import ending, is_stream
from lowres_mt.corpus.limits import LINE_LIMIT
from lowres_mt.corpus.records import Pair, PathLike, Reject
from lowres_mt.errors import require
from lowres_mt.version import __version__

LANG = "{lang}"
_BREAKS = re.compile("[\t\n\v\f\r\x1c-\x1e\x85\u2028\u2029]")
_NOT_XML = re.compile("[\x00-\x1f\ufffe\uffff\ud800-\udfff]")


class Target(NamedTuple):
    """A file to write, or "-" for standard output."""

    path: str
    header: str = ""
    footer: str = ""


def one_line(text: str) -> str:
    return text if text.isprintable() else _BREAKS.sub(" ", text)


def _xml(text: str) -> str:
    return escape(_NOT_XML.sub(" ", one_line(text)), quote=False)


def _tsv(pair: Pair) -> str:
    score = "" if pair.score is None else f"\t{pair.score:.4f}"
    return f"{one_line(pair.source)}\t{one_line(pair.target)}{score}\n"


class PairWriter:
    """`langs` is (source, target)."""

    def __init__(
        self, path: PathLike, langs: tuple[str, str], format: str | None = None, name_files: bool = False
    ) -> None:
        name = os.fspath(path)
        self._langs, self._name_files = langs, name_files
        self._tags = [languages.bcp47(lang) for lang in langs]
        named = "aligned" if LANG in name else "tsv" if is_stream(name) else ending(name)[1:]
        named = "jsonl" if f".{named}" in jsonl.ENDINGS else named
        known = ("tsv", "jsonl", "tmx")
        require(format in (None, *known), f"The format must be tsv, jsonl or tmx, not {format}.")
        require(
            format in (None, named) or is_stream(name) or named not in (*known, "aligned"),
            f"The name {name} and the format {format} disagree.",
        )
        self.format = format or named
        require(
            self.format in (*known, "aligned"),
            f"{name} names no format for pairs. End it in .tsv, .jsonl or .tmx, or use 'name.{LANG}'.",
        )
        if self.format == "aligned":
            self.targets = [Target(name.replace(LANG, lang)) for lang in langs]
        elif self.format == "tmx":
            header = (
                '<?xml version="1.0" encoding="UTF-8"?>\n<tmx version="1.4">\n'
                f'<header creationtool="lowres-mt" creationtoolversion="{__version__}" segtype="sentence" '
                f'o-tmf="lowres-mt" adminlang="en" srclang="{self._tags[0]}" datatype="plaintext"/>\n<body>\n'
            )
            self.targets = [Target(name, header, "</body>\n</tmx>\n")]
        else:
            self.targets = [Target(name)]

    def render(self, pairs: Sequence[Pair]) -> list[str]:
        """The text for each of `targets`."""
        if self.format == "aligned":
            return [
                "".join(one_line(pair.source) + "\n" for pair in pairs),
                "".join(one_line(pair.target) + "\n" for pair in pairs),
            ]
        return ["".join(map({"tsv": _tsv, "jsonl": self._jsonl, "tmx": self._tmx}[self.format], pairs))]

    def _jsonl(self, pair: Pair) -> str:
        source, target = self._langs
        record: dict[str, Any] = {"translation": {source: pair.source, target: pair.target}}
        places = {
            "lines": (pair.source_line, pair.line),
            "files": (pair.source_file, pair.file) if self._name_files else (None, None),
            "documents": (pair.source_document, pair.document),
        }
        for field, values in places.items():
            if values != (None, None):
                record[field] = {
                    lang: value for lang, value in zip(self._langs, values, strict=True) if value is not None
                }
        if pair.score is not None:
            record["score"] = round(pair.score, 4)
        return jsonl.render(record)

    def _tmx(self, pair: Pair) -> str:
        score = "" if pair.score is None else f'<prop type="x-score">{pair.score:.4f}</prop>'
        documents = (pair.source_document, pair.document) if pair.source_line else (None, None)
        notes = ("" if name is None else f'<prop type="x-document">{_xml(name)}</prop>' for name in documents)
        sides = zip(self._tags, notes, (pair.source, pair.target), strict=True)
        variants = "".join(f'<tuv xml:lang="{tag}">{note}<seg>{_xml(text)}</seg></tuv>' for tag, note, text in sides)
        return f"<tu>{score}{variants}</tu>\n"


def render_rejects(path: PathLike, rejects: Iterable[Reject]) -> str:
    """File, line, reason, text and translation: as JSONL if the name says so, and otherwise as TSV."""
    records = (
        {
            "file": line.file,
            "line": line.number,
            "reason": reason,
            "text": line.text if len(line.text) <= LINE_LIMIT else line.text[:200] + "…",
            "translation": translation,
        }
        for line, reason, translation in rejects
    )
    if ending(path) in jsonl.ENDINGS:
        return "".join(map(jsonl.render, records))
    return "".join("\t".join(one_line(str(value)) for value in record.values()) + "\n" for record in records)
