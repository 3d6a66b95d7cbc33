"""`benchmark`: your model, on your text and machine."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from itertools import islice, product
from random import Random
from typing import Any

from lowres_mt.corpus.filters import line_fault
from lowres_mt.corpus.limits import LINE_LIMIT
from lowres_mt.corpus.monolingual import Monolingual, Paths
from lowres_mt.corpus.records import PathLike
from lowres_mt.diagnose.results import Benchmark, Trial
from lowres_mt.diagnose.settings import Load
from lowres_mt.errors import InputError, require
from lowres_mt.jobs.job import Progress
from lowres_mt.runtime.children import Child
from lowres_mt.runtime.compute import Compute, usable_cores
from lowres_mt.translate.settings import Decoding

_MOST_LINES = 200_000
_LONG_CALL = 3  # times `Load.seconds`
_WORTH = 1.05  # a smaller gain is as likely noise
_LEAST_AGREEMENT = {1: 99.0, 2: 85.0}  # by the number of languages; int8 changes some words of any translation


@dataclass(frozen=True)
class _Setup:
    model: str | None
    langs: tuple[str, ...]
    decoding: Decoding
    lines: list[str]

    @contextmanager
    def started(self, compute: Compute) -> Iterator[tuple[Child, dict[str, Any]]]:
        with closing(Child("lowres_mt.diagnose.subject")) as child:
            options = {"decoding": self.decoding, "compute": compute}
            yield child, child.call("open", self.model, self.langs, options, self.lines[0])

    def agreement(self, results: Any, reference: Any) -> float:
        if len(self.langs) == 1:
            return 100 * float((results * reference).sum(axis=1).mean())
        from sacrebleu.metrics.chrf import CHRF

        return float(CHRF().corpus_score(results[:500], [reference[:500]]).score)


def _tune(setup: _Setup, given: Compute, machine: dict[str, Any], lines: list[str]) -> Iterator[tuple[Trial, Trial]]:
    """Each trial, with the best so far. One setting changes at a time."""
    with setup.started(replace(given, precision="float32")) as (child, _):
        exact = child.call("whole", lines)

    def attempt(compute: Compute) -> Trial:
        with setup.started(compute) as (child, _):
            rate, results = exact if compute == replace(first, precision="float32") else child.call("whole", lines)
        agreement = round(setup.agreement(results, exact[1]), 2)
        return Trial(compute.threads or 0, compute.precision, compute.batch_tokens, round(rate, 1), agreement)

    on_cpu, tokens, cores = machine["device"] == "cpu", machine.get("batch_tokens"), usable_cores()
    compute = first = replace(given, threads=machine["threads"], precision=machine["precision"], batch_tokens=tokens)
    best, least = attempt(compute), _LEAST_AGREEMENT[len(setup.langs)] * (not setup.decoding.samples)
    yield best, best
    choices: dict[str, list[Any]] = {
        "precision": ["int8", "float32"] if on_cpu else ["float16", "bfloat16", "int8", "float32"],
        "threads": [cores, max(1, cores // 2)] if on_cpu else [],
        "batch_tokens": [max(32, tokens // 4), max(32, tokens // 2), 2 * tokens, 4 * tokens] if tokens else [],
    }
    for name, values in choices.items():
        for value in dict.fromkeys(value for value in values if value != getattr(first, name)):
            try:
                trial = attempt(changed := replace(compute, **{name: value}))
            except InputError:  # a precision that this device or engine lacks
                continue
            if trial.agreement >= least and (
                best.agreement < least or trial.lines_per_second > _WORTH * best.lines_per_second
            ):
                best, compute = trial, changed
            yield trial, best


def benchmark(
    text: Paths,
    model: PathLike | None = None,
    *,
    from_lang: str,
    to_lang: str | None = None,
    load: Load = Load(),
    tune: bool = False,
    decoding: Decoding = Decoding(),
    compute: Compute = Compute(),
    encoding: str = "utf-8",
    progress: Progress | None = None,
) -> Benchmark:
    """Time a translator, or with no `to_lang` a sentence encoder. `tune` also looks for the quickest `Compute`."""
    read = (line.text for line in islice(Monolingual(text, from_lang, encoding), _MOST_LINES))
    lines = list(dict.fromkeys(line for line in read if len(line) <= LINE_LIMIT and not line_fault(line)))
    # A batch's repeats are translated once, which would flatter it.
    least = max(load.batch_sizes + load.callers)
    require(
        len(lines) >= least,
        f"The text has {len(lines):,} distinct lines. Give {least}, or lower --batch-sizes and --callers.",
    )
    Random(0).shuffle(lines)
    setup = _Setup(str(model) if model else None, (from_lang, to_lang) if to_lang else (from_lang,), decoding, lines)
    cells = list(product(load.batch_sizes, load.callers))
    tell = progress or (lambda *_: None)
    with setup.started(compute):  # which converts the model, if it must be
        pass
    started = time.perf_counter()
    with setup.started(compute) as (child, machine):
        cold, idle = time.perf_counter() - started, child.call("megabytes")
        latency = []
        for done, (size, callers) in enumerate(cells):
            tell(done, len(cells), 0)
            latency.append(child.call("latency", lines, size, callers, load.seconds))
        some = lines[: max(least, round(_LONG_CALL * load.seconds * max(row.lines_per_second for row in latency)))]
        rate, peak = child.call("whole", some)[0], child.call("megabytes")
    trials, best = list[Trial](), None
    for trial, best in _tune(setup, compute, machine, some) if tune else ():  # noqa: B007
        trials.append(trial)
        tell(len(cells) + len(trials), None, 0)
    return Benchmark(machine, round(cold, 3), idle, peak, len(some), round(rate, 1), latency, trials, best)
