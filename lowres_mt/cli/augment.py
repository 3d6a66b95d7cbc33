"""`lowres-mt parse`, `swap` and `augment`"""

from typing import Annotated

from typer import Argument, Option

import lowres_mt
from lowres_mt.augment.settings import LABELS, TREE_METHODS, WORD_METHODS, Augmenting
from lowres_mt.cli import options as o
from lowres_mt.cli.display import meter, report
from lowres_mt.jobs.spread import Spread
from lowres_mt.runtime.compute import Compute
from lowres_mt.translate.settings import Decoding, Filters

_PARSERS = "A folder from `train parser`, or stanza. [default: ours for English, or else Stanza]"
ParserModel = Annotated[str | None, Option("--model", "-m", help=_PARSERS)]
Labels = Annotated[list[str] | None, Option("--label", metavar="LABEL", help=f"Repeatable. [default: {LABELS[0]}]")]
Trees = Annotated[str | None, Option(metavar="FILE", help="Another parser's bracketed trees for the same lines.")]


def parse(
    inputs: o.Inputs,
    lang: o.Lang,
    model: ParserModel = None,
    output: o.Output = "-",
    tokenised: Annotated[
        bool, Option("--tokenised", help="A line is one sentence, with spaces between words.")
    ] = False,
    overwrite: o.Overwrite = False,
    encoding: o.Encoding = "utf-8",
    documents: o.Documents = False,
    device: o.Device = Compute.device,
    threads: o.Threads = None,
    batch_tokens: o.BatchTokens = None,
    quiet: o.Quiet = False,
) -> None:
    """Print one bracketed tree for each line."""
    compute = Compute(device, threads, batch_tokens=batch_tokens)
    with (
        meter(quiet, output=output) as progress,
        lowres_mt.Parser(model, lang=lang, tokenised=tokenised, compute=compute) as parser,
    ):
        summary = parser.run(
            inputs, output, encoding=encoding, documents=documents, overwrite=overwrite, progress=progress
        )
    if not quiet:
        report(summary)


def swap(
    inputs: o.Inputs,
    lang: o.Lang,
    model: ParserModel = None,
    trees: Trees = None,
    labels: Labels = None,
    output: o.Output = "-",
    overwrite: o.Overwrite = False,
    encoding: o.Encoding = "utf-8",
    documents: o.Documents = False,
    device: o.Device = Compute.device,
    threads: o.Threads = None,
    batch_tokens: o.BatchTokens = None,
    quiet: o.Quiet = False,
) -> None:
    """Swap two phrases within each sentence.

    Lines that yield nothing are counted and left out. An output named .jsonl has the line numbers too.
    """
    compute = Compute(device, threads, batch_tokens=batch_tokens)
    with (
        meter(quiet, output=output) as progress,
        lowres_mt.Swapper(model, lang=lang, labels=labels or LABELS, trees=trees, compute=compute) as swapper,
    ):
        summary = swapper.run(
            inputs, output, encoding=encoding, documents=documents, overwrite=overwrite, progress=progress
        )
    if not quiet:
        report(summary)


def augment(
    pairs: Annotated[str, Argument(metavar="FILE", help="'name.{lang}', .tsv, .csv, .jsonl or .tmx.")],
    langs: Annotated[tuple[str, str], Option(metavar="SOURCE TARGET", help="The direction of the system to train.")],
    method: Annotated[str, Option(metavar="NAME", help=", ".join(TREE_METHODS + WORD_METHODS))] = Augmenting.method,
    model: Annotated[
        str | None, Option("--model", "-m", help="Translates from the side that is changed. [default: as for bt]")
    ] = None,
    side: Annotated[
        str | None, Option(metavar="source|target", help="To change. [default: target with trees, or else source]")
    ] = None,
    parser: Annotated[str | None, Option(metavar="MODEL", help=_PARSERS)] = None,
    trees: Trees = None,
    labels: Labels = None,
    outputs: Annotated[
        int | None, Option("--outputs", "-n", metavar="N", help="New pairs a line, at most. [default: 3 for exchange]")
    ] = None,
    rate: Annotated[float, Option(help="The share of words that a word method changes.")] = Augmenting.rate,
    lm: o.Lm = None,
    originals: Annotated[bool, Option("--originals", help="Also write the pairs as they came.")] = False,
    output: o.PairsOutput = "-",
    format: o.Format = None,
    rejects: o.Rejects = None,
    overwrite: o.Overwrite = False,
    encoding: o.Encoding = "utf-8",
    beam: o.Beam = Decoding.beam,
    tag: o.Tag = False,
    tag_text: o.TagText = None,
    seed: o.Seed = Augmenting.seed,
    standard_filters: o.StandardFilters = Filters.standard,
    max_ratio: o.MaxRatio = Filters.max_ratio,
    min_score: o.MinScore = None,
    exclude: o.Exclude = None,
    device: o.Device = Compute.device,
    threads: o.Threads = None,
    precision: o.Precision = Compute.precision,
    chunk_size: o.ChunkSize = None,
    shard: o.Shard = None,
    ray: o.Ray = None,
    processes: o.Processes = 1,
    quiet: o.Quiet = False,
) -> None:
    """Make new pairs from the pairs that you have.

    subtree and exchange change the target sentence's tree, and translate the result back. So --langs de en
    needs an English-to-German model. With -o, the same command again resumes.
    """
    spread = Spread(shard, ray, processes)
    with (
        meter(quiet, output=output) as progress,
        lowres_mt.Augmenter(
            model,
            langs=langs,
            settings=Augmenting(method, side, tuple(labels or LABELS), outputs, rate, originals, seed),
            parser=parser,
            trees=trees,
            lm=lm,
            decoding=Decoding(beam, seed=seed),
            filters=Filters(standard_filters, max_ratio, min_score=min_score, exclude=tuple(exclude or ())),
            compute=Compute(device, threads, precision),
            tag=tag_text or tag,
            encoding=encoding,
            chunk_size=chunk_size,
        ) as augmenter,
    ):
        summary = augmenter.run(
            pairs, output, rejects=rejects, format=format, spread=spread, overwrite=overwrite, progress=progress
        )
    if not quiet:
        report(summary)
