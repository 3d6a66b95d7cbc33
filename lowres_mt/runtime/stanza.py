"""Stanza's pipelines, downloaded on first use. Stanza brings torch with it."""

from typing import Any

from lowres_mt.corpus import languages
from lowres_mt.errors import InputError, LowresError, require_extra


def stanza_code(lang: str) -> str | None:
    """Stanza's name for a language, if it has models for it."""
    from stanza.resources.default_packages import default_treebanks

    return languages.match(lang, default_treebanks)


def open_stanza(lang: str, processors: str, **options: Any) -> Any:
    """On the GPU if there is one. Models are kept in $STANZA_RESOURCES_DIR, and then need no network."""
    require_extra("stanza", "Stanza", "stanza")
    import stanza

    if not (code := stanza_code(lang)):
        raise InputError(f"Stanza has no models for {lang}.")
    reuse = stanza.DownloadMethod.REUSE_RESOURCES
    try:
        return stanza.Pipeline(code, processors=processors, download_method=reuse, logging_level="ERROR", **options)
    except (OSError, ValueError, RuntimeError) as error:
        raise LowresError(f"Stanza could not load or download its {processors} for {lang}: {error}") from None
