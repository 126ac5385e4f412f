"""The functions of csrc/backend.cpp."""

from __future__ import annotations

import ctypes

from .build import build

_library: ctypes.CDLL | None = None


def is_loaded() -> bool:
    return _library is not None


def call(function: str, *arguments: int | bytes) -> int:
    global _library
    if _library is None:
        # PyDLL keeps the interpreter's lock, which registering a kernel needs.
        _library = ctypes.PyDLL(str(build()))
    return getattr(_library, f"npukit_{function}")(*arguments)
