"""Runs a given text in the test file's place, with its path, neighbours and conftest, and writes nothing there."""

from __future__ import annotations

import io
import linecache
import pathlib
import sys
from importlib.machinery import SourceFileLoader
from importlib.util import decode_source
from typing import Any

from .plan import PLAN, is_test_file


def replace(owner: object, name: str, instead: Any, position: int = 0) -> None:
    """Has a function call `instead` when its argument at the position is the test file."""
    original = getattr(owner, name)

    def choose(*args: Any, **kwargs: Any) -> Any:
        subject = args[position] if len(args) > position else ""
        path = subject.path if isinstance(subject, SourceFileLoader) else subject
        return instead(*args) if is_test_file(str(path)) else original(*args, **kwargs)

    setattr(owner, name, choose)


def install() -> None:
    """Covers each way to a module's source: a spawned worker's, an import's, pytest's and a traceback's."""
    source = PLAN.substitute
    if source is None:
        return
    # Bytecode of this text would later pass for the file's.
    sys.dont_write_bytecode = True
    replace(io, "open_code", lambda path: io.BytesIO(source))
    replace(SourceFileLoader, "get_code", lambda loader, name: loader.source_to_code(source, loader.path))
    replace(pathlib.Path, "read_bytes", lambda path: source)
    replace(linecache, "getlines", lambda *_: decode_source(source).splitlines(keepends=True))


def install_in_pytest() -> None:
    if PLAN.substitute is not None:
        replace(sys.modules["_pytest.assertion.rewrite"], "_read_pyc", lambda *_: None)
