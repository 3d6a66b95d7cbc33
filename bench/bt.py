"""`lowres-mt bt` with t5-small, English to German, beside Transformers and plain CTranslate2."""

import json
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from harness import HERE, LOWRES_MT, alternate, arguments, corpus, read, record, timed, verdict, write

import lowres_mt
from lowres_mt.corpus.filters import line_fault, lost_content, pair_fault

MODEL = "google-t5/t5-small"
TEXTS = {"news": "ntrex/test", "captions": "multi30k/train"}
SWEEP = {
    1: ("32 examples", "64 examples", "128 examples", "2048 tokens", "3072 tokens", "4096 tokens"),
    5: ("16 examples", "32 examples", "512 tokens", "768 tokens"),
}
QUIET = {"stderr": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}


def references(options, name):
    """Distinct English lines, each with its German."""
    return dict(zip(*(corpus(options, f"{TEXTS[name]}.{lang}")[:3000] for lang in ("en", "de")), strict=True))


def ours(options, text, beam=1):
    output = options.work / "ours.tsv"
    return [
        *LOWRES_MT,
        "bt",
        text,
        "--from",
        "en",
        "--to",
        "de",
        "-m",
        MODEL,
        "--beam",
        beam,
        "-o",
        output,
        "--overwrite",
    ]


def ct2(options, text, beam, name, *more):
    folder = options.work / ("t5-int8" if "--tuned" in more else "t5-float32")
    if not folder.exists():
        converter = shutil.which("ct2-transformers-converter", path=Path(sys.executable).parent)
        precision = folder.name.removeprefix("t5-")
        timed(
            [
                converter,
                "--model",
                MODEL,
                "--output_dir",
                folder,
                "--quantization",
                precision,
                "--copy_files",
                "spiece.model",
            ],
            **QUIET,
        )
    return [sys.executable, HERE / "peers/t5_ct2.py", folder, text, options.work / f"{name}.tsv", "--beam", beam, *more]


def outputs(options, name):
    return {original: made for made, original in (line.split("\t") for line in read(options.work / f"{name}.tsv"))}


def chrf(made, gold):
    """Over all the lines. One that our filters dropped counts with the translation that it was dropped for."""
    return lowres_mt.evaluate([made[line] for line in gold], list(gold.values())).scores[0].chrf


def with_rejects(options):
    rows = (line.split("\t") for line in read(options.work / "rejects.tsv"))
    return outputs(options, "ours") | {text: translation for _, _, _, text, translation in rows}


def names_kept(made, gold):
    """Of the capitalised words that stand in both a line and its reference, the percentage that the output has."""
    names = [(line, word) for line in gold for word in set(re.findall(r" ([A-Z]\w{2,})", line)) if word in gold[line]]
    return 100 * sum(word in made[line] for line, word in names) / max(1, len(names))


def compare(options, label, gold, beam, peers):
    text = write(options.work / "input.en", gold)
    commands = {"ours": [*ours(options, text, beam), "--rejects", options.work / "rejects.tsv"], **peers}
    results = {}
    for name, timing in alternate(commands, options.rounds, **QUIET).items():
        made = with_rejects(options) if name == "ours" else outputs(options, name)
        results[name] = len(gold) / timing.seconds, chrf(made, gold)
        figures = {"lines_per_second": results[name][0], "chrf": results[name][1], "names": names_kept(made, gold)}
        record(options, text=label, lines=len(gold), beam=beam, system=name, **figures, megabytes=timing.megabytes)
    return results


def tuned(options):
    """Against the best plain script, whose batch size is chosen on the very text that is timed. Sweeps are reused."""
    for name in TEXTS:
        for beam in options.beams:
            gold = references(options, name)
            gold = dict(list(gold.items())[:: 1 if beam == 1 else 3])
            text = write(options.work / "input.en", gold)
            trials = {batch: ct2(options, text, beam, "tuned", "--tuned", "--batch", batch) for batch in SWEEP[beam]}
            stored = options.work / f"sweep-{name}-{beam}.json"
            if not stored.exists():
                stored.write_text(json.dumps({batch: timed(command).seconds for batch, command in trials.items()}))
            seconds = json.loads(stored.read_text())
            record(options, sweep=name, beam=beam, **seconds)
            results = compare(options, name, gold, beam, {"tuned": trials[min(seconds, key=seconds.get)]})
            verdict(options, f"{name}, beam {beam}: speed over tuned", results["ours"][0] / results["tuned"][0], 1.25)
            verdict(options, f"{name}, beam {beam}: chrF lost", results["tuned"][1] - results["ours"][1], 0.3, False)
            record(
                options,
                text=name,
                beam=beam,
                dropped=dict(Counter(x.split("\t")[2] for x in read(options.work / "rejects.tsv"))),
            )


def untuned(options):
    """Against Transformers and default CTranslate2, on fewer lines because they are slow."""
    for name in TEXTS:
        for beam in options.beams:
            everything = list(references(options, name).items())
            count = options.untuned_lines // (1 if beam == 1 else 2)
            gold, text = dict(everything[:: len(everything) // count][:count]), options.work / "input.en"
            generate = [
                sys.executable,
                HERE / "peers/t5_transformers.py",
                MODEL,
                text,
                options.work / "transformers.tsv",
                beam,
            ]
            compare(
                options, name, gold, beam, {"float32": ct2(options, text, beam, "float32"), "transformers": generate}
            )


def library(options):
    with lowres_mt.BackTranslator(MODEL, from_lang="en", to_lang="de") as bt:
        for name in TEXTS:
            lines = list(references(options, name))
            started = time.perf_counter()
            bt.translate(lines)
            record(options, library=name, lines_per_second=len(lines) / (time.perf_counter() - started))


def footprint(options):
    one = write(options.work / "one.en", ["The shop opens at nine."])
    starts = alternate({"--help": [*LOWRES_MT, "--help"], "one line": ours(options, one)}, 5, **QUIET)
    verdict(options, "--help, seconds", starts["--help"].seconds, 0.3, False)
    verdict(options, "one line, seconds", starts["one line"].seconds, 1.5, False)
    lines = list(dict.fromkeys(corpus(options, "wmt-en-de/other-newstests.en")))
    peaks = []
    for count in 2000, 20_000:
        timing = timed(ours(options, write(options.work / "input.en", lines[:count])))
        record(options, lines=count, lines_per_second=count / timing.seconds, megabytes=timing.megabytes)
        peaks.append(timing.megabytes)
    verdict(options, "peak memory, MB", peaks[1], 1000, False)
    verdict(options, "memory at ten times the input", peaks[1] / peaks[0], 1.1, False)


def filters(options):
    """How many true pairs the filters would drop, in either direction."""
    english = corpus(options, "ntrex/test.en")
    for lang in "de", "he", "km", "vi", "zh":
        other = corpus(options, f"ntrex/test.{lang}")
        shares = [
            100
            * sum(bool(line_fault(a) or pair_fault(a, b) or lost_content(a, b)) for a, b in zip(*sides, strict=True))
            / len(other)
            for sides in ((english, other), (other, english))
        ]
        verdict(options, f"true en-{lang} pairs dropped, percent", max(shares), 1, False)


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (tuned, untuned, library, footprint, filters)}
    given = arguments(__doc__, PARTS, rounds=3, untuned_lines=160, beam_widths="1,5")
    given.beams = list(map(int, given.beam_widths.split(",")))
    lowres_mt.Translator(MODEL, from_lang="en", to_lang="de").close()  # converts it, once
    for part in given.parts:
        PARTS[part](given)
