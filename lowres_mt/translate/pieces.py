"""Between text and a model's pieces."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from pathlib import Path

from lowres_mt.corpus.filters import DAMAGE
from lowres_mt.corpus.patterns import Pattern
from lowres_mt.errors import InputError

SPACE = "▁"
SENTENCEPIECE_FILES = ("source.spm", "spiece.model", "sentencepiece.bpe.model")
_BYTE = re.compile(r"<0x[0-9A-F]{2}>")
# Tokens that steer a model, in any family. Text must not turn into them, nor they into text.
_CONTROL = re.compile(
    r"<(?!0x)/?\w[\w-]*>|>>\w+<<|__[a-z]{2,3}__|[a-z]{2}_[A-Z]{2}|[a-z]{3}_[A-Z][a-z]{3}|madeupword\d+"
)
_SYMBOL = Pattern(r"[\p{So}\p{Sc}]")
_PAUSES = [Pattern(p) for p in (r"[\p{Sentence_Terminal}។]$", r"[;:；：—]$", r"[,，、،]$")]

Encode = Callable[[list[str]], list[list[str]]]


def tokenizer_file(folder: Path) -> Path:
    named = [folder / name for name in SENTENCEPIECE_FILES if (folder / name).is_file()]
    others = sorted(file for pattern in ("*.model", "*.spm") for file in folder.glob(pattern))
    if len(others) > 1:
        others = [file for file in others if re.search("source|src", file.name)]
    for file in *named, *others, folder / "tokenizer.json":
        if file.is_file():
            return file
    raise InputError(
        f"{folder} has no tokenizer. Copy the model's SentencePiece file into it "
        f"({', '.join(SENTENCEPIECE_FILES)} or one *.model), or its tokenizer.json."
    )


def load_encoder(file: Path) -> Encode:
    """Text to pieces. A piece that the model does not know keeps its own spelling."""
    try:
        if file.suffix != ".json":
            from sentencepiece import SentencePieceProcessor

            processor = SentencePieceProcessor(model_file=str(file))
            # A call on a list starts a thread, which only a long list repays.
            return lambda texts: (
                processor.encode(texts, out_type=str, num_threads=1)
                if len(texts) > 32
                else [processor.encode(text, out_type=str) for text in texts]
            )
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(file))
    except Exception as error:  # both libraries raise bare exceptions
        raise InputError(f"{file} is not a tokenizer that can be read: {error}") from None
    tokenizer.no_truncation()
    tokenizer.no_padding()

    def encode(text: str) -> list[str]:
        encoding = tokenizer.encode(text, add_special_tokens=False)
        spans = zip(encoding.tokens, encoding.offsets, strict=True)
        return [text[start:end] if token == "<unk>" else token for token, (start, end) in spans]

    return lambda texts: list(map(encode, texts))


def as_text(pieces: list[str]) -> list[str]:
    """Spell out any control token that a user's text happened to form."""
    return [part for piece in pieces for part in (piece if _CONTROL.fullmatch(piece) else [piece])]


def divide(pieces: list[str], limit: int) -> list[list[str]]:
    """Parts of at most `limit` pieces, each ending at the strongest pause in its second half."""
    parts, start = [], 0
    while len(pieces) - start > limit:
        # Aim at equal parts, so that the last is no scrap.
        size = -(-(len(pieces) - start) // -(-(len(pieces) - start) // limit))
        ends = range(start + min(limit, size * 5 // 4), start + size // 2, -1)
        pauses = (
            end for pause in _PAUSES for end in ends if pause.search(pieces[end - 1]) and not pieces[end][0].isdigit()
        )
        end = next(pauses, None) or next((end for end in ends if pieces[end].startswith(SPACE)), ends[0])
        parts.append(pieces[start:end])
        start = end
    return [*parts, pieces[start:]]


def _spell(pieces: Sequence[str], unknown: str) -> list[str]:
    """The stretches of text between unknown pieces."""
    stretches = [""]
    for are_bytes, run in groupby(pieces, lambda piece: _BYTE.fullmatch(piece) is not None):
        if are_bytes:
            stretches[-1] += bytes(int(piece[3:5], 16) for piece in run).decode(errors="replace")
            continue
        for piece in run:
            if piece == unknown:
                stretches.append("")
            elif not _CONTROL.fullmatch(piece):
                stretches[-1] += piece
    return stretches


def decode(
    pieces: Sequence[str], source: Sequence[str], known: frozenset[str], unknown: str, capitals: Mapping[str, str]
) -> tuple[str, bool]:
    """The text of `pieces`, and whether it is whole.

    The model reads what it does not know as `unknown`, and mostly copies that. Where it wrote as many
    as it read, the source's own characters go back in. It also writes it for `capitals`, which its vocabulary
    lacks: each is given with a pattern for the rest of its words.
    """
    text = "".join(pieces)
    strange = [] if known.issuperset(source) else [piece for piece in source if piece not in known]
    stretches = _spell(pieces, unknown) if "<" in text or "_" in text else [text]
    text, whole = stretches[0], True
    if len(stretches) - 1 == len(strange):
        text += "".join(piece + stretch for piece, stretch in zip(strange, stretches[1:], strict=True))
    else:
        # Letters that the model cannot spell are rightly gone: they belong to the source language.
        whole = not _SYMBOL.search("".join(strange))
        for stretch in stretches[1:]:
            fitting = (capital for capital, rest in capitals.items() if re.match(rest, stretch.replace(SPACE, " ")))
            capital = None if strange or text[-1:].isalpha() else next(fitting, None)
            text, whole = text + (capital or "") + stretch, whole and capital is not None
    text, damaged = DAMAGE.subn("", text)  # stray bytes
    return " ".join(text.replace(SPACE, " ").split()), whole and not damaged
