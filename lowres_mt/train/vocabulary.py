"""One SentencePiece vocabulary for both languages."""

import io
import math
from collections import Counter
from collections.abc import Sequence

from sentencepiece import SentencePieceTrainer

from lowres_mt.corpus.noise import BLANK
from lowres_mt.errors import require
from lowres_mt.translate.settings import TAG

TAG_ID = 3
_RESERVED = 5 + 256  # <unk>, <s>, </s>, the two marks, and the bytes
_COVERAGE = 0.9998
_MOST_SENTENCES = 1_000_000


def _alphabet(texts: Sequence[str]) -> int:
    """How many characters get a piece of their own. The rarest are left to bytes."""
    characters = Counter[str]()
    for text in texts:
        characters.update(text)
    size, wanted = 0, _COVERAGE * characters.total()
    for _, count in characters.most_common():
        size += wanted > 0
        wanted -= count
    return size


def learn_vocabulary(texts: Sequence[str], size: int | None, merges: int | None) -> bytes:
    """A BPE model of `size` pieces, or of `merges` beyond the alphabet, or else sized to the text."""
    texts = texts[:: math.ceil(len(texts) / _MOST_SENTENCES)]
    least = _RESERVED + _alphabet(texts) + 8
    require(size is None or size >= least, f"The vocabulary must be at least {least:,} to spell this text.")
    # Small data wants small pieces, each seen often: about 4,000 for 30,000 captions.
    merges = merges or min(16_000, round(1.85 * math.sqrt(sum(len(text.encode()) for text in texts))))
    model = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(texts),
        model_writer=model,
        model_type="bpe",
        vocab_size=size or least + merges,
        hard_vocab_limit=False,
        byte_fallback=True,
        character_coverage=_COVERAGE,
        split_digits=True,
        normalization_rule_name="identity",  # NFKC would rewrite m² and Chinese punctuation
        user_defined_symbols=[TAG, BLANK],
        max_sentence_length=1 << 18,
        minloglevel=2,
    )
    return model.getvalue()
