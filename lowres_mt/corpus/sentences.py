"""Sentence splitting: sentencex, and the boundaries that it leaves out."""

from itertools import pairwise

import sentencex

from lowres_mt.corpus import languages
from lowres_mt.corpus.patterns import Pattern

_INNER_STOP = Pattern(r"\p{Sentence_Terminal}\W*\w|[។៕]\W*\w")
_SCRIPT_STOP = Pattern(r"[។៕။።፧।॥۔։](?!ល។)(?<!។ល។)[\p{Pf}\p{Pe}]*\s*(?=\S)")
_QUOTES = Pattern(r"[\"“”„«»「」『』]")
_LETTER = Pattern(r"\p{L}")
# Titles and "city", which Vietnamese abbreviates before a capitalised name.
_VIETNAMESE_ABBREVIATION = Pattern(r"\b(?:TP|Tp|TX|GS|PGS|TS|ThS|BS|KS|LS)\.\s*$")


def _starts(language: str, text: str) -> set[int]:
    return {part["start_index"] for part in sentencex.get_sentence_boundaries(language, text)}


class Splitter:
    def __init__(self, lang: str, within_quotes: bool = False) -> None:
        """`within_quotes` also splits a quotation of several sentences, which a translation model needs."""
        self._language = languages.base(lang)
        self._within_quotes = within_quotes

    def __call__(self, text: str) -> list[str]:
        """The sentences of a paragraph, stripped. Only white space is lost."""
        if not _INNER_STOP.search(text):
            return [text.strip()] if text.strip() else []
        plain = text.encode(errors="replace").decode()
        starts = _starts(self._language, plain) | {stop.end() for stop in _SCRIPT_STOP.finditer(text)}
        if self._within_quotes and _QUOTES.search(text):
            unquoted = _starts(self._language, _QUOTES.sub(" ", plain))
            starts |= {at for at in unquoted if not _QUOTES.search(text, max(0, at - 3), at)}
        cased = not text.islower()
        sentences: list[str] = []
        has_words = False
        for start, end in pairwise(sorted(starts | {0, len(text)})):
            part = text[start:end]
            is_words = bool(_LETTER.search(part))
            continues = (cased and part[0].islower()) or (
                self._language == "vi" and _VIETNAMESE_ABBREVIATION.search(text[max(0, start - 8) : start])
            )
            if sentences and (continues or not is_words or not has_words):
                sentences[-1] += part
            else:
                sentences.append(part)
            has_words = has_words or is_words
        return [sentence.strip() for sentence in sentences]
