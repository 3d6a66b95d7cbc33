"""Moving phrases as the user typed them. Only a sentence's first capital is mended."""

import re
from collections.abc import Iterable

from lowres_mt.augment.trees import Phrase, Tree
from lowres_mt.corpus.languages import CAPITAL_NOUNS
from lowres_mt.corpus.noise import UNSPACED
from lowres_mt.corpus.patterns import SETS, Pattern

_NAME_TAG = re.compile(r"NNP|PROPN|NE$|Np|NR$|SP$|np|NPROP")
# English also gives capitals to adjectives that come of names, which are tagged like any other.
_OF_A_NAME = re.compile(
    r"(?!(?:Clean|Mean|Lean|Obese|These|Median|Civilian|Vegetarian|Pedestrian)$)\w+(?:ian|can|ean|ese)s?$"
    r"|(?:Brit|Engl|Ir|Scott|Span|Pol|Swed|Dan|Finn|Turk|Jew|Kurd)ish$|(?:Iraq|Israel|Saud|Pakistan|Yemen|Somal)is?$"
    r"|(?:French|Dutch|Greek|Swiss|Thai|Welsh|Czech|German|Roman|Arab|Arabic|Islamic|Muslim|Catholic|Hindu|Afghan"
    r"|Cuban|Kenyan|Libyan|Soviet|Olympic|Hispanic|Latin|Nazi|Democratic|Democrat)s?$"
)
_FIRST = Pattern(r"[\p{L}\p{N}]")
_FUSED = Pattern(rf"[[\p{{L}}\p{{M}}\p{{N}}]--{UNSPACED}]{{2}}", SETS)
_QUOTES = tuple("\"“‘„«'`:")


def whole_words(tree: Tree, phrase: Phrase) -> bool:
    """Whether it neither begins nor ends within a contraction."""
    starts, ends = tree.starts, tree.ends
    return (phrase.first == 0 or starts[phrase.first] >= ends[phrase.first - 1]) and (
        phrase.stop == len(starts) or starts[phrase.stop] >= ends[phrase.stop - 1]
    )


class Splicer:
    """`language` is a bare code. A `sentence` is the phrase of the whole sentence that holds the other."""

    def __init__(self, language: str) -> None:
        self._language = language
        dotted = language in ("tr", "az")
        self._lower, self._upper = ({"I": "ı", "İ": "i"}, {"i": "İ"}) if dotted else ({"İ": "İ"}, {"ß": "ß"})

    def _own_capital(self, word: str, tag: str) -> bool:
        return bool(
            _NAME_TAG.match(tag)
            or any(map(str.isupper, word[1:]))
            or (self._language == "en" and (word == "I" or _OF_A_NAME.match(word)))
            or (self._language in CAPITAL_NOUNS and tag in ("NN", "NOUN"))
        )

    def _opening(self, tree: Tree, sentence: Phrase, phrase: Phrase) -> tuple[bool, bool]:
        """Whether its place asks for a capital, and whether it has one for that reason alone."""
        text, words = tree.text, tree.words
        first = _FIRST.search(text, tree.starts[phrase.first], tree.ends[phrase.stop - 1])
        if not first or first[0].islower():
            return False, False
        word = next(n for n in range(phrase.first, phrase.stop) if tree.ends[n] > first.start())
        borrowed = first[0].isupper() and not text.isupper() and not self._own_capital(words[word], tree.tags[word])
        if not _FIRST.search(text, tree.starts[sentence.first], first.start()):
            return not text.islower(), borrowed
        quoted = borrowed and word == phrase.first and words[word - 1].endswith(_QUOTES)
        return quoted, quoted

    def lift(self, tree: Tree, sentence: Phrase, phrase: Phrase) -> str:
        """The phrase as it would stand in the middle of a sentence."""
        text = tree.span(phrase)
        if self._opening(tree, sentence, phrase)[1]:
            return _FIRST.sub(lambda first: self._lower.get(first[0], first[0].lower()), text, 1)
        return text

    def replace(self, tree: Tree, changes: Iterable[tuple[Phrase, Phrase, str]]) -> str:
        """The line, with each (sentence, phrase, text) changed. They go from left to right."""
        parts, at = list[str](), 0
        for sentence, phrase, new in changes:
            if self._opening(tree, sentence, phrase)[0] and not any(map(str.isupper, new.partition(" ")[0])):
                new = _FIRST.sub(lambda first: self._upper.get(first[0], first[0].title()), new, 1)
            parts += tree.text[at : tree.starts[phrase.first]], new
            at = tree.ends[phrase.stop - 1]
        line = ""
        for part in *parts, tree.text[at:]:
            # A clitic, as in "let's", has no space before it for the phrase that takes its place.
            line += " " + part if _FUSED.match(line[-1:] + part[:1]) else part
        return line
