"""`system_info`: versions, devices, extras and the cache."""

import platform
from contextlib import closing
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from pathlib import Path

from lowres_mt.errors import LowresError
from lowres_mt.runtime import gpus
from lowres_mt.runtime.cache import cache_folder
from lowres_mt.runtime.children import Child
from lowres_mt.runtime.compute import cpu_flags, usable_cores
from lowres_mt.runtime.sessions import require_runtime
from lowres_mt.version import __version__

_EXTRAS = {
    "cpu": ("onnxruntime", "faiss-cpu"),
    "cuda": ("nvidia-cublas-cu12",),
    "gpu": ("onnxruntime-gpu", "faiss-gpu", "nvidia-cublas-cu12"),
    "convert": ("torch", "transformers", "onnx"),
    "train": ("torch", "transformers", "onnx", "jinja2", "pydantic"),
    "stanza": ("stanza",),
    "zh-vi": ("rjieba", "underthesea"),
    "ray": ("ray",),
    "plot": ("matplotlib",),
}
_BASE = ("ctranslate2", "sentencepiece", "tokenizers", "numpy")
_FLAGS = ("avx2", "avx512f", "avx512_vnni", "avx_vnni", "avx512_bf16", "amx_int8", "asimddp")
_USERS = {"ctranslate2": "translating", "onnxruntime": "encoding, parsing", "faiss": "search", "torch": "training"}


@dataclass(frozen=True)
class SystemInfo:
    """`gpu` has, for each kind of work, None if it can use a card, and otherwise the cause."""

    versions: dict[str, str]
    platform: str
    cores: int
    instructions: list[str]
    cards: int
    gpu: dict[str, str | None]
    extras: dict[str, bool]
    problems: list[str]
    cache: str
    cache_bytes: dict[str, int]

    def __str__(self) -> str:
        causes = set(self.gpu.values())
        each = [f"{work}: {cause or 'yes'}" for work, cause in self.gpu.items()]
        sizes = ", ".join(f"{name} {size / 1e6:,.0f} MB" for name, size in self.cache_bytes.items())
        rows = {
            "versions": [f"{name} {number}" for name, number in self.versions.items()],
            "system": [self.platform],
            "cpu": [f"{self.cores} usable cores; {' '.join(self.instructions) or 'no vector extensions are known'}"],
            "gpu": [f"{self.cards} found", *each] if self.cards else list(filter(None, causes)),
            "extras": [", ".join(name for name, there in self.extras.items() if there) or "none"],
            "not there": [", ".join(name for name, there in self.extras.items() if not there) or "none"],
            "cache": [f"{self.cache} ({sizes or 'empty'})"],
            "problems": self.problems,
        }
        return "\n".join(
            f"{'' if n else name:10}{line}" for name, lines in rows.items() for n, line in enumerate(lines)
        )


def _version(distribution: str) -> str | None:
    try:
        return version(distribution)
    except PackageNotFoundError:
        return None


def _gpu_problem(library: str) -> str | None:
    """Asked of a child, as some of these libraries cannot share a process."""
    if not find_spec(library):
        return f"{library} is not installed."
    try:
        with closing(Child("lowres_mt.diagnose.cards")) as child:
            problem: str | None = child.call(library)
            return problem
    except LowresError as error:
        return str(error)


def _size(folder: Path) -> int:
    return sum(file.lstat().st_size for file in folder.rglob("*") if file.is_file())


def system_info() -> SystemInfo:
    found = {name: _version(name) for name in (*_BASE, *(name for names in _EXTRAS.values() for name in names))}
    cards, cache, problems = gpus.card_count(), cache_folder(), []
    try:
        if find_spec("onnxruntime") or find_spec("faiss"):
            require_runtime("Mining")
    except LowresError as error:
        problems.append(str(error))
    own = {"lowres-mt": __version__, "python": platform.python_version()}
    return SystemInfo(
        own | {name: number for name, number in found.items() if number},
        platform.platform(),
        usable_cores(),
        [flag for flag in _FLAGS if flag in cpu_flags()],
        cards,
        {work: _gpu_problem(library) if cards else gpus.absence()[0] for library, work in _USERS.items()},
        {extra: all(found[name] for name in names) for extra, names in _EXTRAS.items()},
        problems,
        str(cache),
        {folder.name: _size(folder) for folder in sorted(cache.glob("*")) if folder.is_dir()},
    )
