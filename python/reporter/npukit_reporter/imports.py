"""The hashes of the project's files and of torch_npu's, as each process of the run imports them."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import re
import sys
from importlib.machinery import SourceFileLoader
from types import CodeType, ModuleType

from .plan import FOLDER, PLAN, is_test_file

ROOT = os.path.normpath(os.path.join(os.path.dirname(PLAN.file), *[os.pardir] * PLAN.depth))
JOURNAL = os.path.join(FOLDER, "imports")
# A virtual environment may lie inside the project.
INSTALLED = re.compile(r"(^|/)((site|dist)-packages|lib(64)?/python3[.\d]*t?)/")
_inside = os.path.join(os.path.realpath(ROOT), "")
# Bound now, since a test may mock any of them.
_open, _exists, _realpath, _dumps, _loads = open, os.path.exists, os.path.realpath, json.dumps, json.loads
_known: set[str] = set()
_offset = 0


def _hash_of(path: str) -> str | None:
    try:
        with _open(path, "rb") as file:
            return hashlib.sha256(file.read().replace(b"\r", b"")).hexdigest()
    except OSError:
        return None


def note(path: str, module: str = "") -> None:
    """A file that is not there gets no hash, which is a fact about the run too."""
    if path in _known:
        return
    _known.add(path)
    real, names = _realpath(path), {}
    name = real.removeprefix(_inside)
    if name != real and not (INSTALLED.search(name) or path.startswith(FOLDER) or is_test_file(path)):
        names["files"] = name
    if module.partition(".")[0] == "torch_npu" and "/torch_npu/" in path:
        names["torchNpuFiles"] = path[path.rindex("/torch_npu/") + 1 :]
    if names:
        with contextlib.suppress(OSError), _open(JOURNAL, "ab", buffering=0) as journal:
            journal.write(_dumps([real, names, _hash_of(real)]).encode() + b"\n")


def note_conftests() -> None:
    """pytest would load one that appears later."""
    folder = _realpath(os.path.dirname(PLAN.file))
    for _ in range(PLAN.depth + 1):
        note(os.path.join(folder, "conftest.py"))
        folder = os.path.dirname(folder)


def note_loaded() -> None:
    """For modules that another loader has brought in, as pytest's does with test files and plugins."""
    for name, module in list(sys.modules.items()):
        path = vars(module).get("__file__") if type(module) is ModuleType else None
        if isinstance(path, str) and path.endswith(".py") and os.path.isabs(path):
            note(path, name)


def take() -> dict[str, list[tuple[str, str | None]]]:
    """All since the last call, less the modules that a test wrote for itself and has removed."""
    global _offset
    found: dict[str, list[tuple[str, str | None]]] = {}
    with contextlib.suppress(OSError), _open(JOURNAL, "rb") as journal:
        journal.seek(_offset)
        for line in (each for each in journal.readlines() if each.endswith(b"\n")):
            _offset += len(line)
            path, names, digest = _loads(line)
            for kind, name in names.items() if digest is None or _exists(path) else ():
                found.setdefault(kind, []).append((name, digest))
    return found


def install() -> None:
    """A file is hashed as it is loaded, since it may be edited while the tests run."""
    get_code = SourceFileLoader.get_code

    def noting(loader: SourceFileLoader, fullname: str) -> CodeType | None:
        note(os.fspath(loader.path), loader.name)
        return get_code(loader, fullname)

    setattr(SourceFileLoader, "get_code", noting)  # noqa: B010
