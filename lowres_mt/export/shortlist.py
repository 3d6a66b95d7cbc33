"""Shortlists: the part of the output vocabulary that one language needs.

The output layer is the largest matrix of a small model. With a shortlist, CTranslate2 computes only
those rows, and the rows of the batch's own source tokens, so that names can still be copied.
"""

import random
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from numpy.typing import NDArray

from lowres_mt.corpus.filters import has_letters
from lowres_mt.export.parity import probe_sentences
from lowres_mt.runtime.compute import usable_cores
from lowres_mt.translate.model import Model, shortlist_file
from lowres_mt.translate.pieces import SPACE

SHARE = 0.375
_PACK = 8


def _variants(token: str) -> set[str]:
    """What a copied token may become: after a hyphen or quote, recased, or with a plural s more or less."""
    word = token.lstrip(SPACE)
    forms = word, word.lower(), word.capitalize(), word.removesuffix("s"), word + "s"
    return {start + form for start in ("", SPACE) for form in forms}


def _cognates(token: str) -> set[str]:
    """How a related word may start: "Asian" becomes "asia" + "tisch"."""
    word = token.lstrip(SPACE).lower()
    return {form for end in range(3, len(word) + 1) for form in _variants(word[:end])}


def _best_logits(
    translator: Any, model: Model, sources: list[list[str]], ids: dict[str, int], copies: bool
) -> NDArray[Any]:
    """For each token, the nearest that it ever comes to being chosen."""
    best = np.full(model.sizes.vocabulary, -99.0)
    for start in range(0, len(sources), 128):
        group = sources[start : start + 128]
        results = translator.translate_batch(
            [[*model.before, *source, *model.after] for source in group],
            beam_size=1,
            max_batch_size=64,
            max_decoding_length=2 * max(map(len, group)) + 2,
            return_scores=True,
            return_logits_vocab=True,
        )
        for source, result in zip(group, results, strict=True):
            logits = np.array([np.asarray(step) for step in result.logits[0]]).clip(min=-1e4)
            nearest = (logits - logits.max(1, keepdims=True)).max(0)
            if not copies:
                nearest[[ids[form] for token in source for form in _variants(token) if form in ids]] = -99
            best = np.maximum(best, nearest)
    return best


def by_probing(model: Model, vocabulary: list[str]) -> list[str]:
    """Ask a model that reads English which tokens it needs; no text in the target language is required.

    It translates a few sentences, which show the language, and then every word of its own
    vocabulary, which shows the rare words.
    """
    translator = ctranslate2.Translator(
        str(model.folder), compute_type="int8", inter_threads=usable_cores(), intra_threads=1
    )
    ids = {token: number for number, token in enumerate(vocabulary)}
    spellings = {t.lower(): t for t in reversed(vocabulary) if t[0] == SPACE and t[1:].isalpha() and len(t) > 3}
    words = sorted(word for word in spellings.values() if word[1:].isascii())
    random.Random(0).shuffle(words)
    packs = [[*words[start : start + _PACK], "."] for start in range(0, len(words), _PACK)]
    in_sentences = _best_logits(translator, model, model.encode(probe_sentences()), ids, copies=True)
    anywhere = np.maximum(in_sentences, _best_logits(translator, model, packs, ids, copies=False))
    merit = in_sentences / in_sentences[in_sentences > -99].std() + 1.5 * anywhere / anywhere[anywhere > -99].std()
    merit += 0.8 * np.array([token[0] != SPACE for token in vocabulary])  # unseen words are built from these
    likely = [vocabulary[i] for i in np.argsort(-merit, kind="stable")[: int(SHARE * len(vocabulary))]]
    return [*likely, *_spelling(vocabulary)]


def _spelling(vocabulary: Iterable[str]) -> list[str]:
    """Single characters, bytes, numbers and punctuation, so that any name or figure can be written."""
    return [
        token for token in vocabulary if len(token.lstrip(SPACE)) <= 1 or token[:3] == "<0x" or not has_letters(token)
    ]


def from_pieces(pieces: Iterable[str], vocabulary: list[str]) -> list[str]:
    return [*set(pieces), *_spelling(vocabulary)]


def tags_first(spec: Any, vocabulary: list[str], first: Collection[str]) -> list[str]:
    """Move these tokens to the lowest ids.

    CTranslate2 remembers where in a shortlist a forced token first stood. Only a token with nothing
    optional before it stands there in every batch.
    """
    order = sorted(range(len(vocabulary)), key=lambda number: vocabulary[number] not in first)
    for table in spec.encoder.embeddings[0], spec.decoder.embeddings, spec.decoder.projection:
        table.weight = table.weight[order]
    if spec.decoder.projection.has_bias():
        spec.decoder.projection.bias = spec.decoder.projection.bias[order]
    return [vocabulary[number] for number in order]


def write_shortlist(folder: Path, lang: str, vocabulary: list[str], tokens: list[str]) -> None:
    """In CTranslate2's vmap format: the tokens that are always candidates, then those that each source token adds."""
    usable = {token for token in vocabulary if token and not any(c in token for c in " \t\r\n")}
    optional = usable - set(tokens)
    rules = {"": usable - optional} | {
        token: ({token} | _variants(token) | _cognates(token)) & optional for token in usable
    }
    lines = (f"{key}\t{' '.join(sorted(added))}\n" for key, added in sorted(rules.items()) if added)
    shortlist_file(folder, lang).write_bytes("".join(lines).encode())
