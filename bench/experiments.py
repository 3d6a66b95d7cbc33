"""The experiments of docs/experiments.md. Each makes its files in the work folder, and runs its recipe there."""

import json
import subprocess
from collections import defaultdict
from random import Random

from harness import HERE, LOWRES_MT, arguments, corpus, record, verdict, write
from student import from_pairs

from lowres_mt.corpus.normalise import loose_key


def run(options, name, recipe=None):
    """The arms' results, by name."""
    folder = options.work / name
    (folder / "recipe.toml").write_text(recipe or (HERE / f"recipes/{name}.toml").read_text())
    command = [*LOWRES_MT, "run", folder / "recipe.toml", "-o", folder / "run", "--jobs", str(options.jobs)]
    subprocess.run(command, check=True)
    results = json.loads((folder / "run/results.json").read_text())
    for step in results["steps"]:
        if step["kind"] == "augment":
            record(
                options, step=f"{name}, {step['title']}", yielded=100 * step["result"]["kept"] / step["result"]["lines"]
            )
    return {arm["name"]: arm for arm in results["arms"]}


def save(folder, name, lines):
    folder.mkdir(exist_ok=True)
    if not (folder / name).exists():
        write(folder / name, lines)


def save_captions(options, folder):
    for lang in "de", "en":
        save(folder, f"train.{lang}", corpus(options, f"multi30k/train.{lang}")[:10_000])
        for name in "val", "test2016":
            save(folder, f"{name}.{lang}", corpus(options, f"multi30k/{name}.{lang}"))
    save(folder, "mono.en", corpus(options, "multi30k/train.en")[10_000:])


def multi30k(options):
    save_captions(options, options.work / "multi30k")
    arms = run(options, "multi30k")
    best = max(("subtree", "exchange"), key=lambda name: arms[name]["valid"]["bleu"]["mean"])
    for title, name, target in ("bt", "bt", 3), ("subtree", "subtree", 0.78), (f"the better, {best}", best, 1.5):
        verdict(options, f"BLEU gained by {title}", arms[name]["test"]["bleu"]["gain"], target)
    verdict(options, "p of bt", arms["bt"]["test"]["bleu"]["p"], 0.05, higher_is_better=False)


def multi30k_fast(options):
    save_captions(options, options.work / "multi30k-fast")
    arms = run(options, "multi30k-fast")
    best = max(("bt", "bt-samples"), key=lambda name: arms[name]["valid"]["bleu"]["mean"])
    verdict(options, f"BLEU gained by the better, {best}", arms[best]["test"]["bleu"]["gain"], 3)


def source_side(options):
    """The Multi30k recipe turned round, as our parser is for English."""
    save_captions(options, options.work / "source-side")
    shared = (HERE / "recipes/multi30k.toml").read_text().split("[arms]")[0]
    shared = shared.replace('["de", "en"]', '["en", "de"]').replace("[1, 2, 3]", "[1]").replace("monolingual", "# ")
    arms = '[arms]\nbaseline = {}\nsubtree = { augment = { method = "subtree", side = "source" } }\n'
    run(options, "source-side", shared + arms)


def families(pairs):
    """Groups of pairs, such that no two groups share a sentence."""
    parents = {}

    def root(key):
        while parents.setdefault(key, key) != key:
            key = parents[key]
        return key

    for source, target in pairs:
        parents[root(loose_key(source))] = root(loose_key(target))
    groups = defaultdict(list)
    for pair in pairs:
        groups[root(loose_key(pair[0]))].append(pair)
    return list(groups.values())


def tatoeba(options):
    for lang in "he", "it", "tr":
        groups = families(
            list(zip(*(corpus(options, f"tatoeba/en-{lang}.{side}") for side in (lang, "en")), strict=True))
        )
        Random(0).shuffle(groups)
        parts = {"test": [g[0] for g in groups[:1000]], "valid": [g[0] for g in groups[1000:1500]]}
        for name, pairs in (parts | {"train": [pair for group in groups[1500:] for pair in group]}).items():
            for side, code in enumerate((lang, "en")):
                save(options.work / f"tatoeba-{lang}", f"{name}.{code}", [pair[side] for pair in pairs])
        run(options, f"tatoeba-{lang}", (HERE / "recipes/tatoeba.toml").read_text().replace('"he"', f'"{lang}"'))


def zh_vi(options):
    folder = options.work / "zh-vi"
    from_pairs(options)
    if not (folder / "data").exists():
        folder.mkdir(exist_ok=True)
        (folder / "data").symlink_to(options.data.resolve())
    verdict(options, "chrF gained in all", run(options, "zh-vi")["mined-bt"]["test"]["chrf"]["gain"], 5)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (multi30k, multi30k_fast, source_side, tatoeba, zh_vi)}
    options = arguments(__doc__, parts, jobs=2)
    for part in options.parts:
        parts[part](options)
