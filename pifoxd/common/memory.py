"""Returning to the system what a large page or message took."""

import ctypes
import gc


def give_back() -> None:
    gc.collect()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):  # Only glibc has it, or needs it.
        trim(0)
