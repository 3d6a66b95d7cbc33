"""A CTranslate2 folder, ours or anyone's, opened for one direction."""

from pathlib import Path

from lowres_mt.errors import InputError, require
from lowres_mt.runtime.folder import Description, read_description, read_json
from lowres_mt.translate import pieces
from lowres_mt.translate.families import FAMILIES, direction, recognise
from lowres_mt.translate.weights import read_sizes

# Hub models are trained on sentences of up to about this many pieces, and omit more and more beyond it.
_LONGEST_SOURCE = 200
_LONGEST_OUTPUT = 1000

ANY = "any"
"""In place of a language, for a shortlist that serves all that a model writes."""


def shortlist_file(folder: Path, lang: str) -> Path:
    return folder / f"shortlist.{lang}.txt"


def read_vocabulary(folder: Path, side: str) -> list[str]:
    for name in "shared", side:
        path = folder / f"{name}_vocabulary.json"
        if path.is_file():
            return list(read_json(path))
        if (path := path.with_suffix(".txt")).is_file():
            return [line.removesuffix("\r") for line in path.read_bytes().decode().split("\n")[:-1]]
    raise InputError(f"{folder} has no shared_vocabulary.json or {side}_vocabulary.json. Export the model again.")


def engine_files(folder: Path) -> list[Path]:
    """Those that CTranslate2 reads."""
    return sorted(file for pattern in ("model.bin", "config.json", "*vocabulary.*") for file in folder.glob(pattern))


def describe(folder: Path) -> Description:
    if description := read_description(folder):
        require(description.kind == "translator", f"{folder} holds a {description.kind}, not a translator.")
        return description
    vocabulary = read_vocabulary(folder, "source")
    found = recognise(vocabulary, read_json(folder / "tokenizer_config.json"), (folder / "source.spm").exists())
    return Description("translator", *found)


class Model:
    def __init__(self, folder: Path, name: str, from_lang: str, to_lang: str) -> None:
        self.folder, self.name, self.description = folder, name, describe(folder)
        self.family = FAMILIES[self.description.family]
        reads, writes = direction(name, self.description.reads, self.description.writes, from_lang, to_lang)
        self.shortlist = next(filter(Path.is_file, (shortlist_file(folder, lang) for lang in (writes, ANY))), None)
        self.sizes = read_sizes(folder / "model.bin")
        self.known = frozenset(read_vocabulary(folder, "source"))
        self.tokenizer_file = pieces.tokenizer_file(folder)
        self._encode = pieces.load_encoder(self.tokenizer_file)

        config = read_json(folder / "config.json")
        self.end: str = config.get("eos_token", "</s>")
        self.unknown: str = config.get("unk_token", "<unk>")
        source_tag = self.family.source_tag.format(reads=reads, writes=writes)
        # An OPUS-MT model with one target language has no tags.
        self.before = [source_tag] if source_tag in self.known else []
        self.before += self._encode([self.family.source_text(reads, writes)])[0]
        self.after = [self.end] if self.family.ends_source and not config.get("add_source_eos") else []
        self.prefix = [self.family.target_tag.format(writes=writes)] if self.family.target_tag else []
        if config.get("decoder_start_token", "") is None:
            self.prefix.insert(0, self.end)
        room = (self.sizes.positions or _LONGEST_OUTPUT) - 3
        self.longest_output = min(_LONGEST_OUTPUT, room)
        self.longest_source = min(_LONGEST_SOURCE, room // 2)
        self.capitals = self.family.missing_capitals.get(writes, {})

    @property
    def files(self) -> list[Path]:
        """Those on which a translation depends."""
        return [*engine_files(self.folder), self.tokenizer_file, *filter(None, [self.shortlist])]

    def encode(self, sentences: list[str]) -> list[list[str]]:
        return [
            pieces.as_text(encoded) if "<" in sentence or "_" in sentence else encoded
            for sentence, encoded in zip(sentences, self._encode(sentences), strict=True)
        ]
