"""`lowres-mt translate`"""

from typing import Annotated

from typer import Option

import lowres_mt
from lowres_mt.cli import options as o
from lowres_mt.cli.display import meter, report
from lowres_mt.jobs.spread import Spread
from lowres_mt.runtime.compute import Compute
from lowres_mt.translate.settings import Decoding


def translate(
    inputs: o.Inputs,
    from_lang: o.From,
    to_lang: o.To,
    model: o.Model = None,
    output: Annotated[str, Option("--output", "-o", metavar="FILE", help="With a file, the job can resume.")] = "-",
    problems: Annotated[str | None, Option(metavar="FILE", help="List the lines to check, and why.")] = None,
    overwrite: o.Overwrite = False,
    encoding: o.Encoding = "utf-8",
    documents: o.Documents = False,
    beam: o.Beam = Decoding.beam,
    top_k: o.TopK = None,
    top_p: o.TopP = None,
    temperature: o.Temperature = Decoding.temperature,
    outputs: o.Outputs = Decoding.outputs,
    seed: o.Seed = Decoding.seed or 0,
    split: o.Split = Decoding.split_sentences,
    full_vocabulary: o.FullVocabulary = False,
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
    """Translate text: one line out for each line in."""
    spread = Spread(shard, ray, processes)
    with (
        meter(quiet, output=output) as progress,
        lowres_mt.Translator(
            model,
            from_lang=from_lang,
            to_lang=to_lang,
            decoding=Decoding(beam, top_k, top_p, temperature, outputs, seed, split, full_vocabulary),
            compute=Compute(device, threads, precision, batch_tokens),
            chunk_size=chunk_size,
        ) as translator,
    ):
        summary = translator.run(
            inputs,
            output,
            problems=problems,
            encoding=encoding,
            documents=documents,
            spread=spread,
            overwrite=overwrite,
            progress=progress,
        )
    if summary.flagged or not quiet:
        report(summary)
