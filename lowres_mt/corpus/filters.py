"""Tests of a line, and of a pair, that need no model. Each gives the reason to leave it out, or None."""

import re
import unicodedata

from lowres_mt.corpus.limits import MAX_RATIO
from lowres_mt.corpus.normalise import is_blank, loose_key
from lowres_mt.corpus.patterns import Pattern

_LETTER = Pattern(r"\p{L}")
_SYMBOL = Pattern(r"[\p{P}\p{S}]")
DAMAGE = re.compile("[\x00-\x08\x0e-\x1b\x7f\ufffd\ud800-\udfff]")
_LONG_ASCII_WORD = re.compile(r"[A-Za-z0-9+=]{100}")
_REPEATS = re.compile(r"(.{1,80}?)\1{2,}")
_ADDRESS = re.compile(r"(?:https?://|www\.)[!-~]*[A-Za-z0-9/]|(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+", re.ASCII)
_EMOJI = Pattern(r"\p{Emoji_Presentation}|\p{Extended_Pictographic}(?=\ufe0f)")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_DIGIT = re.compile(r"\d")
_CLOCK_OR_DECADE = re.compile(r"[012]?\d\.[0-5]\d|[12]\d\d0")
# How many Latin letters one character of a denser script is worth.
_DENSE = (
    (Pattern(r"\p{Han}"), 3.0),
    (Pattern(r"[\p{Hangul}\p{Hiragana}\p{Katakana}\p{Ethiopic}]"), 1.8),
)


def has_letters(text: str) -> bool:
    return _LETTER.search(text) is not None


def has_content(text: str) -> bool:
    return has_letters(text) or _DIGIT.search(text) is not None


def looped(text: str) -> int:
    """The length of the longest stretch that is one phrase said three times or more."""
    words = text.split()
    if len(words) - len(set(words)) < 2 + len(words) // 8 and max(map(len, words), default=0) < 24:
        return 0
    return max((len(run[0]) for run in _REPEATS.finditer(text + " ") if has_letters(run[1])), default=0)


def _mostly_looped(text: str) -> bool:
    # Such a loop covers the middle, so what lies to one side of that must occur again. This spares the slow search.
    middle = len(text) // 2
    halves = text[middle - 12 : middle], text[middle : middle + 12]
    return any(text.find(half) != text.rfind(half) for half in halves) and looped(text) > len(text) / 2


def line_fault(text: str, numbers: bool = False) -> str | None:
    """With `numbers`, a line needs no letters so long as it has digits."""
    if is_blank(text):
        return "blank"
    junk = (
        not (has_content(text) if numbers else has_letters(text))
        or ((not text.isprintable() or "\ufffd" in text) and DAMAGE.search(text))
        or len(_SYMBOL.findall(text)) > 4 + 0.4 * len(text)
        or (len(text) >= 100 and (_LONG_ASCII_WORD.search(_ADDRESS.sub("", text)) or _mostly_looped(text)))
    )
    return "junk" if junk else None


def weighted_length(text: str) -> float:
    """Length in Latin letters, so that it can be compared between scripts, with spaces or without."""
    if text.isascii() or max(text) < "\u1100":
        return len(text)
    text = unicodedata.normalize("NFC", text).replace("\u200b", "")
    return len(text) + sum((worth - 1) * len(script.findall(text)) for script, worth in _DENSE)


def _digits(text: str) -> str:
    return "".join(str(int(digit)) for digit in _DIGIT.findall(text))


def lost_content(original: str, translation: str) -> bool:
    """Whether an address, an emoji or a long number of the original is missing from the translation.

    Numbers are compared by significant digits, so 1,250,000 is 125万 and 2018 is ២០១៨. Those with
    under three are rightly spelled out or converted too often to tell anything, as are times and decades.
    """
    kept = _ADDRESS.findall(original) if "@" in original or "://" in original or "www." in original else []
    if not original.isascii():
        kept += _EMOJI.findall(original)
    if any(item not in translation for item in kept):
        return True
    numbers = [
        _digits(number).strip("0") for number in _NUMBER.findall(original) if not _CLOCK_OR_DECADE.fullmatch(number)
    ]
    numbers = [number for number in numbers if len(number) >= 3]
    if not numbers:
        return False
    present = _digits(translation)
    return any(number not in present for number in numbers)


def pair_fault(original: str, translation: str, max_ratio: float = MAX_RATIO) -> str | None:
    if abs(len(original) - len(translation)) <= 4 + len(original) // 4 and (
        loose_key(original) == loose_key(translation)
    ):
        return "copied"
    if (loop := looped(translation)) >= 24 and loop > 2 * looped(original):
        return "looping"
    # The constant spares short lines, whose ratios vary widely.
    shorter, longer = sorted((weighted_length(original.strip()) + 8, weighted_length(translation.strip()) + 8))
    return "length ratio" if longer > max_ratio * shorter else None
