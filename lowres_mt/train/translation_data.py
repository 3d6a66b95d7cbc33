"""From the user's files to clean pairs: real ones in memory, and synthetic ones left on disk."""

import logging
from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice
from pathlib import Path

from xxhash import xxh3_128

from lowres_mt.corpus.exclusion import Exclusion
from lowres_mt.corpus.files import is_stream
from lowres_mt.corpus.monolingual import Paths
from lowres_mt.corpus.normalise import for_model, is_blank
from lowres_mt.corpus.parallel import Langs, Parallel
from lowres_mt.errors import require
from lowres_mt.jobs.summary import listed
from lowres_mt.runtime.storage import fingerprint
from lowres_mt.train.cleaning import Cleaner, Texts, hold_out
from lowres_mt.train.settings import TranslatorSettings
from lowres_mt.train.streams import WINDOW, SyntheticFile, untagged

log = logging.getLogger(__name__)


def _digest(pairs: list[Texts]) -> str:
    digest = xxh3_128()
    for source, target in pairs:
        digest.update(f"{source}\t{target}\n".encode())
    return digest.hexdigest()


class TranslationData:
    """Reading it checks every file, so a fault in any of them is found before the first update."""

    def __init__(
        self,
        real: Sequence[str],
        valid: Sequence[str],
        synthetic: Sequence[str],
        exclude: Paths,
        langs: Langs,
        settings: TranslatorSettings,
        encoding: str,
    ) -> None:
        self.langs, self._encoding = langs, encoding
        real_files, valid_files = ([Parallel(path, langs, encoding) for path in paths] for paths in (real, valid))
        excluded = Exclusion(exclude, langs, encoding)
        self.cleaner = Cleaner(langs, excluded, settings.filter)
        for file in real_files:
            if file.synthetic_lang:
                log.warning("%s is machine-made, yet given as real pairs. --synthetic would tag and mix it.", file.name)

        given = ((for_model(pair.source), for_model(pair.target)) for pair in chain(*valid_files))
        self.valid = [texts for texts in given if not any(map(is_blank, texts))]
        require(self.valid or not valid, f"{', '.join(valid)} holds no pairs to validate on.")
        self.cleaner.validation.add(chain(*self.valid))

        self.dropped = Counter[str]()
        self.real = list(self.cleaner.clean(untagged(chain(*real_files)), self.dropped, deduplicate=True))
        self.read = len(self.real) + self.dropped.total()
        if self.real and not self.valid:
            self._validate_on(hold_out(self.real))
            kept = [texts for texts in self.real if not self.cleaner.in_validation(texts)]
            overlapping = len(self.real) - len(kept) - len(self.valid)
            self.dropped += Counter({"held out": len(self.valid), "in validation": overlapping})
            self.real = kept
        why = f"Dropped: {listed(self.dropped)}." if self.dropped else "It is empty."
        require(self.real or not real, f"{', '.join(real)}: no pairs are left to train on. {why}")

        self.synthetic: list[SyntheticFile] = []
        for path in synthetic:
            require(not is_stream(path), "--synthetic needs a file, not a pipe: it is read more than once.")
            file = Parallel(path, langs, encoding)
            if file.synthetic_lang == langs[1]:
                log.warning(
                    "In %s the machine-made side is %s, the target. Back-translate %s text instead?",
                    path,
                    *[langs[1]] * 2,
                )
            self._add_synthetic(file, settings.tag)
        self.identity = {
            "training_pairs": _digest(self.real),
            "validation_pairs": _digest(self.valid),
            "synthetic_pairs": fingerprint(Path(name) for file in self.synthetic for name in file.pairs.files),
            "exclude": excluded.fingerprint,
        }

    def _validate_on(self, pairs: list[Texts]) -> None:
        self.valid = pairs
        self.cleaner.validation.add(chain(*pairs))

    def _add_synthetic(self, file: Parallel, tagged: bool) -> None:
        count = sum(1 for _ in file)
        require(count, f"{file.name} holds no pairs.")
        self.synthetic.append(SyntheticFile(file, count, tagged))

    def _sample(self, file: SyntheticFile) -> list[Texts]:
        return list(self.cleaner.clean(untagged(islice(file.pairs, WINDOW)), Counter()))

    def add_distilled(self, path: Path) -> None:
        """A teacher's pairs are what the student is to imitate, so they carry no tag."""
        self._add_synthetic(Parallel(path, self.langs), tagged=False)
        if not self.valid:
            self._validate_on(hold_out(self._sample(self.synthetic[-1])))

    def vocabulary_text(self) -> list[str]:
        return list(chain(*self.real, *chain(*map(self._sample, self.synthetic))))
