"""What the mining benchmarks share: the test sets, our command from an empty cache, and scoring against gold."""

import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

from harness import HERE, LOWRES_MT, read, timed

SETS = {"zh-vi-news": ("zh", "vi"), "oc-es": ("oc", "es"), "cv-ru": ("cv", "ru")}


def unzipped(path):
    return gzip.decompress(Path(path).read_bytes()).decode().split("\n")[:-1]


def set_files(options, name):
    return [options.data / "mining" / name / f"{lang}.txt.gz" for lang in SETS[name]]


def articles(options):
    return [options.data / "comparable/vietnamplus" / f"docs.{lang}.jsonl.gz" for lang in ("zh", "vi")]


def whole_sides(options):
    from lowres_mt.corpus.monolingual import Monolingual
    from lowres_mt.mine.side import read_side, without_copies

    named = zip(articles(options), ("zh", "vi"), strict=True)
    return without_copies(*(read_side(Monolingual(file, lang), lang) for file, lang in named))


def whole_vectors(options):
    """LaBSE's, for vietnamplus. They come from the cache of `mine.py whole`, if that has run."""
    from lowres_mt import Encoder
    from lowres_mt.mine.vectors import VectorFile

    files = [VectorFile(options.work / f"vietnamplus.{lang}.f16", 768) for lang in ("zh", "vi")]
    if not files[1].rows:
        os.environ["LOWRES_MT_CACHE"] = str(options.work / "vietnamplus-cache")
        with Encoder(labse(options), cache=True) as encoder:
            for side, file in zip(whole_sides(options), files, strict=True):
                encoder.write(side.texts, side.language, file)
    return files


def margin_pairs(neighbours, sizes, least):
    """Plain margin mining: {(source, target): margin}."""
    from lowres_mt.mine.margins import one_to_one, with_margins

    found = with_margins(neighbours, sizes)
    found = found.select(found.margins >= least)
    found = found.select(one_to_one(found.sources, found.targets, found.margins))
    return dict(
        zip(zip(found.sources.tolist(), found.targets.tolist(), strict=True), found.margins.tolist(), strict=True)
    )


def labse(options):
    """Exported beforehand, as the peer's is converted beforehand."""
    folder = options.work / "labse"
    if not folder.exists():
        subprocess.run([*LOWRES_MT, "export", "sentence-transformers/LaBSE", "-o", folder], check=True)
    return folder


def mine(options, files, langs, name, *more, model=None, cache=None):
    """The timing and the pairs of one command. Unless `cache` names one, the vector cache starts empty."""
    output, folder = options.work / f"{name}.jsonl", options.work / (cache or "empty-cache")
    if not cache:
        subprocess.run(["rm", "-rf", folder], check=True)
    command = [*LOWRES_MT, "mine", *files, "--langs", *langs, "--model", model or labse(options), "-o", output]
    timing = timed([*command, "--overwrite", *more], env=os.environ | {"LOWRES_MT_CACHE": str(folder)})
    return timing, [json.loads(line) for line in read(output)]


def peer(options, engine, files, name):
    folder = options.work / "labse-ct2"
    if engine == "ct2" and not folder.exists():
        from ctranslate2.converters import TransformersConverter

        converter = TransformersConverter("sentence-transformers/LaBSE", copy_files=["tokenizer.json"])
        converter.convert(str(folder), quantization="int8")
    output = options.work / f"{name}.{engine}.tsv"
    timing = timed([sys.executable, HERE / "peers/labse.py", engine, *files, output, folder])
    return timing, [(int(a), int(b), float(margin)) for a, b, margin in map(str.split, read(output))]


class Gold:
    """Compares text, so that a copy of the right line is right, for us and for the peer."""

    def __init__(self, options, name):
        self.langs = SETS[name]
        self.sides = [unzipped(file) for file in set_files(options, name)]
        numbers = (line.split() for line in unzipped(options.data / "mining" / name / "gold.tsv.gz"))
        self.pairs = {self.texts(int(a), int(b)) for a, b in numbers}

    def texts(self, source, target):
        return self.sides[0][source - 1], self.sides[1][target - 1]

    def score(self, records):
        right = sum(tuple(record["translation"][lang] for lang in self.langs) in self.pairs for record in records)
        return {
            "pairs": len(records),
            "precision": 100 * right / max(1, len(records)),
            "recall": 100 * right / len(self.pairs),
            "f1": 200 * right / (len(records) + len(self.pairs)),
        }

    def best(self, ranked):
        """The best F1 of any threshold, and that threshold."""
        right, scores = 0, []
        for count, (source, target, margin) in enumerate(ranked, 1):
            right += self.texts(source, target) in self.pairs
            scores.append((200 * right / (count + len(self.pairs)), margin))
        return max(scores)
