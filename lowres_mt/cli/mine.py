"""`lowres-mt mine` and `lowres-mt score`"""

from functools import partial
from typing import Annotated

from typer import Argument, Option

import lowres_mt
from lowres_mt.cli import options as o
from lowres_mt.cli.display import meter, report
from lowres_mt.errors import require
from lowres_mt.jobs.spread import Spread
from lowres_mt.mine.settings import Mining, check_threshold
from lowres_mt.runtime.compute import Compute

Encoder = Annotated[
    str | None,
    Option("--model", "-m", help="A sentence encoder: a folder, or a hub name[@revision]. [default: LaBSE]"),
]
Gold = Annotated[str | None, Option(metavar="FILE", help="The right pairs: print precision, recall and F1.")]
Cache = Annotated[bool, Option("--cache/--no-cache", help="Keep vectors on disk, and reuse them.")]


def mine(
    sources: Annotated[str, Argument(metavar="A", help="Lines of text, JSONL documents or a folder of documents.")],
    targets: Annotated[str, Argument(metavar="B", help="The same, in the other language.")],
    langs: Annotated[tuple[str, str], Option(metavar="LANG LANG", help="The languages of A and of B.")],
    model: Encoder = None,
    output: o.PairsOutput = "-",
    format: o.Format = None,
    overwrite: o.Overwrite = False,
    encoding: o.Encoding = "utf-8",
    documents: o.Documents = False,
    speed: Annotated[
        str, Option(metavar="exact|fast", help="fast: the full encoder reads only a shortlist.")
    ] = Mining.speed,
    first_stage: Annotated[
        str | None, Option(metavar="MODEL", help="A cheap encoder that makes the shortlist. Implies --speed fast.")
    ] = None,
    threshold: Annotated[float, Option(help="The least probability to keep.")] = Mining.threshold,
    match_documents: Annotated[
        bool, Option("--match-documents", help="Pair documents first, and mine within those pairs.")
    ] = False,
    exclude: o.Exclude = None,
    gold: Gold = None,
    search: Annotated[str, Option(metavar="auto|exact|approximate", help="auto goes by size.")] = Mining.search,
    max_memory: Annotated[str, Option(metavar="SIZE", help="For the search index.")] = Mining.max_memory,
    cache: Cache = True,
    device: o.Device = Compute.device,
    threads: o.Threads = None,
    precision: o.Precision = Compute.precision,
    batch_tokens: o.BatchTokens = None,
    shard: o.Shard = None,
    ray: o.Ray = None,
    processes: o.Processes = 1,
    quiet: o.Quiet = False,
) -> None:
    """Find the sentences of A and B that translate each other.

    Each pair gets a probability, which allows for how much of the text is parallel, so the default threshold
    suits any corpus. A rerun reuses the vectors, and a new threshold the scores.
    """
    settings = Mining(threshold, speed, match_documents, search, max_memory)
    spread = Spread(shard, ray, processes)
    require(not (shard and (gold or format)), "A shard holds vectors, so --gold and --format do not apply.")
    o.existing([sources, targets])
    compute = Compute(device, threads, precision, batch_tokens)
    with (
        meter(quiet, "sentences", output) as progress,
        lowres_mt.Miner(
            model,
            langs=langs,
            settings=settings,
            first_stage=first_stage,
            exclude=exclude or (),
            compute=compute,
            encoding=encoding,
            cache=cache,
        ) as miner,
    ):
        run = miner.encode_shard if shard else partial(miner.run, gold=gold, format=format)
        summary = run(
            sources, targets, output, documents=documents, spread=spread, overwrite=overwrite, progress=progress
        )
    if gold or not quiet:
        report(summary)


def score(
    pairs: Annotated[str, Argument(metavar="PAIRS", help=".tsv, .csv, .jsonl, .tmx or 'name.{lang}'; - reads TSV.")],
    langs: Annotated[tuple[str, str], Option(metavar="LANG LANG", help="The languages of the two columns.")],
    model: Encoder = None,
    output: o.PairsOutput = "-",
    format: o.Format = None,
    overwrite: o.Overwrite = False,
    encoding: o.Encoding = "utf-8",
    threshold: Annotated[
        float | None, Option(help="Write only the pairs that reach this; 0.5 is the usual cut. [default: write all]")
    ] = None,
    gold: Gold = None,
    cache: Cache = True,
    device: o.Device = Compute.device,
    threads: o.Threads = None,
    precision: o.Precision = Compute.precision,
    batch_tokens: o.BatchTokens = None,
    quiet: o.Quiet = False,
) -> None:
    """Give each pair the probability that it is a translation.

    A score depends on that pair alone. With -o, the same command again resumes.
    """
    from lowres_mt.corpus.parallel import files_of

    check_threshold(threshold)
    o.existing(files_of(pairs, langs))
    compute = Compute(device, threads, precision, batch_tokens)
    with (
        meter(quiet, "pairs", output) as progress,
        lowres_mt.Scorer(model, langs=langs, compute=compute, encoding=encoding, cache=cache) as scorer,
    ):
        summary = scorer.run(
            pairs, output, threshold=threshold, gold=gold, format=format, overwrite=overwrite, progress=progress
        )
    if gold or summary.flagged or not quiet:
        report(summary)
