"""From two sides to scored pairs: encode, search, classify, and choose one to one."""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from xxhash import xxh3_128_hexdigest

from lowres_mt.mine import cascade
from lowres_mt.mine.classifier import Classifier
from lowres_mt.mine.encoded import Encoded, Files, vector_files
from lowres_mt.mine.encoder import Encoder
from lowres_mt.mine.judge import CROWD, Judge, Mined
from lowres_mt.mine.matching import within_matches
from lowres_mt.mine.search import Search
from lowres_mt.mine.settings import THRESHOLD, Mining
from lowres_mt.mine.side import Side
from lowres_mt.mine.watch import Watch
from lowres_mt.runtime.cache import scratch
from lowres_mt.version import __version__

Sides = tuple[Side, Side]


@dataclass(frozen=True)
class Pipeline:
    encoder: Encoder
    classifier: Classifier
    settings: Mining
    search: Search
    covered: bool

    def mine(self, sides: Sides, watch: Watch) -> Mined:
        """No threshold is applied, so that the cache serves any."""
        if not all(sides):
            return Mined._make(np.empty(0, kind) for kind in (np.int64, np.int64, np.float32, np.float32))
        store = self.encoder.store
        recipe = __version__, self.classifier.stored(), self.settings.scoring, [side.fingerprint for side in sides]
        name = xxh3_128_hexdigest(repr(recipe).encode())
        if store and (stored := store.load(name)):
            with np.load(io.BytesIO(stored)) as columns:
                return Mined(**columns)
        with scratch() as folder:
            large = sum(map(len, sides)) >= cascade.LEAST_SENTENCES and min(map(len, sides)) >= CROWD
            read = self._shortlisted if self.settings.speed == "fast" and large else self._whole
            mined = read(sides, folder, watch)
        if store:
            np.savez(buffer := io.BytesIO(), **mined._asdict())
            store.save(name, buffer.getvalue())
        return mined

    def _choose(self, sides: Sides, encoded: Encoded, judge: Judge, searched: tuple[float, float] = (1, 1)) -> Mined:
        apart = not self.covered and min(encoded.sizes) >= CROWD
        encoded, blindness = encoded.brought_together() if apart else (encoded, 0.0)
        neighbours = self.search.neighbours(*encoded.files)
        lines = sides[0].lines, sides[1].lines
        pairs = within_matches(lines, encoded.files, self.search) if self.settings.match_documents else None
        return judge.choose(self.classifier, encoded, judge.candidates(encoded, neighbours, pairs, searched), blindness)

    def _whole(self, sides: Sides, folder: Path, watch: Watch) -> Mined:
        langs = sides[0].language, sides[1].language
        encoded = Encoded.empty(folder, self.encoder.width)
        watch.stage(sum(map(len, sides)), suggest_fast=True)
        encoded.extend((sides[0].texts, sides[1].texts), langs, self.encoder, watch)
        return self._choose(sides, encoded, Judge(self.encoder, langs))

    def _sketches(self, sides: Sides, folder: Path, watch: Watch) -> Files:
        network = self.encoder.network
        files = vector_files(folder, "sketch", network.sketch_width)
        watch.stage(sum(map(len, sides)), " (first pass)", counted=False)
        for side, file in zip(sides, files, strict=True):
            self.encoder.write(side.texts, side.language, file, watch, ("sketch", network.sketch))
        return cascade.whitened(files[0]), cascade.whitened(files[1])

    def _shortlisted(self, sides: Sides, folder: Path, watch: Watch) -> Mined:
        langs = sides[0].language, sides[1].language
        encoded, judge = Encoded.empty(folder, self.encoder.width), Judge(self.encoder, langs, remember=True)
        sources, targets = np.empty(0, np.int64), np.empty(0, np.int64)
        for more in cascade.shortlists(self._sketches(sides, folder, watch), self.search):
            before = encoded.sizes
            sources, targets = np.concatenate([sources, more[0]]), np.concatenate([targets, more[1]])
            read = sides[0].select(sources.tolist()), sides[1].select(targets.tolist())
            watch.stage(sum(map(len, more)), " (shortlist)")
            encoded.extend((read[0].texts[before[0] :], read[1].texts[before[1] :]), langs, self.encoder, watch)
            mined = self._choose(read, encoded, judge, (len(sources) / len(sides[0]), len(targets) / len(sides[1])))
            kept = mined.probabilities >= THRESHOLD
            new = (mined.sources >= before[0]) | (mined.targets >= before[1])
            if (kept & new).sum() <= cascade.LEAST_GAIN * kept.sum():
                break
        return mined._replace(sources=sources[mined.sources], targets=targets[mined.targets])
