"""One language's sentences, read and cleaned for mining."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from xxhash import xxh3_64_intdigest, xxh3_128

from lowres_mt.corpus import languages
from lowres_mt.corpus.exclusion import Exclusion
from lowres_mt.corpus.filters import line_fault, weighted_length
from lowres_mt.corpus.limits import SENTENCE_LIMIT
from lowres_mt.corpus.normalise import loose_key, standard_spelling
from lowres_mt.corpus.records import Line


def sentence_key(standard: str) -> int:
    return xxh3_64_intdigest(loose_key(standard).encode(errors="replace"))


@dataclass
class Side:
    """The distinct sentences that may be paired. `read` equals their number plus all of `left_out`."""

    language: str
    lines: list[Line] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)  # in the standard spelling, for models
    keys: list[int] = field(default_factory=list)
    read: int = 0
    left_out: Counter[str] = field(default_factory=Counter)

    def __len__(self) -> int:
        return len(self.lines)

    def select(self, rows: Sequence[int]) -> Side:
        lines, texts, keys = self.lines, self.texts, self.keys
        return Side(self.language, [lines[i] for i in rows], [texts[i] for i in rows], [keys[i] for i in rows])

    def without(self, keys: set[int], reason: str) -> Side:
        rest = self.select([row for row, key in enumerate(self.keys) if key not in keys])
        rest.read, rest.left_out = self.read, self.left_out + Counter({reason: len(self) - len(rest)})
        return rest

    @property
    def fingerprint(self) -> str:
        digest = xxh3_128(self.language.encode())
        for line, text in zip(self.lines, self.texts, strict=True):
            digest.update(f"{line.document}\t{text}\n".encode(errors="backslashreplace"))
        return digest.hexdigest()


Sides = tuple[Side, Side]


def read_side(lines: Iterable[Line], lang: str, exclusion: Exclusion | None = None) -> Side:
    """Copies must go: they would fill a sentence's neighbourhood, and pull its margin down."""
    side, seen = Side(languages.base(lang)), set[int]()
    for line in lines:
        side.read += 1
        text = line.text
        too_long = len(text) > SENTENCE_LIMIT / 3 and weighted_length(text) > SENTENCE_LIMIT
        reason = "too long" if too_long else line_fault(text)
        if not reason:
            standard = standard_spelling(text, side.language)
            key = sentence_key(standard)
            reason = "duplicate" if key in seen else "excluded" if exclusion and exclusion.covers(text, lang) else None
        if reason:
            side.left_out[reason] += 1
            continue
        seen.add(key)
        side.lines.append(line)
        side.texts.append(text if standard == text else standard)
        side.keys.append(key)
    return side


def without_copies(source: Side, target: Side) -> Sides:
    """A sentence that stands on both sides is in the wrong language on one of them, or in neither language."""
    shared = set(source.keys) & set(target.keys)
    return source.without(shared, "on both sides"), target.without(shared, "on both sides")
