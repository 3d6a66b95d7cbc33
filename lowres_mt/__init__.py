"""Training data for low-resource machine translation. Names are imported when first used."""

import logging
from importlib import import_module
from typing import TYPE_CHECKING, Any

from lowres_mt.version import __version__ as __version__

if TYPE_CHECKING:
    from lowres_mt.corpus.records import Pair
    from lowres_mt.errors import InputError, LowresError
    from lowres_mt.export.destination import export_model
    from lowres_mt.jobs.summary import Summary
    from lowres_mt.runtime.compute import Compute
    from lowres_mt.translate.backtranslator import BackTranslator
    from lowres_mt.translate.settings import Decoding, Filters
    from lowres_mt.translate.translator import Translator

_MODULES = {
    "BackTranslator": "translate.backtranslator",
    "Compute": "runtime.compute",
    "Decoding": "translate.settings",
    "Filters": "translate.settings",
    "InputError": "errors",
    "LowresError": "errors",
    "Pair": "corpus.records",
    "Summary": "jobs.summary",
    "Translator": "translate.translator",
    "export_model": "export.destination",
}
__all__ = [
    "BackTranslator",
    "Compute",
    "Decoding",
    "Filters",
    "InputError",
    "LowresError",
    "Pair",
    "Summary",
    "Translator",
    "export_model",
]

logging.getLogger(__name__).addHandler(logging.NullHandler())


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
