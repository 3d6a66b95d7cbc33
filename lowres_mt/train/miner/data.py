"""From the user's files to what a miner learns from, all in the standard spelling."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

from xxhash import xxh3_128_hexdigest

from lowres_mt.corpus import languages
from lowres_mt.corpus.exclusion import Exclusion
from lowres_mt.corpus.filters import weighted_length
from lowres_mt.corpus.limits import SENTENCE_LIMIT
from lowres_mt.corpus.monolingual import Monolingual, Paths, path_list
from lowres_mt.corpus.normalise import is_blank, loose_key, standard_spelling
from lowres_mt.corpus.parallel import Langs, Parallel
from lowres_mt.corpus.records import PathLike
from lowres_mt.errors import require
from lowres_mt.jobs.summary import listed
from lowres_mt.mine.side import Sides, read_side, without_copies
from lowres_mt.mine.vectors import Matrix
from lowres_mt.train.cleaning import Cleaner, Texts, pair_hash
from lowres_mt.train.simulation import distinct
from lowres_mt.train.streams import untagged

_HELD_OUT_MOST = 2500
_HELD_OUT_SHARE = 0.1
_RUN = 25


@dataclass(frozen=True)
class Lessons:
    """What one stage trains on."""

    langs: Langs
    pairs: list[Texts]
    valid: list[Texts]
    mono: tuple[list[str], list[str]]
    taught: list[tuple[list[str], Matrix]] = field(default_factory=list)  # a side's sentences, with a teacher's vectors


def split_pairs(pairs: list[Texts]) -> tuple[list[Texts], list[Texts]]:
    """To train on, and to validate on. Those come in runs of neighbours, which keeps most of a document on one side."""
    wanted = min(_HELD_OUT_MOST, round(_HELD_OUT_SHARE * len(pairs)))
    run = max(1, min(_RUN, wanted // 8))
    starts = sorted(range(0, len(pairs), run), key=lambda start: pair_hash(pairs[start]))[: wanted // run]
    valid = [pair for start in sorted(starts) for pair in pairs[start : start + run]]
    return apart_from(pairs, valid), distinct(valid)


def apart_from(pairs: Sequence[Texts], others: Sequence[Texts]) -> list[Texts]:
    taken = set(map(loose_key, chain(*others)))
    return [pair for pair in pairs if taken.isdisjoint(map(loose_key, pair))]


class MinerData:
    def __init__(
        self,
        pairs: Paths,
        valid: Paths,
        mono: Mapping[str, Paths],
        lexicon: PathLike | None,
        exclude: Paths,
        langs: Langs,
        encoding: str,
    ) -> None:
        self.langs = languages.base(langs[0]), languages.base(langs[1])
        require(self.langs[0] != self.langs[1], f"{langs[0]} and {langs[1]} are one language. Name two.")
        for lang in mono:
            require(languages.base(lang) in self.langs, f"--mono names {lang}, which is not among --langs.")
        files, valid_files = ([Parallel(path, langs, encoding) for path in path_list(p)] for p in (pairs, valid))
        named = [
            [path for code, paths in mono.items() if languages.base(code) == base for path in path_list(paths)]
            for base in self.langs
        ]
        texts = [Monolingual(paths, lang, encoding) if paths else () for paths, lang in zip(named, langs, strict=True)]
        excluded = Exclusion(exclude, langs, encoding)
        cleaner, self.dropped = Cleaner(langs, excluded, filtering=True), Counter[str]()

        given = ((pair.source, pair.target) for pair in chain(*valid_files))
        self.valid = distinct(self._standard(pair) for pair in given if not any(map(is_blank, pair)))
        require(self.valid or not valid_files, f"{', '.join(path_list(valid))} holds no pairs to validate on.")
        cleaner.validation.add(chain(*self.valid))
        cleaned = list(cleaner.clean(untagged(chain(*files)), self.dropped, deduplicate=True))
        self.read = len(cleaned) + self.dropped.total()
        self.pairs = usable = [
            self._standard(pair) for pair in cleaned if max(map(weighted_length, pair)) <= SENTENCE_LIMIT
        ]
        if not self.valid:
            self.pairs, self.valid = split_pairs(usable)
        self.dropped += Counter({"too long": len(cleaned) - len(usable), "held out": len(usable) - len(self.pairs)})
        why = f"Dropped: {listed(self.dropped)}." if self.dropped else "It is empty."
        require(self.pairs or not files, f"{', '.join(path_list(pairs))}: no pairs are left to train on. {why}")

        entries = Parallel(lexicon, langs, encoding) if lexicon else ()
        self.lexicon = [self._standard((entry.source, entry.target)) for entry in entries]
        sides = [read_side(text, lang, excluded) for text, lang in zip(texts, langs, strict=True)]
        self.mono: Sides = without_copies(*sides)
        for side, paths in zip(self.mono, named, strict=True):
            require(side or not paths, f"{', '.join(paths)} holds no sentences to learn from.")
        contents = {"pairs": self.pairs, "validation": self.valid, "lexicon": self.lexicon}
        self.identity = {
            **{name: xxh3_128_hexdigest(repr(content).encode()) for name, content in contents.items()},
            "monolingual_text": [side.fingerprint for side in self.mono],
        }

    def _standard(self, pair: Texts) -> Texts:
        return standard_spelling(pair[0], self.langs[0]), standard_spelling(pair[1], self.langs[1])
