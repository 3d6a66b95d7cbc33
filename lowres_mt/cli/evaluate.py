"""`lowres-mt evaluate`"""

import json
from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

import lowres_mt
from lowres_mt.cli import options as o


def evaluate(
    systems: Annotated[list[str], Argument(metavar="FILE...", help="Translations; the first is the baseline.")],
    references: Annotated[list[str], Option("--ref", metavar="FILE", help="The reference. Repeatable.")],
    lang: Annotated[str | None, Option(help="Chooses the tokeniser. [default: by the reference's script]")] = None,
    tokenizer: Annotated[str | None, Option(metavar="NAME", help="One of sacrebleu's tokenisers.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    encoding: o.Encoding = "utf-8",
) -> None:
    """BLEU and chrF, with a paired bootstrap between systems."""
    named = {f"{name} ({i + 1})" if name in systems[:i] else name: name for i, name in enumerate(systems)}
    evaluation = lowres_mt.evaluate(named, *references, lang=lang, tokenizer=tokenizer, encoding=encoding)
    print(json.dumps(asdict(evaluation), indent=2, ensure_ascii=False) if as_json else evaluation)
