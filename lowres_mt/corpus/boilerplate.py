"""Datelines, credits and end marks, found by how often a collection of documents repeats them.

Frequency alone would also catch "(ASEAN)" or "Vietnam - Laos", so each kind must also stand
where boilerplate stands, most of the times that it appears.
"""

from collections import Counter
from collections.abc import Iterable

from lowres_mt.corpus.patterns import Match, Pattern

BLOCK = 2000
"""Documents to learn from at a time. An agency changes its habits over the years."""

_OPENING = 400  # a dateline starts within this many characters of its document
_STOP = r"[\p{Sentence_Terminal}។…]"
_BRACKETED = Pattern(r"[(（\[【]([^()（）\[\]【】\n]{1,80})[)）\]】]+")
_AFTER_SENTENCE = Pattern(rf"(?r){_STOP}[\p{{Pf}}\"]?\s*$")
_BEFORE_SENTENCE = Pattern(r"\s+[\p{Lu}\p{Han}]")
_OPENER = Pattern(r"(?:^|(?<=[\n。！？）】])|(?<=[.!?)\p{Han}] ))\s*(?=\p{L})")
_DATELINE = Pattern(r"([^\n。！？—–]{2,40}?)(?:\s*(?:—+|--+|－{2,}|─+)\s*|\s+[-–]\s+)")
_WORD = Pattern(r"\p{Han}{1,3}|\p{L}[\p{L}\p{M}]*")
_END_MARK = Pattern(rf"(?r){_STOP}[\p{{Pf}}\"]?(\s*[^\p{{L}}\p{{N}}\s\p{{Pf}}\"][^\p{{L}}\s]{{0,7}})$")
_ORDINARY_ENDING = Pattern(rf"(?:{_STOP}|[\s\p{{Pf}}\p{{Pe}}\"'])*")


def _credit_key(inside: str) -> str:
    """ "(Photo: A. Name)" is known by its label, and "(VNA)" by all of its letters."""
    label, colon, _ = inside.replace("：", ":").partition(":")
    return "".join(_WORD.findall(label)).casefold() + colon


def _stands_apart(credit: Match) -> bool:
    text, start = credit.string, credit.start()
    if _credit_key(credit[1]).endswith(":") and _BEFORE_SENTENCE.match(text, credit.end()):
        return True  # a caption often has no full stop
    return start == 0 or credit.end() == len(text) or bool(_AFTER_SENTENCE.search(text[max(0, start - 5) : start]))


def _openers(text: str) -> Iterable[tuple[int, int | None, set[str]]]:
    """For each early sentence: its start, where its dateline would end, and the words that would name it."""
    for opener in _OPENER.finditer(text, 0, _OPENING):
        start = opener.end()
        dateline = _DATELINE.match(text, start)
        if dateline and _OPENER.search(text, start + 1, dateline.end(1)):  # it belongs to a later sentence
            dateline = None
        words = _WORD.findall(dateline[1] if dateline else text[start : start + 20])
        keys = {"first " + word for word in words[:1]}
        if dateline and (agency := _BRACKETED.search(dateline[1])):  # LONDON (Agency) -
            keys.add("agency " + agency[1])
        yield start, dateline.end() if dateline else None, keys


def _frequent(in_place: Counter[str], anywhere: Counter[str], least: float, share: float) -> set[str]:
    return {key for key, count in in_place.items() if count >= max(least, share * anywhere[key])}


class Boilerplate:
    def __init__(self, sample: Iterable[str]) -> None:
        texts = [text.strip() for text in dict.fromkeys(sample)]
        least = max(3, len(texts) / 200)

        dated, opened = Counter[str](), Counter[str]()
        apart, bracketed = Counter[str](), Counter[str]()
        for text in texts:
            openers = list(_openers(text))
            opened.update({key for _, _, keys in openers for key in keys})
            dated.update({key for _, end, keys in openers if end for key in keys})
            found = [(_credit_key(credit[1]), _stands_apart(credit)) for credit in _BRACKETED.finditer(text)]
            bracketed.update({key for key, _ in found})
            apart.update({key for key, stands_apart in found if stands_apart and key.strip(":")})
        self._datelines = _frequent(dated, opened, least, 0.7)
        self._credits = _frequent(apart, bracketed, least, 0.3)
        self._labels = tuple(key[:-1] for key in self._credits if key.endswith(":"))  # the colon is often forgotten

        endings = (_END_MARK.search(_BRACKETED.sub("", text[-200:]).rstrip()) for text in texts)
        marks = Counter(ending[1].strip() for ending in endings if ending)
        kept = sorted(m for m, count in marks.items() if count >= least and not _ORDINARY_ENDING.fullmatch(m))
        self._end_marks = Pattern(rf"(?<={_STOP}[\p{{Pf}}\"]?)\s*\L<marks>(?!\S)", marks=kept) if kept else None

    def trim(self, text: str, opening: bool = True) -> tuple[str, int]:
        """The text with a line break in place of each piece of boilerplate, and how many there were."""
        count = 0
        if opening and self._datelines:
            for start, end, keys in _openers(text):
                if end and keys & self._datelines:
                    text, count = f"{text[:start]}\n{text[end:]}", 1
                    break

        def cut(credit: Match) -> str:
            nonlocal count
            key = _credit_key(credit[1])
            if key not in self._credits and not (key.startswith(self._labels) and _stands_apart(credit)):
                return credit[0]
            following = text[credit.end() : credit.end() + 3].lstrip()[:1]
            if following.islower() or following in tuple(",，、"):  # the sentence goes on
                return credit[0]
            count += 1
            return "\n"

        if self._credits:
            text = _BRACKETED.sub(cut, text)
        if self._end_marks:
            text, marks = self._end_marks.subn("", text)
            count += marks
        return text, count
