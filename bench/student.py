"""`train miner --preset fast` and `--preset adapt`."""

import json
import os
import random
import time

from harness import LOWRES_MT, arguments, read, record, timed, verdict, write
from mine import to_label
from mining import SETS, Gold, articles, labse, margin_pairs, mine, set_files, unzipped, whole_sides, whole_vectors

import lowres_mt
from lowres_mt.mine.search import dense_neighbours

PAIRS = ["phrases/train", "wikihow/train", "bible/train", "xnli/dev", "xnli/test", "noisy/train"]
LANGS = ("zh", "vi")


def train(options, name, langs, *more, cache="training-cache"):
    command = [*LOWRES_MT, "train", "miner", *more, "--langs", *langs, "-o", options.work / name, "--overwrite"]
    timing = timed(command, env=os.environ | {"LOWRES_MT_CACHE": str(options.work / cache)})
    record(options, trained=name, **timing._asdict())
    return options.work / name, timing


def mono(files, langs):
    return [part for file, lang in zip(files, langs, strict=True) for part in ("--mono", f"{lang}={file}")]


def from_pairs(options):
    files = (options.data / f"parallel/zh-vi-{name}.{{lang}}.gz" for name in PAIRS)
    folder = options.work / "student-pairs"
    return folder if folder.exists() else train(options, folder.name, LANGS, *files)[0]


def pairs(options):
    """Trained on the zh-vi pairs alone."""
    model = from_pairs(options)
    files = set_files(options, "zh-vi-news")
    timing, found = mine(options, files, LANGS, "zh-vi-news.student", model=model)
    scores = Gold(options, "zh-vi-news").score(found)
    record(options, set="zh-vi-news", system="student", **scores, **timing._asdict())
    verdict(options, "F1 from pairs alone", scores["f1"], 65)


def rate(options):
    """From raw text, beside int8 LaBSE."""
    files, rates = set_files(options, "zh-vi-news"), []
    for folder, count in (from_pairs(options), 20_000), (labse(options), 600):
        sides = [random.Random(0).sample(unzipped(file), count) for file in files]
        with lowres_mt.Encoder(folder) as encoder:
            encoder.encode(sides[0][:5], "zh")
            started = time.perf_counter()
            rates.append(
                sum(map(len, map(encoder.encode, sides, LANGS, strict=True))) / (time.perf_counter() - started)
            )
    record(options, sentences_per_second=rates[0], labse=rates[1])
    verdict(options, "against int8 LaBSE", rates[0] / rates[1], 100)


def held_out(options):
    """A student of LaBSE on the older text, with no pairs. Its neighbours in the newest text, against LaBSE's pairs."""
    sides, sizes = whole_sides(options), (18_000, 28_000)
    older = [
        write(options.work / f"older.{s.language}", s.texts[size + 1000 :])
        for s, size in zip(sides, sizes, strict=True)
    ]
    model, _ = train(
        options, "student-older", LANGS, *mono(older, LANGS), "--teacher", labse(options), cache=options.cache
    )
    teacher = dense_neighbours(
        *(file.read(slice(size)) for file, size in zip(whole_vectors(options), sizes, strict=True))
    )
    with lowres_mt.Encoder(model) as encoder:
        near = dense_neighbours(*(encoder.encode(s.texts[:n], s.language) for s, n in zip(sides, sizes, strict=True)))
    neighbours = set(zip(near.sources.tolist(), near.targets.tolist(), strict=True))
    for least in 1.1, 1.15:
        true = margin_pairs(teacher, sizes, least).keys()
        verdict(
            options,
            f"of LaBSE's {len(true)} pairs at {least}, among the neighbours",
            100 * len(true & neighbours) / len(true),
            95,
        )


def cascade(options):
    """Needs `mine.py whole`. With `--cache vietnamplus-cache`, the times leave out LaBSE's reading."""
    files = articles(options)
    model, training = train(
        options, "student-all", LANGS, *mono(files, LANGS), "--teacher", labse(options), cache=options.cache
    )
    warm = options.cache if options.cache == "vietnamplus-cache" else None
    timing, found = mine(options, files, LANGS, "vietnamplus.cascade", "--first-stage", model, cache=warm)
    speed = json.loads((options.work / "vietnamplus.cascade.jsonl.manifest.json").read_text())["speed"]
    record(options, system="cascade", pairs=len(found), read=speed["encoded"] + speed["reused"], **timing._asdict())
    record(options, system="cascade, with training", seconds=timing.seconds + training.seconds)
    exact = {tuple(json.loads(line)["translation"].values()) for line in read(options.work / "vietnamplus.jsonl")}
    shared = sum(tuple(pair["translation"].values()) in exact for pair in found)
    verdict(options, "of the pairs of exact, found", 100 * shared / len(exact), 90)
    to_label(options, "cascade-100", random.Random(0).sample(found, 100))


def chuvash(options):
    files, langs = set_files(options, "cv-ru"), SETS["cv-ru"]
    model, _ = train(options, "adapted", langs, "--preset", "adapt", *mono(files, langs))
    timing, found = mine(options, files, langs, "cv-ru.adapted", model=model, cache="training-cache")
    scores = Gold(options, "cv-ru").score(found)
    record(options, set="cv-ru", system="adapted", **scores, **timing._asdict())
    verdict(options, "F1 on cv-ru", scores["f1"], 50)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (pairs, rate, held_out, cascade, chuvash)}
    options = arguments(__doc__, parts, cache="training-cache")
    for part in options.parts:
        parts[part](options)
