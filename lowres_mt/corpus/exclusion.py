"""Sentences that must stay out of training data, such as a test set's."""

from collections.abc import Iterable

from xxhash import xxh3_128_hexdigest

from lowres_mt.corpus.languages import base
from lowres_mt.corpus.monolingual import Monolingual, Paths, path_list
from lowres_mt.corpus.normalise import loose_key, standard_spelling
from lowres_mt.corpus.parallel import Langs, Parallel, files_of, holds_pairs
from lowres_mt.corpus.sentences import Splitter


class Exclusion:
    """Matches whatever the case, spacing, punctuation and Chinese script, and one sentence within a longer line."""

    def __init__(self, paths: Paths, langs: Langs, encoding: str = "utf-8") -> None:
        self._keys: set[str] = set()
        self._standard_keys: set[str] = set()
        self._chinese = "zh" in map(base, langs)
        self._split = {lang: Splitter(lang) for lang in langs}
        self.files = [file for path in path_list(paths) for file in files_of(path, langs)]
        for path in path_list(paths):
            if holds_pairs(path, encoding):
                for pair in Parallel(path, langs, encoding, either_way=True):
                    self.add((pair.source, pair.target))
            else:
                self.add(line.text for line in Monolingual(path, langs[0], encoding))

    def _standard(self, key: str) -> str:
        return standard_spelling(key, "zh") if self._chinese else key

    def add(self, texts: Iterable[str]) -> None:
        for text in texts:
            # A short sentence within a test line ("Yes.") is no leak when it turns up elsewhere.
            parts = (loose_key(sentence) for split in self._split.values() for sentence in split(text))
            keys = {loose_key(text), *(key for key in parts if len(key.encode()) >= 20)} - {""}
            self._keys |= keys
            self._standard_keys.update(map(self._standard, keys))

    def covers(self, text: str, lang: str) -> bool:
        if not self._keys:
            return False
        sentences = self._split[lang](text)
        parts = [text, *sentences] if len(sentences) > 1 else [text]
        return any(self._standard(loose_key(part)) in self._standard_keys for part in parts)

    @property
    def fingerprint(self) -> str | None:
        return xxh3_128_hexdigest("\n".join(sorted(self._keys)).encode()) if self._keys else None
