"""BLEU and chrF by sacrebleu, and a paired bootstrap between systems."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from lowres_mt.corpus import languages
from lowres_mt.corpus.files import read_records
from lowres_mt.corpus.patterns import Pattern
from lowres_mt.corpus.records import PathLike
from lowres_mt.errors import InputError, require

Text = PathLike | Sequence[str]
"""A file, or its lines."""

_UNSPACED = Pattern(r"[\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]")
_HAN = Pattern(r"\p{Han}")
_BLOCK = 500  # lines
_RESAMPLES, _SEED = 1000, 12345  # as sacrebleu's own test, so that the two agree


@dataclass(frozen=True)
class Score:
    """The p-values compare with the first system, which has none."""

    system: str
    bleu: float
    chrf: float
    bleu_p: float | None = None
    chrf_p: float | None = None


@dataclass(frozen=True)
class Evaluation:
    scores: list[Score]
    signatures: dict[str, str]

    def __str__(self) -> str:
        def cell(value: float, p: float | None) -> str:
            return f"{value:6.2f}" + ("" if p is None else f" (p = {p:.3f})")

        width = max(len(score.system) for score in self.scores)
        column = 18 if len(self.scores) > 1 else 6
        rows = [
            f"{score.system:{width}}  BLEU {cell(score.bleu, score.bleu_p):{column}}  "
            f"chrF {cell(score.chrf, score.chrf_p)}"
            for score in self.scores
        ]
        return "\n".join([*rows, *(f"{name}: {signature}" for name, signature in self.signatures.items())])


def choose_tokenizer(lang: str | None, reference: Sequence[str]) -> str:
    """13a splits at spaces, so on a script without them it would count whole clauses as words."""
    if lang:
        script = languages.script(lang)
        unspaced = script in ("Jpan", "Thai", "Laoo", "Khmr", "Mymr", "Tibt")
        return "zh" if script in ("Hans", "Hant") else "char" if unspaced else "13a"
    sample = "".join(reference[:: max(1, len(reference) // 500)])
    if len(_UNSPACED.findall(sample)) > len(sample) / 5:
        return "char"
    return "zh" if len(_HAN.findall(sample)) > len(sample) / 5 else "13a"


def _name(text: Text, otherwise: str) -> str:
    return os.fspath(text) if isinstance(text, str | os.PathLike) else otherwise


def _lines(text: Text, encoding: str) -> list[str]:
    if isinstance(text, str | os.PathLike):
        return [line for _, line in read_records(text, encoding)]
    return list(text)


def _statistics(metric: Any, lines: list[str], references: list[list[str]]) -> NDArray[np.float64]:
    """(lines, counts). Given a whole corpus, sacrebleu would hold every reference's n-grams at once."""
    blocks = (slice(start, start + _BLOCK) for start in range(0, len(lines), _BLOCK))
    counts = (metric._extract_corpus_statistics(lines[block], [own[block] for own in references]) for block in blocks)
    return np.concatenate(list(counts), dtype=np.float64)


def _scores(metric: Any, totals: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.array([metric._compute_score_from_stats(counts).score for counts in totals.astype(int).tolist()])


def _compare(metric: Any, statistics: NDArray[np.float64]) -> tuple[list[float], list[float | None]]:
    """Each system's score, and the p of its distance from the first (Koehn 2004). (systems, lines, counts)"""
    scores, (systems, lines, _) = _scores(metric, statistics.sum(1)), statistics.shape
    if systems == 1:
        return scores.tolist(), [None]
    random = np.random.default_rng(_SEED)
    draws = (np.bincount(random.choice(lines, lines), minlength=lines) for _ in range(_RESAMPLES))
    resampled = np.array([_scores(metric, counts @ statistics) for counts in draws])
    found, gaps = abs(scores[1:] - scores[0]), abs(resampled[:, 1:] - resampled[:, :1])
    ps = (1 + (gaps - gaps.mean(0) > found).sum(0)) / (1 + _RESAMPLES)
    return scores.tolist(), [None, *np.where(found > 0, ps, 1.0).tolist()]


def evaluate(
    systems: Text | Mapping[str, Text],
    reference: Text,
    *more_references: Text,
    lang: str | None = None,
    tokenizer: str | None = None,
    encoding: str = "utf-8",
) -> Evaluation:
    """Score one system, or several by name; each after the first is tested against it.

    Without `lang`, the tokeniser follows the reference's script.
    """
    named = systems if isinstance(systems, Mapping) else {_name(systems, "system"): systems}
    outputs = [(name, _lines(text, encoding)) for name, text in named.items()]
    references = [(_name(text, "the reference"), _lines(text, encoding)) for text in (reference, *more_references)]
    first_name, first = references[0]
    for name, lines in outputs + references:
        require(
            len(lines) == len(first),
            f"{name} has {len(lines):,} lines but {first_name} has {len(first):,}. They must align line by line.",
        )
    require(first and outputs, f"{first_name} is empty, so there is nothing to score.")
    tokenizer = tokenizer or choose_tokenizer(lang, first)
    require(tokenizer in BLEU.TOKENIZERS, f"The tokeniser must be one of {', '.join(BLEU.TOKENIZERS)}.")
    gold = [lines for _, lines in references]
    try:
        metrics: dict[str, Any] = {"BLEU": BLEU(tokenize=tokenizer, force=True), "chrF": CHRF()}
    except (RuntimeError, ImportError) as error:
        raise InputError(" ".join(str(error).split())) from None

    (bleus, bleu_ps), (chrfs, chrf_ps) = (
        _compare(metric, np.stack([_statistics(metric, lines, gold) for _, lines in outputs]))
        for metric in metrics.values()
    )
    signatures = {name: metric.get_signature() for name, metric in metrics.items()}
    for signature in signatures.values() if len(outputs) > 1 else ():
        signature.info.update(bs=_RESAMPLES, seed=_SEED)
    scores = list(map(Score, (name for name, _ in outputs), bleus, chrfs, bleu_ps, chrf_ps, strict=True))
    return Evaluation(scores, {name: str(signature) for name, signature in signatures.items()})
