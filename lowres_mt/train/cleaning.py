"""Which pairs are fit to train on, and which to validate on."""

from collections import Counter
from collections.abc import Iterable, Iterator
from heapq import nsmallest

from xxhash import xxh3_64_intdigest

from lowres_mt.corpus.exclusion import Exclusion
from lowres_mt.corpus.filters import line_fault, pair_fault
from lowres_mt.corpus.limits import LINE_LIMIT
from lowres_mt.corpus.normalise import duplicate_key, for_model, is_blank
from lowres_mt.corpus.parallel import Langs
from lowres_mt.corpus.records import Pair

Texts = tuple[str, str]

_HELD_OUT_MOST = 1000
_HELD_OUT_SHARE = 0.03


def pair_hash(texts: Texts) -> int:
    return xxh3_64_intdigest("\t".join(map(duplicate_key, texts)).encode())


def hold_out(pairs: list[Texts]) -> list[Texts]:
    """A draw that depends on neither the order of the pairs nor the seed, so that runs can be compared."""
    return nsmallest(min(_HELD_OUT_MOST, max(1, round(_HELD_OUT_SHARE * len(pairs)))), pairs, key=pair_hash)


class Cleaner:
    """Add the validation pairs to `validation` before cleaning what is to be trained on."""

    def __init__(self, langs: Langs, excluded: Exclusion, filtering: bool) -> None:
        self._langs, self._excluded, self._filtering = langs, excluded, filtering
        self.validation = Exclusion((), langs)

    def _covered(self, exclusion: Exclusion, texts: Texts) -> bool:
        return exclusion.covers(texts[0], self._langs[0]) or exclusion.covers(texts[1], self._langs[1])

    def in_validation(self, texts: Texts) -> bool:
        return self._covered(self.validation, texts)

    def _fault(self, pair: Pair, texts: Texts) -> str | None:
        if max(len(pair.source), len(pair.target)) > LINE_LIMIT:
            return "too long"
        if is_blank(texts[0]) or is_blank(texts[1]):
            return "blank"
        if self._filtering:
            faults = line_fault(texts[0], numbers=True), line_fault(texts[1], numbers=True), pair_fault(*texts)
            if reason := next(filter(None, faults), None):
                return reason
        if self._covered(self._excluded, texts):
            return "excluded"
        return "in validation" if self.in_validation(texts) else None

    def clean(self, pairs: Iterable[Pair], dropped: Counter[str], deduplicate: bool = False) -> Iterator[Texts]:
        seen: set[int] = set()
        for pair in pairs:
            texts = for_model(pair.source), for_model(pair.target)
            reason = self._fault(pair, texts)
            if not reason and deduplicate and self._filtering:
                key = pair_hash(texts)
                reason = "duplicate" if key in seen else None
                seen.add(key)
            if reason:
                dropped[reason] += 1
            else:
                yield texts
