"""What torch_npu has and the stand-in does not. A test that meets one has no verdict, even if it catches the error."""

from __future__ import annotations

import functools
import sys
from typing import Any, NoReturn

from . import journal

# These look names up to see what a backend offers, which is not yet a use.
LOOKERS = {"torch", "torch_npu", "npukit_standin", "importlib", "inspect", "functools", "pickle", "typing", "_pytest"}


class NotModelled(NotImplementedError):
    pass


def refuse(name: str) -> NoReturn:
    journal.write("gap", name)
    raise NotModelled(f"[stand-in] {name} is not modelled")


def note_use(name: str) -> None:
    """For a name that the caller's caller reads. A worker may read it only because it imports the test's file."""
    reader = sys._getframe(2).f_globals.get("__name__", "")
    # A mock takes the name's place.
    if reader.partition(".")[0] not in LOOKERS and reader not in ("unittest.mock", "pkgutil"):
        journal.write("gap" if journal.is_reader() else "partial", name)


def is_dunder(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


class Gap(type):
    """A class, so that a file may import it, derive from it and annotate with it, and still run its other tests."""

    _gap_name: str

    def _refuse(cls, *args: object, **kwargs: object) -> NoReturn:
        refuse(cls._gap_name)

    __call__ = __iter__ = __getitem__ = __contains__ = __enter__ = __exit__ = __index__ = _refuse
    __lt__ = __le__ = __gt__ = __ge__ = __add__ = __radd__ = _refuse
    __hash__ = type.__hash__

    def __getattr__(cls, name: str) -> Any:
        if name.startswith(("__", "_pytest")):
            raise AttributeError(name)
        note_use(f"{cls._gap_name}.{name}")
        return gap(f"{cls._gap_name}.{name}")

    def __eq__(cls, other: object) -> bool:
        note_use(cls._gap_name)
        return cls is other

    def __bool__(cls) -> bool:
        note_use(cls._gap_name)
        return True

    def __instancecheck__(cls, instance: object) -> bool:
        note_use(cls._gap_name)
        return False


@functools.cache
def gap(name: str) -> Any:
    """The same object each time, as the real one would be."""
    return Gap(name.rpartition(".")[2], (), {"_gap_name": name})
