"""Pairs from TMX."""

from collections.abc import Iterator
from typing import Any

from lxml import etree

from lowres_mt.corpus import languages
from lowres_mt.corpus.files import open_bytes
from lowres_mt.corpus.records import Pair
from lowres_mt.errors import InputError, require

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


def _text(element: Any, path: str) -> str:
    """A segment's words. Inline elements other than <hi> hold the original's formatting codes."""
    parts = [element.text or ""]
    for child in element:
        if child.tag is etree.Entity:
            raise InputError(f"{path}, line {element.sourceline:,}: {child.text} is not an entity that TMX allows.")
        if isinstance(child.tag, str) and etree.QName(child).localname == "hi":
            parts.append(_text(child, path))
        parts.append(child.tail or "")
    return "".join(parts)


def read_tmx(path: str, langs: tuple[str, str]) -> Iterator[Pair]:
    """A unit that lacks one of the languages gives a pair with that side blank."""
    seen: set[str] = set()
    complete = False
    with open_bytes(path) as file:
        try:
            for _, unit in etree.iterparse(file, tag="{*}tu", resolve_entities=False, no_network=True):
                variants = {
                    variant.get(_XML_LANG) or variant.get("lang") or "": _text(segment, path)
                    for variant in unit.iterfind("{*}tuv")
                    for segment in variant.iterfind("{*}seg")
                }
                seen.update(variants)
                first, second = (languages.match(lang, variants, any_script=True) for lang in langs)
                complete = complete or (first != second and None not in (first, second))
                source, target = variants.get(first or "?", ""), variants.get(second or "?", "")
                yield Pair(source, target if first != second else "", line=unit.sourceline, file=path)
                unit.clear()
                while unit.getprevious() is not None and (body := unit.getparent()) is not None:
                    del body[0]
        except etree.XMLSyntaxError as error:
            raise InputError(f"{path} is not well-formed TMX: {error}.") from None
    require(
        complete or not seen,
        f"{path} has no {'-'.join(langs)} pairs. Its languages: {', '.join(sorted(seen))}.",
    )
