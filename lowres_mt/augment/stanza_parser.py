"""Trees from Stanza's constituency parser."""

from collections.abc import Sequence
from threading import Lock
from typing import Any

from lowres_mt.augment.trees import Tree, bare, build
from lowres_mt.corpus.filters import weighted_length
from lowres_mt.corpus.sentences import Splitter
from lowres_mt.errors import require, require_extra
from lowres_mt.runtime.compute import Compute
from lowres_mt.runtime.gpus import choose_torch_device
from lowres_mt.runtime.stanza import open_stanza, stanza_code

_LONGEST = 1000  # letters in a sentence; far longer ones have sent the parser into a loop
_AGREEING = ("Case", "Gender", "Number")


def stanza_languages() -> list[str]:
    from stanza.resources.default_packages import default_constituency, optional_constituency

    return sorted(default_constituency | optional_constituency)


def _spans(top: Any, first: int) -> tuple[list[tuple[str, int, int]], list[str]]:
    """The phrases under Stanza's root, parents first, and the tags."""
    spans, tags = list[tuple[str, int, int]](), list[str]()
    waiting: list[Any] = [*reversed(top.children)]
    while waiting:
        node = waiting.pop()
        if isinstance(node, int):
            spans[node] = *spans[node][:2], first + len(tags)
        elif node.is_preterminal():
            tags.append(bare(node.label or "X"))
        else:
            waiting += [len(spans), *reversed(node.children)]
            spans.append((bare(node.label), first + len(tags), 0))
    return spans, tags


def _tree(document: Any) -> Tree:
    spans, tags = list[tuple[str, int, int]](), list[str]()
    for sentence in document.sentences:
        own = _spans(sentence.constituency, len(tags))
        spans, tags = spans + own[0], tags + own[1]
    words = list(document.iter_words())
    # A word of a contraction has offsets only if the token is its words run together.
    places = [word.parent if any(w.start_char is None for w in word.parent.words) else word for word in words]
    tree = build(document.text, [at.start_char for at in places], [at.end_char for at in places], tags, spans)
    tree.words = [word.text for word in words]
    features = ((word.feats or "").split("|") for word in words)
    tree.agreement = ["".join(feature for feature in own if feature.startswith(_AGREEING)) for own in features]
    return tree


class StanzaParser:
    chunk_size = 60_000

    def __init__(self, lang: str, compute: Compute, tokenised: bool) -> None:
        require_extra("stanza", "Parsing with Stanza", "stanza")
        import stanza

        known = stanza_languages()
        require(stanza_code(lang) in known, f"Stanza has no parser for {lang}. It has {', '.join(known)}.")
        options = {"use_gpu": compute.device != "cpu", "tokenize_pretokenized": tokenised}
        self._pipeline = open_stanza(lang, "tokenize,pos,constituency", **options)
        self.device = choose_torch_device(compute.device, str(self._pipeline.device).startswith("cuda"))
        self.fingerprint = f"stanza {stanza.__version__} {stanza_code(lang)}"
        self._split, self._lock, self._tokenised = Splitter(lang), Lock(), tokenised

    def _parse(self, texts: Sequence[str]) -> list[Tree | None]:
        try:
            documents = self._pipeline.bulk_process([" ".join(t.split()) if self._tokenised else t for t in texts])
            return list(map(_tree, documents))
        except AssertionError, IndexError, ValueError, RecursionError:
            # It drops a sentence that it cannot finish, and then fails on its own count of the whole batch.
            half = len(texts) // 2
            return self._parse(texts[:half]) + self._parse(texts[half:]) if half else [None]

    def parse(self, texts: Sequence[str]) -> list[Tree | None]:
        fitting = [text for text in texts if 0 < max(map(weighted_length, self._split(text)), default=0) <= _LONGEST]
        with self._lock:
            trees = dict(zip(fitting, self._parse(fitting) if fitting else [], strict=True))
        return list(map(trees.get, texts))

    def close(self) -> None:
        self._pipeline = None
