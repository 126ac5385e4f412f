"""Finds each module of `torch_npu`: the stand-in's own, one that is borrowed from a checkout, or one made of gaps."""

from __future__ import annotations

import functools
import importlib
import importlib.util
import os
import re
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from . import journal
from .borrowing import borrow
from .checkouts import checkout, file_in
from .facts import table
from .gaps import gap, is_dunder, note_use, refuse

# It needs PyTorch, which this module must not import.
OPERATORS = "npukit_standin.custom_operators"
OWN = Path(__file__).resolve().parents[1]
# Pure Python that a test's meaning depends on, and that differs by release. It runs unchanged.
BORROWED = re.compile(r"torch_npu\.(contrib\.transfer_to_npu|testing(?!\._npu_testing_utils)(\..*)?)")
# Where a built torch_npu has modules that a checkout lacks.
BUILT = re.compile(r"torch_npu\.(_C|_inductor|dynamo|op_plugin|version|utils\.(exposed_api|custom_ops))\b")
# What those modules take from the rest of torch_npu.
SUPPLIED: dict[str, dict[str, object]] = {
    "torch_npu.contrib": {},
    "torch_npu.utils": {},
    "torch_npu.utils._dynamo": {"use_jit_script": False},
    "torch_npu.utils._error_code": {
        f"{part}_error": lambda code: "" for part in ("pta", "ops", "dist", "graph", "prof")
    },
    "torch_npu._init.patches.monkey_patches": {},
    "torch_npu.profiler": {},
    # The build of torch_npu generates this one.
    "torch_npu.testing._npu_testing_utils": {"update_skip_list": lambda: None, "get_decorators": lambda *_, **__: []},
}


def names_in(module: str) -> list[str] | None:
    """For torch_npu.npu and the modules in it, over all releases."""
    inside = re.fullmatch(r"torch_npu\.npu(?:\.(.*))?", module)
    return table("cuda")["npu"].get(inside[1] or "") if inside else None


def is_module(name: str) -> bool:
    known = name in SUPPLIED or BORROWED.fullmatch(name) or names_in(name) is not None
    return bool(known or file_in(OWN, name) or file_in(checkout(), name))


def may_exist(module: str, name: str) -> bool:
    """A name that torch_npu surely lacks is the test's own mistake, and no gap."""
    if name in (names_in(module) or ()):
        return True
    file = file_in(checkout(), module)
    source = file.read_text(encoding="utf-8") if file and file.is_file() else None
    if names_in(module) is not None:
        return bool(source and re.search(rf"^(def |class |from .* import .*\b){name}\b", source, re.MULTILINE))
    if module == "torch_npu":
        return name in table("names")["members"]["torch_npu"] or bool(source and re.search(rf"\b{name}\b", source))
    return source is None or name in source or "import *" in source


def attribute_of(module: str, name: str) -> Any:
    if name == "__all__" and not is_probing():
        borrow(sys.modules[module], name)
    elif not is_dunder(name):
        if is_module(f"{module}.{name}"):
            return importlib.import_module(f"{module}.{name}")
        if module == "torch_npu" and (operator := importlib.import_module(OPERATORS).find(name)) is not None:
            return operator
        if may_exist(module, name):
            # torch_npu gathers the names of a package's modules in the package, and the stand-in models them there.
            for owner in (module.rpartition(".")[0], "torch_npu"):
                if name in vars(sys.modules.get(owner, ModuleType(owner))):
                    return vars(sys.modules[owner])[name]
            if not is_probing():
                borrow(sys.modules[module], name)
            if name not in vars(sys.modules[module]):
                note_use(f"{module}.{name}")
                return gap(f"{module}.{name}")
    if name in vars(sys.modules[module]):
        return vars(sys.modules[module])[name]
    raise AttributeError(f"module {module!r} has no attribute {name!r}")


def is_probing() -> bool:
    """PyTorch and transfer_to_npu look at many names that no test uses, and borrowing them all would be slow."""
    reader = sys._getframe(2).f_globals.get("__name__", "")
    return reader.partition(".")[0] in ("torch", "inspect", "_pytest") or reader.endswith(
        ("._setup", ".transfer_to_npu")
    )


class UncachedLoader(SourceFileLoader):
    """Writes no bytecode into the checkout."""

    def set_data(self, path: str, data: Any, *, _mode: int = 0o666) -> None:
        pass


class ModelLoader(UncachedLoader):
    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        vars(module).update(SUPPLIED.get(name, {}), __getattr__=functools.partial(attribute_of, name))
        copied = table("cuda")["transfer"]["copied"].get(name.removeprefix("torch_npu.npu").lstrip("."))
        if copied is not None:
            vars(module)["__all__"] = [each for each in copied if each in (names_in(name) or ())]
        if self.path:
            super().exec_module(module)
        elif not any(f"{each}.".startswith(f"{name}.") for each in SUPPLIED) and names_in(name) is None:
            # Importing the real one may register or patch something.
            journal.write("partial", name)


class TorchNpuFinder:
    """Comes before every other finder, so that an installed torch_npu, which needs a card, is never loaded."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name.partition(".")[0] != "torch_npu":
            return None
        if BORROWED.fullmatch(name):
            if checkout() is None:
                refuse(name)
            file = file_in(checkout(), name)
            return file and self._spec(UncachedLoader(name, str(file) if file.is_file() else os.devnull))
        is_unknown = BUILT.match(name) or (checkout() is None and not name.startswith("torch_npu.npu."))
        if not is_module(name) and not is_unknown:
            return None
        return self._spec(ModelLoader(name, str(file_in(OWN, name) or "")))

    def _spec(self, loader: SourceFileLoader) -> ModuleSpec:
        file = str(loader.path)
        source = file or str(file_in(checkout(), loader.name))
        is_package = source.endswith("__init__.py") or not source.endswith(".py")
        spec = ModuleSpec(loader.name, loader, origin=file or None, is_package=is_package)
        spec.has_location = bool(loader.path)
        return spec


class ExpecttestFinder:
    """Comes last. PyTorch's TestCase derives from expecttest's, which PyTorch does not install."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        file = Path(__file__).with_name("expecttest.py")
        return importlib.util.spec_from_file_location(name, file) if name == "expecttest" else None
