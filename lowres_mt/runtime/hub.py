"""Downloads from the Hugging Face hub. No code is ever among them."""

from pathlib import Path
from typing import Any

from lowres_mt.corpus.languages import is_code
from lowres_mt.errors import InputError, LowresError

_SMALL = ["*.json", "*.model", "*.spm", "*vocabulary.txt", "vocab.txt", "merges.txt", "shortlist.*.txt", "README.md"]
# The first kind of weights that a repository has is the one to take.
_WEIGHTS = (["model*.safetensors"], ["pytorch_model*.bin"], ["model.bin"])


class NotOnHub(InputError):
    """The hub answered, and has no such model for this user."""


def download(model: str, weights: bool) -> Path:
    """The local snapshot of `name` or `name@revision`. Its folder is named for the commit."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HfHubHTTPError, HFValidationError
    from tqdm.auto import tqdm

    class Silent(tqdm):  # type: ignore[misc]
        def __init__(self, *args: object, **options: object) -> None:
            super().__init__(*args, **{**options, "disable": True})

    name, _, revision = model.partition("@")
    try:
        for patterns in _WEIGHTS if weights else ([],):
            snapshot = snapshot_download(
                name,
                revision=revision or None,
                allow_patterns=_SMALL + patterns + [f"[0-9]_*/{pattern}" for pattern in patterns],
                ignore_patterns=["[!0-9]*/*"],  # but for sentence-transformers' modules, such as 2_Dense
                tqdm_class=Silent,
            )
            if any(any(Path(snapshot).glob(pattern)) for pattern in patterns):
                break
    except HFValidationError:
        raise InputError(f"{model} is neither a folder nor a hub name such as google-t5/t5-small.") from None
    except OSError as error:
        answer = next((e for e in (error, error.__cause__) if isinstance(e, HfHubHTTPError)), None)
        status = answer.response.status_code if answer else None
        if status in (401, 403, 404):
            raise NotOnHub(
                f"{model} is not a folder, and the hub does not offer it (HTTP {status}). "
                "Check the name; a private model needs HF_TOKEN."
            ) from None
        reason = str(error.__cause__ or error).strip().splitlines()[0]
        raise LowresError(f"{model} is not in the cache, and could not be downloaded: {reason}") from error
    return Path(snapshot)


def _card(folder: Path) -> dict[str, Any]:
    from huggingface_hub import metadata_load

    card = folder / "README.md"
    return (metadata_load(card) or {}) if card.is_file() else {}


def licence(folder: Path) -> str | None:
    """The licence that a model card's header states."""
    stated = _card(folder).get("license")
    return str(stated) if stated else None


def card_languages(folder: Path) -> list[str]:
    """The languages that a model card's header lists."""
    card = _card(folder)
    entries = [card.get(field) or [] for field in ("language", "language_bcp47")]
    listed = [code for entry in entries for code in (entry if isinstance(entry, list) else [entry])]
    # YAML reads Norwegian's code as false.
    return [code for code in ("no" if code is False else str(code) for code in listed) if is_code(code)]
