"""From two sides to scored pairs: encode, search, classify, and choose one to one."""

import io
import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
from xxhash import xxh3_128_hexdigest

from lowres_mt.mine import cascade
from lowres_mt.mine.classifier import load_classifier
from lowres_mt.mine.encoded import Encoded
from lowres_mt.mine.encoder import Encoder
from lowres_mt.mine.judge import CROWD, Judge, Mined
from lowres_mt.mine.matching import within_matches
from lowres_mt.mine.pretrained import Pretrained
from lowres_mt.mine.search import Search
from lowres_mt.mine.settings import THRESHOLD, Mining
from lowres_mt.mine.side import Sides
from lowres_mt.mine.watch import Watch
from lowres_mt.runtime.cache import scratch
from lowres_mt.runtime.storage import fingerprint

log = logging.getLogger(__name__)


class Pipeline:
    """`first` ranks the candidates in place of the encoder's sketches. `most_pairs` of them are then read, at most."""

    def __init__(
        self, encoder: Encoder, settings: Mining, first: Encoder | None = None, most_pairs: int | None = None
    ) -> None:
        self._encoder, self._settings, self._most_pairs = encoder, settings, most_pairs
        self._classifier = load_classifier(encoder.folder)
        exact = None if settings.search == "auto" else settings.search == "exact"
        self._search = Search(settings.max_bytes, encoder.threads, encoder.device == "cuda", exact)
        self._first = Pipeline(first, replace(settings, speed="exact", match_documents=False)) if first else None
        recipe = encoder.fingerprint, self._classifier.stored(), settings.scoring, most_pairs
        self.fingerprint: str = xxh3_128_hexdigest(repr((recipe, self._first and self._first.fingerprint)).encode())

    def mine(self, sides: Sides, watch: Watch) -> Mined:
        """No threshold is applied, so that the cache serves any."""
        store = self._encoder.store
        # Scores depend on this package's code too, which changes more often than its version.
        code = fingerprint(sorted(Path(__file__).parent.glob("*.py")))
        name = " ".join([code, self.fingerprint, *(side.fingerprint for side in sides)])
        if store and (stored := store.load(name)):
            with np.load(io.BytesIO(stored)) as columns:
                return Mined(**columns)
        if not all(sides):
            return Mined.nothing()
        with scratch() as folder:
            large = sum(map(len, sides)) >= cascade.LEAST_SENTENCES and min(map(len, sides)) >= CROWD
            mined = (self._shortlisted if large and self._can_shortlist(sides) else self._whole)(sides, folder, watch)
        if store:
            np.savez(buffer := io.BytesIO(), **mined._asdict())
            store.save(name, buffer.getvalue())
        return mined

    def _knows(self, sides: Sides) -> bool:
        return all(self._encoder.knows(side.language) for side in sides)

    def _has_sketches(self, sides: Sides) -> bool:
        """The lower layers say next to nothing about a language that the encoder lacks."""
        return isinstance(self._encoder.network, Pretrained) and self._knows(sides)

    def _can_shortlist(self, sides: Sides) -> bool:
        fast = self._settings.speed == "fast"
        if fast and not self._first and not self._has_sketches(sides):
            log.info("This encoder has no quick first pass for these languages, so it reads every sentence.")
        return bool(self._first) or (fast and self._has_sketches(sides))

    def _choose(self, sides: Sides, encoded: Encoded, judge: Judge, sizes: tuple[int, int]) -> Mined:
        """`sides` are what has been encoded of a corpus of these `sizes`."""
        apart = min(encoded.sizes) >= CROWD and not self._knows(sides)
        encoded, blindness = encoded.brought_together() if apart else (encoded, 0.0)
        neighbours = self._search.neighbours(*encoded.files)
        lines = sides[0].lines, sides[1].lines
        pairs = within_matches(lines, encoded.files, self._search) if self._settings.match_documents else None
        found = judge.candidates(encoded, neighbours, pairs, (len(sides[0]) / sizes[0], len(sides[1]) / sizes[1]))
        return judge.choose(self._classifier, encoded, found, blindness, sum(sizes) - sum(encoded.sizes))

    def _whole(self, sides: Sides, folder: Path, watch: Watch, first_pass: bool = False) -> Mined:
        langs = sides[0].language, sides[1].language
        encoded = Encoded.empty(folder, "first" if first_pass else "full", self._encoder.width)
        watch.stage(
            sum(map(len, sides)),
            " (first pass)" * first_pass,
            not first_pass,
            self._has_sketches(sides) and not first_pass,
        )
        encoded.extend((sides[0].texts, sides[1].texts), langs, self._encoder, watch)
        return self._choose(sides, encoded, Judge(self._encoder, langs), encoded.sizes)

    def _shortlisted(self, sides: Sides, folder: Path, watch: Watch) -> Mined:
        if self._first:
            ranked = self._first._whole(sides, folder, watch, first_pass=True)[:2]
        else:
            ranked = cascade.ranked_by_sketch(sides, self._encoder, self._search, folder, watch)
        langs, sizes = (sides[0].language, sides[1].language), (len(sides[0]), len(sides[1]))
        encoded, judge = Encoded.empty(folder, "full", self._encoder.width), Judge(self._encoder, langs, remember=True)
        mined = Mined.nothing()
        sources, targets = mined[:2]
        for more in cascade.shortlists((ranked[0][: self._most_pairs], ranked[1][: self._most_pairs]), sizes):
            before = encoded.sizes
            sources, targets = np.concatenate([sources, more[0]]), np.concatenate([targets, more[1]])
            read = sides[0].select(sources.tolist()), sides[1].select(targets.tolist())
            watch.stage(sum(map(len, more)), " (shortlist)")
            encoded.extend((read[0].texts[before[0] :], read[1].texts[before[1] :]), langs, self._encoder, watch)
            mined = self._choose(read, encoded, judge, sizes)
            kept = mined.probabilities >= THRESHOLD
            new = (mined.sources >= before[0]) | (mined.targets >= before[1])
            if (kept & new).sum() <= cascade.LEAST_GAIN * kept.sum():
                break
        return mined._replace(sources=sources[mined.sources], targets=targets[mined.targets])
