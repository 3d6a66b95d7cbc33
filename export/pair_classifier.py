"""Rebuilds models/pair-classifier.json, in about eight minutes on two cores.

    python export/pair_classifier.py DATA

DATA holds parallel/flores200, parallel/tatoeba and parallel/zh-vi-bible, laid out as bench/README.md describes.
"""

import gzip
import itertools
import re
import sys
from pathlib import Path
from random import Random

from lowres_mt import Encoder
from lowres_mt.corpus.normalise import standard_spelling
from lowres_mt.mine.classifier import NAME
from lowres_mt.runtime.storage import write_json
from lowres_mt.train.pair_classifier import examples, fit_classifier
from lowres_mt.train.simulation import Simulated, distinct, hide

FLORES = ["en", "zh", "vi", "de", "it", "tr", "he", "sw", "km", "ne", "am"]
TATOEBA = ["de-en", "en-he", "en-it", "en-tr", "en-vi"]
# Letters to exchange, which make a language that the encoder has never seen.
RESPELLING = str.maketrans("aeiouklmnrstdbpg", "oiyuaqrnmlztdpbk")


def read(data, name, lang):
    lines = gzip.decompress((Path(data) / "parallel" / f"{name}.{lang}.gz").read_bytes()).decode().split("\n")[:-1]
    return [standard_spelling(line, lang) for line in lines]


def respell(text, share):
    """Respell a share of the vocabulary. Numbers, and most names, stay."""

    def word(found):
        chance = Random(found[0].lower()).random()
        return found[0].translate(RESPELLING) if chance < (share / 3 if found[0][0].isupper() else share) else found[0]

    return re.sub(r"[^\W\d]+", word, text)


def corpora(data):
    random = Random(0)
    flores = {lang: read(data, "flores200/dev", lang) for lang in FLORES}
    for target in "en", "vi", "zh", "it", "de":
        for source in FLORES:
            if source != target:
                pairs = list(zip(flores[source], flores[target], strict=True))
                pairs = random.sample(pairs, random.choice([100, 400, 997, 997, 997]))
                yield hide(pairs, (source, target), random.choice([0.1, 0.2, 0.4]), 0.15, random)

    bible = {lang: read(data, "zh-vi-bible/train", lang)[::8] for lang in ("en", "vi", "zh")}
    for langs in itertools.combinations(bible, 2):
        yield hide(distinct(zip(*(bible[lang] for lang in langs), strict=True)), langs, 0.1, 0.03, random)

    # Large and formulaic, as an agency's news is: neighbours are close there, and true margins small.
    verses = distinct(zip(*(read(data, "zh-vi-bible/train", lang) for lang in bible), strict=True))
    Random(0).shuffle(verses)
    sides = {lang: [verse[n] for verse in verses[:1200] + verses[1200 + n :: 3]] for n, lang in enumerate(bible)}
    for langs in itertools.combinations(bible, 2):
        yield Simulated(langs, sides[langs[0]], sides[langs[1]], 1200)

    for name in TATOEBA:
        langs = tuple(sorted(name.split("-"), key=lambda lang: lang == "en"))
        pairs = distinct(zip(*(read(data, f"tatoeba/{name}", lang) for lang in langs), strict=True))
        pairs = random.sample(pairs, min(len(pairs), 2000))
        for share in 0.1, 0.3:
            yield hide(pairs, langs, share, 0.15, random)

    for source, share in ("tr", 0.95), ("it", 0.8), ("sw", 0.6), ("it", 0.3):
        for target in "en", "de", "vi", "zh":
            pairs = [(respell(a, share), b) for a, b in zip(flores[source], flores[target], strict=True)]
            yield hide(pairs, ("und", target), 0.15, 0, random)._replace(covered=False)
    pairs = distinct(zip(bible["vi"], bible["en"], strict=True))
    for share in 0.9, 0.6:
        yield hide([(respell(a, share), b) for a, b in pairs], ("und", "en"), 0.1, 0, Random(0))._replace(covered=False)
    for share in 0.8, 0.3:  # close relatives, whose unrelated sentences also share much spelling
        pairs = [(respell(text, share), text) for text in flores["it"]]
        yield hide(pairs, ("und", "it"), 0.05, 0, random)._replace(covered=False)


if __name__ == "__main__":
    with Encoder(cache=True) as encoder:
        classifier = fit_classifier(examples(encoder, corpus) for corpus in corpora(sys.argv[1]))
    write_json(Path(__file__).parents[1] / "models" / NAME, classifier.stored(), indent=None)
