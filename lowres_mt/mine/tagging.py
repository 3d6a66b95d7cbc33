"""Words and their parts of speech, in one tag set for every language."""

import logging
from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
from threading import Lock
from typing import Any

from lowres_mt.errors import require_extra
from lowres_mt.mine.grams import plain_words
from lowres_mt.runtime.stanza import open_stanza, stanza_code

log = logging.getLogger(__name__)

Tagged = list[tuple[str, str]]

# Universal Dependencies' tags, merged where the taggers draw the line differently. Models store their order.
TAGS = ("X", "NOUN", "VERB", "ADJ", "ADV", "PRON", "NUM", "ADP", "CONJ", "PART", "PUNCT")
CONTENT = ("NOUN", "VERB", "ADJ", "ADV")
FROM_UNIVERSAL = {"PROPN": "NOUN", "AUX": "VERB", "DET": "PRON", "CCONJ": "CONJ", "SCONJ": "CONJ", "SYM": "PUNCT"}
FROM_UNIVERSAL |= {"INTJ": "PART", **{tag: tag for tag in TAGS}}


def _by_tag(**own: str) -> dict[str, str]:
    return {code: tag for tag, codes in own.items() for code in codes.split()}


# Each by its whole tag, or else by the first letter.
_FROM_JIEBA = _by_tag(
    NOUN="n s t j q vn an eng",
    VERB="v i l",
    ADJ="a b z",
    ADV="d ad vd zg",
    PRON="r",
    NUM="m",
    ADP="p f",
    CONJ="c",
    PART="u y e o k h",
    PUNCT="x",
)
_FROM_UNDERTHESEA = _by_tag(
    NOUN="N", VERB="V", ADJ="A", ADV="R", PRON="P L", NUM="M", ADP="E", CONJ="C", PART="T I Z", PUNCT="CH"
)
_OWN = {"zh": "rjieba", "vi": "underthesea"}


def choose_tagger(language: str, wanted: str) -> str:
    """`wanted` is auto, stanza or none."""
    if wanted != "auto":
        return wanted
    if language in _OWN:
        return _OWN[language]
    if find_spec("stanza") and stanza_code(language):
        return "stanza"
    log.info("There is no tagger for %s, so its words get no parts of speech. The [stanza] extra has many.", language)
    return "none"


def _mapped(words: Sequence[tuple[str, str]], tags: dict[str, str]) -> Tagged:
    return [(word.lower(), tags.get(tag) or tags.get(tag[:1], "X")) for word, tag in words if not word.isspace()]


class Tagger:
    """Gives lower-case words. With the tagger `none`, they are `plain_words`, all tagged X."""

    def __init__(self, language: str, name: str) -> None:
        self._language, self._name, self._lock = language, name, Lock()
        if name != "none":
            require_extra("stanza" if name == "stanza" else "zh-vi", f"Tagging {language}", name)

    @cached_property
    def _stanza(self) -> Any:
        return open_stanza(self._language, "tokenize,pos", tokenize_no_ssplit=True)

    def __call__(self, texts: Sequence[str]) -> list[Tagged]:
        if self._name == "none":
            return [[(word, "X") for word in plain_words(text)] for text in texts]
        if self._name == "rjieba":
            import rjieba

            # It tags what its dictionary lacks as it does punctuation.
            tagged = ([(w, "n" if tag == "x" and w.isalpha() else tag) for w, tag in rjieba.tag(t)] for t in texts)
            return [_mapped(words, _FROM_JIEBA) for words in tagged]
        with self._lock:
            if self._name == "underthesea":
                from underthesea import pos_tag

                return [_mapped(pos_tag(text), _FROM_UNDERTHESEA) for text in texts]
            documents = self._stanza.bulk_process(list(texts)) if texts else []
        return [_mapped([(w.text, w.upos or "X") for w in d.iter_words()], FROM_UNIVERSAL) for d in documents]
