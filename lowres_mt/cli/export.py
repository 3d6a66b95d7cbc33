"""`lowres-mt export`"""

from typing import Annotated

from typer import Argument, Option

import lowres_mt
from lowres_mt.cli import options as o
from lowres_mt.cli.display import report
from lowres_mt.errors import require


def export(
    model: Annotated[str, Argument(help="A hub name[@revision], a Transformers folder, or a folder from train.")],
    output: Annotated[str, Option("--output", "-o", metavar="DIR", help="The folder to make.")],
    precision: o.Stored = "int8",
    shortlist: Annotated[
        str | None, Option(metavar="LANG=FILE", help="Trim the output vocabulary to that of this text.")
    ] = None,
    encoding: o.Encoding = "utf-8",
    overwrite: o.Overwrite = False,
) -> None:
    """Convert a translator to CTranslate2, or a sentence encoder to ONNX, and check it against the original."""
    lang, _, file = (shortlist or "").partition("=")
    require(file or not shortlist, "--shortlist takes a language and a file, as in de=train.de.")
    description = lowres_mt.export_model(
        model,
        output,
        precision=precision,
        shortlist=(lang, file) if file else None,
        encoding=encoding,
        overwrite=overwrite,
    )
    parity = description.made["parity"]
    report(
        f"{model} -> {output} ({description.made['precision']}; licence: {description.licence or 'not stated'}). "
        + (
            f"Its mean cosine to the original is {parity['mean_cosine']:.4f}."
            if "mean_cosine" in parity
            else f"It agrees with the original on {parity['agreement']:.1%} of tokens."
        )
    )
