"""BLEU and chrF by sacrebleu, and a paired bootstrap between systems."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import regex
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF
from sacrebleu.significance import PairedTest

from lowres_mt.corpus import languages
from lowres_mt.corpus.files import read_records
from lowres_mt.corpus.records import PathLike
from lowres_mt.errors import InputError, require

Text = PathLike | Sequence[str]
"""A file, or its lines."""

_UNSPACED = regex.compile(r"[\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]")
_HAN = regex.compile(r"\p{Han}")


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

    if len(outputs) == 1:
        name, lines = outputs[0]
        bleu, chrf = (metric.corpus_score(lines, gold).score for metric in metrics.values())
        return Evaluation([Score(name, bleu, chrf)], {key: str(m.get_signature()) for key, m in metrics.items()})
    test: Any = PairedTest(list(outputs), metrics, gold, test_type="bs")
    signatures, table = test()
    scores = []
    for (name, _), *results in zip(outputs, table["BLEU"], table["chrF2"], strict=True):
        # sacrebleu calls no difference at all highly significant.
        ps = [
            1.0 if result.p_value is not None and result.score == table[key][0].score else result.p_value
            for key, result in zip(("BLEU", "chrF2"), results, strict=True)
        ]
        scores.append(Score(name, float(results[0].score), float(results[1].score), *ps))
    return Evaluation(scores, dict(zip(metrics, map(str, signatures.values()), strict=True)))
