"""Training data for low-resource machine translation. Names are imported when first used."""

import logging
from importlib import import_module
from typing import TYPE_CHECKING, Any

from lowres_mt.version import __version__ as __version__

if TYPE_CHECKING:
    from lowres_mt.corpus.metrics import evaluate
    from lowres_mt.corpus.records import Pair
    from lowres_mt.errors import InputError, LowresError
    from lowres_mt.export.destination import export_model
    from lowres_mt.jobs.summary import Summary
    from lowres_mt.mine.encoder import Encoder
    from lowres_mt.mine.miner import Miner
    from lowres_mt.mine.report import MiningSummary
    from lowres_mt.mine.scorer import Scorer
    from lowres_mt.mine.settings import Mining
    from lowres_mt.runtime.compute import Compute
    from lowres_mt.train.miner.run import train_miner
    from lowres_mt.train.miner.settings import MinerSettings
    from lowres_mt.train.settings import Schedule, TranslatorSettings
    from lowres_mt.train.translator import train_translator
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
    "Encoder": "mine.encoder",
    "Miner": "mine.miner",
    "Mining": "mine.settings",
    "MiningSummary": "mine.report",
    "Scorer": "mine.scorer",
    "Pair": "corpus.records",
    "Summary": "jobs.summary",
    "Translator": "translate.translator",
    "Schedule": "train.settings",
    "TranslatorSettings": "train.settings",
    "evaluate": "corpus.metrics",
    "export_model": "export.destination",
    "MinerSettings": "train.miner.settings",
    "train_miner": "train.miner.run",
    "train_translator": "train.translator",
}
__all__ = [
    "BackTranslator",
    "Compute",
    "Decoding",
    "Encoder",
    "Filters",
    "InputError",
    "LowresError",
    "Miner",
    "MinerSettings",
    "Mining",
    "MiningSummary",
    "Pair",
    "Schedule",
    "Scorer",
    "Summary",
    "Translator",
    "TranslatorSettings",
    "evaluate",
    "export_model",
    "train_miner",
    "train_translator",
]

logging.getLogger(__name__).addHandler(logging.NullHandler())


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name.startswith("train_"):
        import_module(f"{__name__}.errors").require_extra("train", "Training", "torch", "safetensors")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
