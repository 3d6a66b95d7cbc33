"""Noise for synthetic sources (Edunov et al. 2018): drop words, blank words, and shuffle them locally."""

from random import Random

from lowres_mt.corpus.patterns import Pattern

BLANK = "<blank>"
RATE = 0.1
WINDOW = 3

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_UNSPACED = Pattern(UNSPACED)
# In a script without spaces, each written character stands in for a word.
_WORD = Pattern(rf"(?={UNSPACED})\X\s*|(?:(?!{UNSPACED})\S)+\s*")


def split_words(text: str) -> list[str]:
    """Words, each with the space that follows it."""
    return _WORD.findall(text if _UNSPACED.search(text[-2:]) else text + " ")


def drop_words(words: list[str], rate: float, random: Random) -> list[str]:
    return [word for word in words if random.random() >= rate] or words


def blank_words(words: list[str], rate: float, random: Random) -> list[str]:
    return [BLANK + word[len(word.rstrip()) :] if random.random() < rate else word for word in words]


def shuffle_words(words: list[str], window: int, random: Random) -> list[str]:
    """No word moves more than `window` places."""
    places = [index + random.uniform(0, window + 1) for index in range(len(words))]
    return [word for _, word in sorted(zip(places, words, strict=True))]


def add_noise(text: str, random: Random) -> str:
    words = blank_words(drop_words(split_words(text), RATE, random), RATE, random)
    return "".join(shuffle_words(words, WINDOW, random)).strip()
