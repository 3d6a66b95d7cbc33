"""Language identification, by py3langid."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from lowres_mt.corpus import languages


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def _chances(text: str) -> dict[str, float]:
    return dict(_identifier().rank(text[:1000]))


class LanguageCheck:
    """Tells text that is plainly not in a language. Doubtful text, as short lines often are, passes."""

    def __init__(self, lang: str) -> None:
        known = _identifier().labels
        self._label = languages.choose(languages.base(lang), known, "Language identification does not know")

    def is_foreign(self, text: str) -> bool:
        chances = _chances(text)
        best = max(chances.values())
        return best > 0.5 and chances[self._label] < best / 100


def plainly_reversed(pairs: Sequence[tuple[str, str]], langs: tuple[str, str]) -> bool:
    """Whether nearly every pair of this sample fits the languages better the other way round."""
    first, second = (languages.match(languages.base(lang), _identifier().labels) or "" for lang in langs)
    if first == second:
        return False
    votes = 0
    for pair in pairs:
        left, right = map(_chances, pair)
        votes += left.get(second, 0) + right.get(first, 0) > 0.5 + left.get(first, 0) + right.get(second, 0)
    return votes > 0.7 * len(pairs)
