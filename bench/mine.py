"""`lowres-mt mine` against LaBSE with exact margin mining."""

import json
import random

from harness import arguments, corpus, record, verdict, write
from mining import SETS, Gold, articles, labse, mine, peer, set_files, unzipped

PUBLISHED_BEST = {"zh-vi-news": 93.8, "oc-es": 95.2}


def sets(options):
    """Our default cut against the peer's best one, and `--speed fast` against int8 CTranslate2."""
    for name in options.sets.split(","):
        files, gold = set_files(options, name), Gold(options, name)
        theirs, ranked = peer(options, "ct2", files, name)
        best, threshold = gold.best(ranked)
        record(options, set=name, system="ct2", f1=best, threshold=threshold, **theirs._asdict())
        results = {}
        for speed in ("exact", "fast")[: 1 + (name == "zh-vi-news")]:  # the others have a language that LaBSE lacks
            timing, pairs = mine(options, files, SETS[name], f"{name}.{speed}", "--speed", speed)
            results[speed] = gold.score(pairs) | timing._asdict()
            record(options, set=name, system=speed, **results[speed])
        verdict(options, f"F1 on {name}", results["exact"]["f1"], PUBLISHED_BEST.get(name, best - 2))
        if name == "zh-vi-news":
            verdict(options, "fast against ct2", theirs.seconds / results["fast"]["seconds"], 2)
            verdict(options, "F1 lost by fast", results["exact"]["f1"] - results["fast"]["f1"], 2, False)


def engines(options):
    """Whole commands on a draw from zh-vi-news, all of which would take sentence-transformers most of an hour."""
    draws = (random.Random(0).sample(unzipped(file), options.lines) for file in set_files(options, "zh-vi-news"))
    files = [write(options.work / f"draw.{lang}", lines) for lang, lines in zip(("zh", "vi"), draws, strict=True)]
    timings = {"ours": mine(options, files, ("zh", "vi"), "draw")[0]}
    timings |= {engine: peer(options, engine, files, "draw")[0] for engine in ("ct2", "bfloat16", "default")}
    for name, timing in timings.items():
        record(options, system=name, sentences=2 * options.lines, **timing._asdict())
    for name, target in ("default", 8), ("bfloat16", 2):
        verdict(options, f"exact against {name}", timings[name].seconds / timings["ours"].seconds, target)


def to_label(options, name, pairs):
    lines = ["\t".join([*pair["translation"].values(), str(pair["score"])]) for pair in pairs]
    print("To be labelled:", write(options.work / f"{name}.tsv", lines))


def disjoint(options):
    """The newest 20,000 Chinese sentences against the oldest 20,000 Vietnamese: nothing is parallel but by chance."""
    from lowres_mt.corpus.monolingual import Monolingual

    zh, vi = (
        list(dict.fromkeys(line.text for line in Monolingual(file, lang)))
        for file, lang in zip(articles(options), ("zh", "vi"), strict=True)
    )
    files = write(options.work / "newest.zh", zh[:20_000]), write(options.work / "oldest.vi", vi[-20_000:])
    _, pairs = mine(options, files, ("zh", "vi"), "disjoint", cache="vietnamplus-cache")
    record(options, set="disjoint years", pairs=len(pairs))
    to_label(options, "disjoint", pairs)


def whole(options):
    """It keeps its cache, for the other benchmarks. Remove work/vietnamplus-cache to time it again."""
    timing, pairs = mine(options, articles(options), ("zh", "vi"), "vietnamplus", cache="vietnamplus-cache")
    speed = json.loads((options.work / "vietnamplus.jsonl.manifest.json").read_text())["speed"]
    record(options, set="vietnamplus", pairs=len(pairs), encoded=speed["encoded"], **timing._asdict())
    to_label(options, "vietnamplus-100", random.Random(0).sample(pairs, 100))
    more = "--threshold", "0.9"
    timing, _ = mine(options, articles(options), ("zh", "vi"), "vietnamplus-0.9", *more, cache="vietnamplus-cache")
    record(options, set="vietnamplus, with a new threshold", **timing._asdict())


def score(options):
    """True NTREX pairs, and each source with the next line's target, which is mostly of the same story."""
    import lowres_mt

    rows = random.Random(0).sample(range(1996), 150)
    for langs in ("zh", "vi"), ("he", "en"), ("km", "en"):
        sources, targets = (corpus(options, f"ntrex/test.{lang}") for lang in langs)
        with lowres_mt.Scorer(labse(options), langs=langs) as scorer:
            for kind, shift in ("true", 0), ("false", 1):
                scores = scorer.score([(sources[row], targets[row + shift]) for row in rows])
                kept = {f"kept_at_{cut}": 100 * sum(s >= cut for s in scores) / len(rows) for cut in (0.5, 0.1)}
                record(options, scored="-".join(langs), pairs=kind, **kept)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (sets, engines, disjoint, whole, score)}
    options = arguments(__doc__, parts, sets=",".join(SETS), lines=600)
    for part in options.parts:
        parts[part](options)
