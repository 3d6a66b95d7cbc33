"""Finding a GPU, and the cause when it cannot be used."""

import ctypes
import logging
import os
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from lowres_mt.errors import InputError

log = logging.getLogger(__name__)

TORCH_PROBLEM = "There is a GPU, but PyTorch cannot use it. Install a build of it for your driver's CUDA."
FAISS_PROBLEM = "There is a GPU, but FAISS cannot use it. Install the [gpu] extra in place of [cpu]."
_CARDS = Path("/sys/bus/pci/devices")
_NVIDIA, _DISPLAY = "0x10de", "0x03"
_NO_DEVICE = 100  # CUDA_ERROR_NO_DEVICE


def _first_library(*names: str) -> ctypes.CDLL | None:
    for name in names:
        with suppress(OSError):
            return ctypes.CDLL(name)
    return None


def load_cublas() -> bool:
    """Load cuBLAS 12, from the [cuda] extra if it is there.

    CTranslate2 looks for it only at the first computation, and only on the library path.
    """
    spec = find_spec("nvidia")
    folders = (spec and spec.submodule_search_locations) or []
    wheels = [str(file) for folder in folders for file in Path(folder).glob("cublas/lib/libcublas.so.12")]
    return bool(_first_library(*wheels, "libcublas.so.12", "cublas64_12.dll"))


def card_count() -> int:
    import ctranslate2

    return int(ctranslate2.get_cuda_device_count())


def _driver() -> ctypes.CDLL | None:
    return _first_library("libcuda.so.1", "nvcuda.dll")


def free_memory() -> int:
    """Bytes free on the card that this thread has put a model on, or 0 if it has put none."""
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    if driver := _driver():
        driver.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total))
    return free.value


def _fitted() -> bool:
    """Whether the machine has an NVIDIA card, with or without a driver."""
    with suppress(OSError):
        for card in _CARDS.glob("*"):
            if (card / "vendor").read_text().startswith(_NVIDIA) and (card / "class").read_text().startswith(_DISPLAY):
                return True
    return False


def absence() -> tuple[str, bool]:
    """Why CUDA shows no card, and whether that is a fault, rather than a choice or a machine without one."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible in ("", "-1", "NoDevFiles"):
        return f"No CUDA device was found, since CUDA_VISIBLE_DEVICES is {visible!r}.", False
    if not (driver := _driver()):
        if _fitted():
            return "There is an NVIDIA card, but no driver. Install one, or start the container with --gpus.", True
        return "No CUDA device was found: there is no NVIDIA card or driver.", False
    status, version = driver.cuInit(0), ctypes.c_int()
    driver.cuDriverGetVersion(ctypes.byref(version))
    if version.value < 12_000:
        return f"The NVIDIA driver is for CUDA {version.value // 1000}, and 12 or later is needed. Upgrade it.", True
    if status == _NO_DEVICE and visible:
        return f"No CUDA device was found: CUDA_VISIBLE_DEVICES is {visible!r}, which names none.", True
    return f"No CUDA device was found: the driver answers with status {status}. Check nvidia-smi.", _fitted()


def ctranslate2_problem() -> str | None:
    if load_cublas():
        return None
    return 'There is a GPU, but no cuBLAS 12. In the lowres-mt checkout, run: pip install ".[cuda]"'


def onnx_problem() -> str | None:
    import onnxruntime

    if "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        return None
    return "There is a GPU, but ONNX Runtime is the CPU build. Install the [gpu] extra in place of [cpu]."


def choose_device(wanted: str, problem: Callable[[], str | None]) -> str:
    """cpu or cuda. `problem` says what keeps a library off a card that is there."""
    if wanted == "cpu":
        return wanted
    cause, fault = (problem(), True) if card_count() else absence()
    if not cause:
        return "cuda"
    if wanted == "cuda":
        raise InputError(f"{cause} Or use --device cpu.")
    if fault:
        log.warning("Running on the CPU. %s", cause)
    return "cpu"


def choose_torch_device(wanted: str, available: bool) -> str:
    """`available` is what PyTorch says. This layer cannot ask it."""
    return "cuda" if available and wanted != "cpu" else choose_device(wanted, lambda: TORCH_PROBLEM)
