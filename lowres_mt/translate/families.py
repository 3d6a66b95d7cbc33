"""Model families: how each is told which languages to translate between."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any

from lowres_mt.corpus import languages

_T5_NAMES = {"en": "English", "de": "German", "fr": "French", "ro": "Romanian"}
# T5's vocabulary lacks these capitals, so it writes "Ärzte" as "<unk>rzte", in one German news sentence
# in fifty. What follows tells which it meant.
_T5_CAPITALS = {
    "de": {
        "Ä": r"gy|g[äi]|nder|ngst|hn|hr|r[zgm]|ra\b|u[ßs]|th|lte[rs]|mter|pfel|qu|ck|cht|st(?:het|en?\b)",
        "Ö": r"ff|k[ou]|l|sterr|stl|strog|rt|de\b|fen",
    },
    "fr": {"À": r" [a-z\d]", "Ç": r"a\b", "Ê": r"t(?:re|es)", "Â": r"g[eé]|me"},
    "ro": {"Ș": r"i\b|ef|edin|co[al]|tii|tir|ase|apte|omaj", "Ț": r"[aă]r[aăi]|in[eât]"},
}


@dataclass(frozen=True)
class Family:
    """The templates take `reads` and `writes`, the two languages as the model spells them."""

    tag: str | None = None  # the pattern of a language tag in the vocabulary; its group is the code
    source_tag: str = ""
    source_text: Callable[[str, str], str] = lambda reads, writes: ""
    target_tag: str = ""
    ends_source: bool = True
    overflows_float16: bool = False
    missing_capitals: dict[str, dict[str, str]] = field(default_factory=dict)


FAMILIES = {
    "marian": Family(r">>(\w+)<<", source_tag=">>{writes}<<"),
    "m2m100": Family(r"__([a-z]{2,3})__", "__{reads}__", target_tag="__{writes}__"),
    "nllb": Family(r"([a-z]{3}_[A-Z][a-z]{3})", "{reads}", target_tag="{writes}"),
    "mbart": Family(r"([a-z]{2}_[A-Z]{2})", "{reads}", target_tag="{writes}"),
    "madlad": Family(r"<2([a-z]{2,3}(?:_\w+)?)>", source_text=lambda _, writes: f"<2{writes}>", overflows_float16=True),
    "t5": Family(
        source_text=lambda reads, writes: f"translate {_T5_NAMES[reads]} to {_T5_NAMES[writes]}:",
        overflows_float16=True,
        missing_capitals=_T5_CAPITALS,
    ),
    # One language pair, and config.json says whether the source is ended: ours, OpenNMT's and fairseq's.
    "plain": Family(ends_source=False),
}


def tagged_languages(family: str, vocabulary: Collection[str]) -> list[str]:
    pattern = FAMILIES[family].tag
    found = map(re.compile(pattern).fullmatch, vocabulary) if pattern else ()
    return sorted(tag[1] for tag in found if tag)


def _stated(code: Any) -> list[str]:
    """An OPUS-MT tokenizer may name a group of languages, such as "roa". Only two-letter ones are sure."""
    return [code] if isinstance(code, str) and languages.is_code(code) and len(languages.base(code)) == 2 else []


def recognise(
    vocabulary: Collection[str], tokenizer_config: dict[str, Any], marian: bool
) -> tuple[str, list[str], list[str]]:
    """The family of a model that does not describe itself, and the languages that it reads and writes."""
    if marian:
        writes = tagged_languages("marian", vocabulary) or _stated(tokenizer_config.get("target_lang"))
        return "marian", _stated(tokenizer_config.get("source_lang")), writes
    for family in "m2m100", "nllb", "mbart", "madlad":
        if len(codes := tagged_languages(family, vocabulary)) >= 2:
            return family, codes, codes
    if "<extra_id_0>" in vocabulary:
        return "t5", ["en"], ["de", "fr", "ro"]
    return "plain", [], []


def direction(model: str, reads: list[str], writes: list[str], from_lang: str, to_lang: str) -> tuple[str, str]:
    """The model's own codes for the two languages. Where it does not list them, the caller's stand."""
    return (
        languages.choose(from_lang, reads, f"{model} cannot read", any_script=True) if reads else from_lang,
        languages.choose(to_lang, writes, f"{model} cannot write") if writes else to_lang,
    )
