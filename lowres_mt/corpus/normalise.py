"""Normal forms, for a model's input and for comparing sentences. Never for what is written out."""

import re
import unicodedata
from functools import cache
from typing import Any

from lowres_mt.corpus.patterns import Pattern

_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\ufeff\ud800-\udfff]")
_TONE_BEFORE_VOWEL = re.compile("([ou])([\u0300\u0301\u0303\u0309\u0323])([aey])")
_TONE_ON_LAST = re.compile(r"(?:o[àáảãạèéẻẽẹ]|(?<!q)u[ỳýỷỹỵ])\b", re.IGNORECASE)
_WIDE = re.compile("[０-９Ａ-Ｚａ-ｚ％]+|(?<=[0-9０-９])．")
_NOT_WORD = Pattern(r"[^\p{L}\p{M}\p{N}]+")
_ASCII_NOT_WORD = bytes(code for code in range(128) if not chr(code).isalnum())


def is_blank(text: str) -> bool:
    return not text.strip().strip("\u200b\u200c\u200d\u200e\u200f\u2060\ufeff ")


def for_model(text: str) -> str:
    """Composed characters, single spaces, and no control characters."""
    if not text.isprintable():
        text = _INVISIBLE.sub("", text)
    return unicodedata.normalize("NFC", " ".join(text.split()))


@cache
def _simplifier() -> Any:
    from opencc import OpenCC

    return OpenCC("t2s")


def standard_spelling(text: str, language: str) -> str:
    """`for_model`, in one spelling: simplified Chinese, hòa for hoà, Đ for Ð, letters and digits of normal width.

    A headline in capitals, which encoders read badly, gets small letters.
    """
    text = for_model(text)
    if text.isupper() and text.count(" ") > 1 and 2 * sum(map(str.isupper, text)) > len(text):
        text = text.replace("İ", "i").capitalize()
    if text.isascii():
        return text
    text = _WIDE.sub(lambda wide: unicodedata.normalize("NFKC", wide[0]), text)
    if language == "zh":
        return str(_simplifier().convert(text))
    if language in ("km", "lo", "my", "th"):  # where it parts words
        return " ".join(text.replace("\u200b", " ").split())
    if language == "vi":
        return _TONE_ON_LAST.sub(lambda found: _tone_on_first(found[0]), text.replace("Ð", "Đ").replace("ð", "đ"))
    return text


@cache
def _tone_on_first(vowels: str) -> str:
    first, second, tone = list(unicodedata.normalize("NFD", vowels))
    return unicodedata.normalize("NFC", first + tone + second)


def duplicate_key(text: str) -> str:
    """Equal for texts that differ in case, spacing, width, composition or Vietnamese spelling."""
    text = "".join(text.split())
    if text.isascii():
        return text.lower()
    text = unicodedata.normalize("NFKD", text).casefold().replace("ð", "đ").replace("\u200b", "")
    return _TONE_BEFORE_VOWEL.sub(r"\1\3\2", text)  # hòa is hoà


def loose_key(text: str) -> str:
    """`duplicate_key` without punctuation, so that tokenised and raw text agree."""
    if text.isascii():
        return text.encode().translate(None, _ASCII_NOT_WORD).decode().lower()
    return _NOT_WORD.sub("", duplicate_key(text))
