"""Process-wide settings, which the command line may change and the library may not."""

import ctypes
import gc
import os
import platform

from lowres_mt.runtime.compute import cpu_flags

_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD = -1, -2, -3


def set_switches() -> None:
    """Libraries read these once, as they load. What the user has set stands."""
    switches = {
        "OPENBLAS_NUM_THREADS": "1",  # NumPy's idle threads spin
        "CT2_CPU_ALLOCATOR_CACHE_MB": "0",  # malloc does this better, as set below
        "TOKENIZERS_PARALLELISM": "false",
        "TRANSFORMERS_VERBOSITY": "error",
        "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    }
    if {"avx512f", "avx512cd", "avx512vl", "avx512bw", "avx512dq"} <= cpu_flags():
        switches["CT2_FORCE_CPU_ISA"] = "AVX512"  # which CTranslate2 never chooses by itself
    for name, value in switches.items():
        os.environ.setdefault(name, value)
    _keep_freed_memory()
    gc.set_threshold(100_000)  # a chunk is many small lists, none of them in a cycle


def _keep_freed_memory() -> None:
    """glibc hands large blocks back to the kernel, so each step of a model would fault its tensors in anew."""
    if platform.libc_ver()[0] == "glibc" and not any(name.startswith("MALLOC_") for name in os.environ):
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_M_TOP_PAD, 64 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)
