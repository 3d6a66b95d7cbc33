"""Names: capitalised words within a sentence, and Latin words within one of a script that has no capitals."""

from lowres_mt.corpus.normalise import loose_key
from lowres_mt.corpus.patterns import Pattern

_WORD = r"\p{Lu}[\p{L}\p{M}]*(?:-\p{Lu}[\p{L}\p{M}]*)*"
_CAPITALISED = Pattern(rf"(?<![\p{{L}}\p{{M}}]){_WORD}(?: {_WORD})*")
_OPENS = Pattern(r"(?r)(?:^|[.!?:«“„\"(—–])\W*$")
_FOREIGN = Pattern(r"\p{Latin}{2,}(?:[ -]\p{Latin}+)*")
_SMALL_LETTERS = Pattern(r"\p{Ll}+")
_UNCASED_LETTERS = Pattern(r"\p{Lo}+")
_MOST = 8
_LONGEST = 60  # characters


def is_cased(text: str) -> bool:
    uncased = sum(map(len, _UNCASED_LETTERS.findall(text, 0, 200)))
    return sum(map(len, _SMALL_LETTERS.findall(text, 0, 200))) > uncased


def find_names(text: str) -> list[tuple[int, int]]:
    """The spans of the first few. A lone word that opens a sentence has its capital anyway, and does not count."""
    spans = []
    cased = is_cased(text)
    for found in (_CAPITALISED if cased else _FOREIGN).finditer(text):
        start, end = found.span()
        opening = cased and " " not in found[0] and _OPENS.search(text[max(0, start - 4) : start])
        if len(loose_key(found[0])) > 1 and end - start <= _LONGEST and (not opening or found[0].isupper()):
            spans.append((start, end))
            if len(spans) == _MOST:
                break
    return spans
