"""What each kind of step does, in a process of its own, with the public library alone."""

import json
import os
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from itertools import islice, pairwise
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import lowres_mt
from lowres_mt.experiment.names import MODEL, PAIRS, PROGRESS, TEXT
from lowres_mt.runtime.children import serve
from lowres_mt.runtime.folder import METRICS
from lowres_mt.runtime.switches import set_switches

_BINS = 10
_SAMPLES = 3
_SAMPLE_LETTERS = 75

Result = dict[str, Any]


@dataclass
class Work:
    """`given` has the step's arguments. One that the plan left as None is absent."""

    folder: Path
    given: Any
    compute: lowres_mt.Compute
    _told: float = 0.0

    def get(self, name: str) -> Any:
        return getattr(self.given, name, None)

    @property
    def langs(self) -> tuple[str, str]:
        return self.given.langs[0], self.given.langs[1]

    @property
    def common(self) -> dict[str, Any]:
        return {"compute": self.compute, "encoding": self.given.encoding}

    def pairs(self, path: str) -> Iterator[lowres_mt.Pair]:
        return lowres_mt.read_pairs(path, langs=self.langs, encoding=self.given.encoding)

    def progress(self, done: int, total: int | None, resumed: int, note: str = "", /) -> None:
        if time.monotonic() - self._told > 0.5:
            self._told = time.monotonic()
            (self.folder / PROGRESS).write_text(f"{done / total:.0%}" if total else f"{done:,}")


def _write_lines(path: Path, lines: Iterator[str]) -> int:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        return sum(bool(file.write(" ".join(line.split()) + "\n")) for line in lines)


def _made(work: Work) -> Iterator[dict[str, Any]]:
    with (work.folder / PAIRS).open(encoding="utf-8", newline="\n") as file:
        yield from map(json.loads, file)


def side(work: Work) -> Result:
    sides = ((pair.source, pair.target)[work.given.column] for path in work.given.pairs for pair in work.pairs(path))
    return {"written": _write_lines(work.folder / TEXT, sides)}


def mine(work: Work) -> Result:
    given = work.given
    models = {"first_stage": work.get("first_stage"), "settings": lowres_mt.Mining(**given.settings)}
    with lowres_mt.Miner(work.get("model"), langs=work.langs, exclude=given.exclude, **models, **work.common) as miner:
        summary = miner.run(given.text[0], given.text[1], work.folder / PAIRS, progress=work.progress)
    least = summary.threshold
    edges = [least + (1 - least) * number / _BINS for number in range(_BINS + 1)]
    bins: list[dict[str, Any]] = [{"from": a, "to": b, "pairs": 0} for a, b in pairwise(edges)]
    for pair in _made(work):  # best first, so each bin shows its worst
        own = bins[max(0, sum(pair["score"] >= edge for edge in edges[:-1]) - 1)]
        own |= {"pairs": own["pairs"] + 1, "score": pair["score"], "sample": list(pair["translation"].values())}
    return {"sides": list(map(asdict, summary.sides)), "written": summary.written, "scores": bins}


def bt(work: Work) -> Result:
    given = work.given
    with lowres_mt.BackTranslator(
        given.model,
        from_lang=work.langs[given.column],
        to_lang=work.langs[1 - given.column],
        decoding=lowres_mt.Decoding(**given.decoding),
        filters=lowres_mt.Filters(deduplicate=True, exclude=tuple(given.exclude)),
        noise=given.noise,
        **work.common,
    ) as translator:
        return asdict(
            translator.run(given.text, work.folder / PAIRS, sample=work.get("sample"), progress=work.progress)
        )


def _samples(work: Work, settings: lowres_mt.Augmenting) -> list[dict[str, Any]]:
    """Some short new pairs, each with the sentence that it came from."""
    lang, other = work.langs[settings.column], work.langs[1 - settings.column]
    short = (pair for pair in _made(work) if len(pair["translation"][lang]) <= _SAMPLE_LETTERS)
    chosen = {pair["lines"][lang]: pair["translation"] for pair in islice(short, 0, 20 * _SAMPLES, 20)}
    samples = [
        {"old": (pair.source, pair.target)[settings.column], "new": new[lang], "translation": new[other]}
        for pair in work.pairs(work.given.pairs)
        if (new := chosen.get(pair.line))
    ]
    if settings.method == "subtree" and not work.get("trees"):
        with lowres_mt.Parser(work.get("parser"), lang=lang, compute=work.compute) as parser:
            for sample in samples:
                sample |= {"tree": str(parser.parse(sample["old"]) or ""), "labels": settings.labels}
    return samples


def augment(work: Work) -> Result:
    given, settings = work.given, lowres_mt.Augmenting(**work.given.settings)
    with lowres_mt.Augmenter(
        work.get("model"),
        langs=work.langs,
        settings=settings,
        decoding=lowres_mt.Decoding(given.beam),
        filters=lowres_mt.Filters(exclude=tuple(given.exclude)),
        **{name: work.get(name) for name in ("parser", "trees", "lm")},
        **work.common,
    ) as augmenter:
        summary = augmenter.run(given.pairs, work.folder / PAIRS, progress=work.progress)
    return {**asdict(summary), "samples": _samples(work, settings)}


def lm(work: Work) -> Result:
    given = work.given
    report = lowres_mt.train_lm(
        given.text,
        work.folder / MODEL,
        lang=work.langs[given.column],
        exclude=given.exclude,
        settings=lowres_mt.LmSettings(**given.settings),
        schedule=lowres_mt.Schedule(work.get("updates")),
        progress=work.progress,
        **work.common,
    )
    return asdict(report)


def train(work: Work) -> Result:
    given = work.given
    report = lowres_mt.train_translator(
        given.pairs,
        work.folder / MODEL,
        langs=work.langs[::-1] if given.reverse else work.langs,
        valid=given.valid,
        synthetic=[path for path in given.synthetic if Path(path).stat().st_size],
        exclude=given.exclude,
        lm=work.get("lm"),
        settings=lowres_mt.TranslatorSettings(**given.settings),
        schedule=lowres_mt.Schedule(given.updates, patience=0, seed=given.seed),
        progress=work.progress,
        **work.common,
    )
    assert report is not None
    return {
        **asdict(report),
        "curve": list(map(json.loads, (work.folder / MODEL / METRICS).read_bytes().splitlines())),
    }


def translate(work: Work) -> Result:
    source, target = work.langs
    decoding = lowres_mt.Decoding(work.given.beam)
    with lowres_mt.Translator(
        work.given.model, from_lang=source, to_lang=target, decoding=decoding, compute=work.compute
    ) as model:
        for name, path in work.given.sets.items():
            outputs = model.alternatives(pair.source for pair in work.pairs(path))
            _write_lines(work.folder / f"{name}.txt", (best.text for best, *_ in outputs))
    return {}


def score(work: Work) -> Result:
    result = {}
    for name, path in work.given.sets.items():
        systems = {own: Path(work.get(own), f"{name}.txt") for own in ("baseline", "outputs") if work.get(own)}
        found = lowres_mt.evaluate(systems, [pair.target for pair in work.pairs(path)], lang=work.langs[1])
        result[name] = {**asdict(found.scores[-1]), "signatures": found.signatures}
    return result


_KINDS: dict[str, Callable[[Work], Result]] = {
    kind.__name__: kind for kind in (side, mine, bt, augment, lm, train, translate, score)
}


def _follow_parent() -> None:
    """A step that outlived a killed run would hold the locks that the next run needs."""
    parent = os.getppid()
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


def _run(kind: str, folder: Path, arguments: dict[str, Any], compute: lowres_mt.Compute) -> Result:
    try:
        return _KINDS[kind](Work(folder, SimpleNamespace(**arguments), compute))
    except OSError as error:
        raise lowres_mt.LowresError(f"{error.filename or folder}: {error.strerror or error}.") from None


if __name__ == "__main__":
    set_switches()
    threading.Thread(target=_follow_parent, daemon=True).start()
    serve(_run)
