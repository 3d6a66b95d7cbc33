"""`lowres-mt bt`"""

from typing import Annotated

from typer import Option

import lowres_mt
from lowres_mt.cli import options as o
from lowres_mt.cli.display import meter, report
from lowres_mt.jobs.spread import Spread
from lowres_mt.runtime.compute import Compute
from lowres_mt.translate.settings import Decoding, Filters


def bt(
    inputs: o.Inputs,
    from_lang: o.From,
    to_lang: o.To,
    model: o.Model = None,
    output: o.PairsOutput = "-",
    format: o.Format = None,
    rejects: o.Rejects = None,
    overwrite: o.Overwrite = False,
    encoding: o.Encoding = "utf-8",
    documents: o.Documents = False,
    beam: o.Beam = Decoding.beam,
    top_k: o.TopK = None,
    top_p: o.TopP = None,
    temperature: o.Temperature = Decoding.temperature,
    outputs: o.Outputs = Decoding.outputs,
    noise: Annotated[bool, Option("--noise", help="Drop, blank and shuffle words of each source.")] = False,
    tag: o.Tag = False,
    tag_text: o.TagText = None,
    scores: Annotated[bool, Option("--scores", help="Write the model's score with each pair.")] = False,
    seed: o.Seed = Decoding.seed or 0,
    split: o.Split = Decoding.split_sentences,
    full_vocabulary: o.FullVocabulary = False,
    standard_filters: o.StandardFilters = Filters.standard,
    max_ratio: o.MaxRatio = Filters.max_ratio,
    deduplicate: Annotated[bool, Option("--dedup", help="Drop lines that have come before.")] = False,
    identify_language: Annotated[bool, Option("--langid", help="Drop text plainly in another language.")] = False,
    min_score: o.MinScore = None,
    round_trip: Annotated[str | None, Option(metavar="MODEL", help="Translate back with it, and compare.")] = None,
    min_round_trip: Annotated[float, Option(help="The least chrF of the round trip.")] = Filters.min_round_trip,
    exclude: o.Exclude = None,
    sample: Annotated[int | None, Option(metavar="N", help="Take N lines at random, in their order.")] = None,
    device: o.Device = Compute.device,
    threads: o.Threads = None,
    precision: o.Precision = Compute.precision,
    batch_tokens: o.BatchTokens = None,
    chunk_size: o.ChunkSize = None,
    shard: o.Shard = None,
    ray: o.Ray = None,
    processes: o.Feeders = None,
    quiet: o.Quiet = False,
) -> None:
    """Back-translate text into training pairs.

    Each pair's source is the model's translation, and its target is your line. So --from en --to de
    makes data for a German-to-English system. With -o, the same command again resumes.
    """
    filters = Filters(
        standard=standard_filters,
        max_ratio=max_ratio,
        deduplicate=deduplicate,
        identify_language=identify_language,
        min_score=min_score,
        round_trip=round_trip,
        min_round_trip=min_round_trip,
        exclude=tuple(exclude or ()),
    )
    spread = Spread(shard, ray, processes)
    with (
        meter(quiet, output=output) as progress,
        lowres_mt.BackTranslator(
            model,
            from_lang=from_lang,
            to_lang=to_lang,
            decoding=Decoding(beam, top_k, top_p, temperature, outputs, seed, split, full_vocabulary),
            filters=filters,
            compute=Compute(device, threads, precision, batch_tokens),
            tag=tag_text or tag,
            noise=noise,
            scores=scores,
            encoding=encoding,
            chunk_size=chunk_size,
        ) as translator,
    ):
        summary = translator.run(
            inputs,
            output,
            rejects=rejects,
            sample=sample,
            format=format,
            documents=documents,
            spread=spread,
            overwrite=overwrite,
            progress=progress,
        )
    if summary.flagged or not quiet:
        report(summary)
