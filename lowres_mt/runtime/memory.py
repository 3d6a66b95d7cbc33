"""Tuning glibc's allocator. With any other, these do nothing."""

import ctypes
import os
import platform
from functools import cache

_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD = -1, -2, -3


@cache
def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def keep_freed_memory() -> None:
    """Stop large blocks going back to the kernel, from where each step of a model would fault them in anew.

    This is process-wide, so it is not for the library to call.
    """
    if (libc := _glibc()) and not any(name.startswith("MALLOC_") for name in os.environ):
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_M_TOP_PAD, 64 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)


def release_freed_memory() -> None:
    """Give back the holes in the heap, which would otherwise add up over a long job."""
    if libc := _glibc():
        libc.malloc_trim(0)
