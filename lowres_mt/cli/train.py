"""`lowres-mt train`"""

from typing import Annotated

from typer import Argument, Option, Typer

import lowres_mt
from lowres_mt.cli import options as o
from lowres_mt.cli.display import meter, report
from lowres_mt.runtime.compute import Compute
from lowres_mt.train.settings import PRESETS, Schedule, TranslatorSettings

app = Typer(no_args_is_help=True, rich_markup_mode=None, help="Train a model, and export it.")

Size = Annotated[int | None, Option(metavar="N", help="[default: the preset's]")]
Rate = Annotated[float | None, Option(help="[default: the preset's]")]
Files = list[str] | None


@app.command()
def translator(
    langs: Annotated[tuple[str, str], Option(metavar="SOURCE TARGET", help="The model's direction.")],
    output: Annotated[str, Option("--output", "-o", metavar="DIR", help="The model's folder.")],
    pairs: Annotated[Files, Argument(metavar="FILE...", help="'name.{lang}', .tsv, .csv, .jsonl or .tmx.")] = None,
    valid: Annotated[Files, Option(metavar="FILE", help="Pairs to validate on. [default: some held out]")] = None,
    exclude: o.Exclude = None,
    synthetic: Annotated[Files, Option(metavar="FILE", help="Pairs from bt. Repeatable.")] = None,
    synthetic_share: Annotated[float, Option(help="Their share of a batch.")] = TranslatorSettings.synthetic_share,
    final_share: Annotated[
        float, Option(help="The share of updates, at the end, on real pairs alone.")
    ] = TranslatorSettings.final_share,
    tag: Annotated[bool, Option(help="Mark synthetic sources.")] = TranslatorSettings.tag,
    init: Annotated[str | None, Option(metavar="DIR", help="Go on from this trained model.")] = None,
    teacher: Annotated[str | None, Option(metavar="MODEL", help="Distil this model, on --mono.")] = None,
    mono: Annotated[Files, Option(metavar="FILE", help="Source-language text for the teacher. Repeatable.")] = None,
    preset: Annotated[str, Option(metavar="NAME", help=", ".join(PRESETS))] = TranslatorSettings.preset,
    max_minutes: Annotated[float | None, Option(help="Fit the whole run into this time.")] = None,
    max_updates: Annotated[int | None, Option(metavar="N", help="[default: by the amount of data]")] = None,
    validate_every: Annotated[int | None, Option(metavar="N", help="Updates. [default: 25 times a run]")] = None,
    patience: Annotated[int, Option(help="Validations without a gain before it stops; 0 never.")] = Schedule.patience,
    average: Annotated[int, Option(help="The best checkpoints to average.")] = Schedule.average,
    seed: o.Seed = Schedule.seed,
    standard_filters: Annotated[
        bool, Option("--filter/--no-filter", help="Drop junk, copied, looping, lopsided and repeated pairs.")
    ] = TranslatorSettings.filter,
    encoder_layers: Size = None,
    decoder_layers: Size = None,
    width: Size = None,
    feed_forward: Size = None,
    heads: Size = None,
    vocabulary: Size = None,
    batch_tokens: Size = None,
    dropout: Rate = None,
    label_smoothing: float = TranslatorSettings.label_smoothing,
    optimiser: Annotated[str | None, Option(metavar="muon|adam", help="[default: the preset's]")] = None,
    learning_rate: Rate = None,
    warmup: Size = None,
    weight_decay: Rate = None,
    clip: Rate = None,
    precision: o.Stored = "int8",
    train_precision: Annotated[
        str, Option(metavar="auto|bfloat16|float32", help="auto: bfloat16 where the hardware has it.")
    ] = Compute.precision,
    device: o.Device = Compute.device,
    threads: o.Threads = None,
    encoding: o.Encoding = "utf-8",
    overwrite: o.Overwrite = False,
    quiet: o.Quiet = False,
) -> None:
    """Train a translation model on pairs. The same command again resumes."""
    settings = TranslatorSettings(
        preset=preset,
        encoder_layers=encoder_layers,
        decoder_layers=decoder_layers,
        width=width,
        feed_forward=feed_forward,
        heads=heads,
        vocabulary=vocabulary,
        batch_tokens=batch_tokens,
        dropout=dropout,
        label_smoothing=label_smoothing,
        optimiser=optimiser,
        learning_rate=learning_rate,
        warmup=warmup,
        weight_decay=weight_decay,
        clip=clip,
        synthetic_share=synthetic_share,
        final_share=final_share,
        tag=tag,
        filter=standard_filters,
    )
    schedule = Schedule(max_updates, max_minutes, validate_every, patience, average, seed)
    with meter(quiet, "updates") as progress:
        result = lowres_mt.train_translator(
            pairs or (),
            output,
            langs=langs,
            valid=valid or (),
            synthetic=synthetic or (),
            exclude=exclude or (),
            init=init,
            teacher=teacher,
            mono=mono or (),
            settings=settings,
            schedule=schedule,
            compute=Compute(device, threads, train_precision),
            precision=precision,
            encoding=encoding,
            overwrite=overwrite,
            progress=progress,
        )
    if result and not quiet:
        report(result)
