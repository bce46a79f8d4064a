"""Returning a closed case's memory to the system."""

import ctypes
import sys

import qt


def release() -> None:
    """glibc keeps the space of freed volumes while anything small lies above it: hundreds of MB after a few cases."""
    qt.QPixmapCache.clear()  # it gains pictures of the slice views' sliders whenever a slice moves
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(ctypes.c_size_t(0))
