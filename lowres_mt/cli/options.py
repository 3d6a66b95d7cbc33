"""Options that several commands share. Their defaults come from the settings classes."""

from typing import Annotated

from typer import Argument, Option

from lowres_mt.translate.settings import TAG


def existing(paths: list[str]) -> list[str]:
    """A mistyped name should not wait for a model to be downloaded."""
    from lowres_mt.corpus.files import check_exists

    for path in paths:
        check_exists(path)
    return paths


Inputs = Annotated[
    list[str],
    Argument(
        metavar="FILE...",
        callback=existing,
        help="Lines of text, JSONL documents or a folder of documents; - is standard input.",
    ),
]
Lang = Annotated[str, Option("--lang", metavar="LANG", help="The language of the input.")]
From = Annotated[str, Option("--from", metavar="LANG", help="The language of the input.")]
To = Annotated[str, Option("--to", metavar="LANG", help="The language that the model writes.")]
Model = Annotated[
    str | None,
    Option("--model", "-m", help="A folder, or a hub name[@revision]. [default: OPUS-MT, or else M2M100]"),
]
PairsOutput = Annotated[
    str,
    Option("--output", "-o", metavar="FILE", help=".tsv, .jsonl, .tmx or 'name.{lang}', perhaps compressed."),
]
Output = Annotated[str, Option("--output", "-o", metavar="FILE", help="[default: standard output]", show_default=False)]
Format = Annotated[str | None, Option(metavar="tsv|jsonl|tmx", help="For standard output. [default: tsv]")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace a finished output, or one begun differently.")]
Encoding = Annotated[str, Option(metavar="NAME", help="The encoding of the input files.")]
Documents = Annotated[bool, Option("--documents", help="Read JSONL documents, whatever the input is named.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Print only warnings and errors.")]

Beam = Annotated[int, Option(metavar="N", help="Beam width; 1 is greedy search.")]
TopK = Annotated[int | None, Option(metavar="K", help="Sample from the K likeliest tokens; 0 for all.")]
TopP = Annotated[float | None, Option(metavar="P", help="Sample from the likeliest tokens that sum to P.")]
Temperature = Annotated[float, Option(help="For sampling.")]
Outputs = Annotated[int, Option("--outputs", "-n", metavar="N", help="Translations a line, by beam or sampling.")]
Seed = Annotated[int, Option(help="For everything that is random.")]
Split = Annotated[bool, Option("--split/--no-split", help="Translate a line's sentences one by one.")]
FullVocabulary = Annotated[bool, Option("--full-vocabulary", help="Ignore the model's shortlist.")]

Device = Annotated[str, Option(metavar="auto|cpu|cuda", help="Where the model runs.")]
Threads = Annotated[int | None, Option(metavar="N", help="[default: the cores that this process may use]")]
Precision = Annotated[
    str,
    Option(metavar="TYPE", help="int8, float16, bfloat16 or float32. auto: int8 on a CPU, 16 bits on a GPU."),
]
BatchTokens = Annotated[int | None, Option(metavar="N", help="Source tokens a batch. [default: by the model]")]
ChunkSize = Annotated[int | None, Option(metavar="BYTES", help="Text a checkpoint. [default: by the model]")]
Shard = Annotated[str | None, Option(metavar="I/N", help="Do part I of N, counting from 0, for `merge`.")]
Ray = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Ray cluster: HOST:PORT, or auto.")]
Processes = Annotated[int, Option(metavar="N", help="Worker processes here, which take the GPUs in turn.")]
Feeders = Annotated[
    int | None,
    Option(metavar="N", help="Worker processes here, which take the GPUs in turn. [default: 1, or enough for one GPU]"),
]
Stored = Annotated[str, Option(metavar="int8|float16|float32", help="How the exported weights are stored.")]
Exclude = Annotated[
    list[str] | None,
    Option(metavar="FILE", help="Test sentences or pairs to keep out of the data. Repeatable."),
]
Rejects = Annotated[str | None, Option(metavar="FILE", help="List each dropped line with its reason.")]
Tag = Annotated[bool, Option("--tag", help=f"Start each new source with {TAG}.")]
TagText = Annotated[str | None, Option(metavar="TAG", help="Start each new source with this tag.")]
StandardFilters = Annotated[
    bool, Option("--filter/--no-filter", help="Drop blank, junk, copied, looping, cut, lossy and lopsided pairs.")
]
MaxRatio = Annotated[float, Option(help="The most by which one side may be longer.")]
MinScore = Annotated[float | None, Option(help="The least mean log-probability of a token, such as -1.")]
Lm = Annotated[str | None, Option("--lm", metavar="DIR", help="From `train lm`, for lm-sample and sca.")]
