"""Prints PyTorch's public API as JSON (see server/src/facts/api.ts). Reads the support tables' names from stdin."""
import contextlib
import importlib
import inspect
import json
import pkgutil
import sys
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType

import torch

sys.path[:0] = [str(Path(__file__).parents[2] / each) for each in ("python", "python/standin")]

from npukit_standin.importer import ExpecttestFinder
from probe.describe import describe
from probe.names import MISSING, Api, kind_of_member, resolve
from probe.samples import op_infos

# Generated operator lists, examples, and scripts that run when they are imported.
SKIPPED = ("torch.onnx.symbolic_opset", "torch.utils.benchmark.examples", "torch.utils.bottleneck",
           "torch.utils.model_dump", "torch.utils.hipify", "torch.ops", "torch.classes")
NAMEDTUPLE_MEMBERS = ("_asdict", "_field_defaults", "_fields", "_make", "_replace")


def public_modules(package: ModuleType) -> Iterator[ModuleType]:
    yield package
    for info in pkgutil.iter_modules(getattr(package, "__path__", ()), f"{package.__name__}."):
        if "._" not in info.name and not info.name.startswith(SKIPPED):
            # Some need a package that is not installed, such as tensorboard.
            with contextlib.suppress(Exception):
                yield from public_modules(importlib.import_module(info.name))


def exported(module: ModuleType) -> Iterator[tuple[str, object]]:
    """What a module declares or defines, and what a package takes from elsewhere in PyTorch; not a file's imports."""
    is_package = hasattr(module, "__path__") or module is torch.nn.functional
    for name, value in list(vars(module).items()):
        home = str(getattr(value, "__module__", None) or "") if callable(value) else ""
        is_own = home == module.__name__ or (is_package and home.startswith("torch"))
        is_declared = name in vars(module).get("__all__", ())
        if not name.startswith("_") and not inspect.ismodule(value) and (is_own or is_declared):
            yield f"{module.__name__}.{name}", value


def definition(api: Api, name_of: Callable[[type], str]) -> dict:
    facts = describe(api, name_of)
    # They would double the file. A user's own Python gives them.
    facts.pop("annotations", None)
    if api.owner:
        facts.pop("module", None)
    return facts | {"opInfo": info.name for info in op_infos(api)[:1]}


def named_objects(listed: list[str]) -> dict[str, object]:
    """Everything but the members of classes."""
    objects: dict[str, object] = {}
    for module in list(public_modules(torch)):
        objects[module.__name__] = module
    for module in list(objects.values()):
        objects.update(exported(module))
    for name in listed:
        while name and (resolve(name) is MISSING or not inspect.ismodule(resolve(name.rpartition(".")[0]))):
            name = name.rpartition(".")[0]
        if name:
            objects[name] = resolve(name)
    return objects


def borrowed_names(objects: dict[str, object], usual: dict[int, str]) -> dict[str, str]:
    """What a file imports from its own subpackage, as torch.autograd.profiler does Kernel."""
    return {f"{path}.{name}": usual[id(value)]
            for path, module in objects.items() if inspect.ismodule(module)
            for name, value in vars(module).items()
            if id(value) in usual and f"{path}.{name}" not in objects and not name.startswith("_")
            and usual[id(value)].split(".")[:2] == path.split(".")[:2]}


def misplaced_classes(listed: set[str], objects: dict[str, object], usual: dict[int, str]) -> dict[str, str]:
    """The tables put a few classes a package too high: torch.autograd.Node is torch.autograd.graph.Node."""
    aliases = {}
    for name in sorted(name for name in listed if resolve(name) is MISSING):
        package, _, leaf = name.rpartition(".")
        found = {usual[id(value)] for other, value in objects.items()
                 if other.startswith(f"{package}.") and other.endswith(f".{leaf}") and inspect.isclass(value)}
        if len(found) == 1:
            aliases[name] = found.pop()
    return aliases


def introspect(listed: list[str]) -> dict:
    objects = named_objects(listed)
    in_tables = {name.rsplit(".", cut)[0] for name in listed for cut in (0, 1)}
    usual: dict[int, str] = {}
    aliases = {}
    for name in sorted(objects, key=lambda name: (name not in in_tables, name.count("."), len(name), name)):
        # Two constants can be one object, as None and True are, without being one API.
        if callable(objects[name]) and usual.setdefault(id(objects[name]), name) != name:
            aliases[name] = usual[id(objects[name])]
    pending = [(name, value) for name, value in objects.items() if name not in aliases]
    aliases |= borrowed_names(objects, usual)
    misplaced = misplaced_classes(in_tables, objects, usual)

    def name_of(base: type) -> str:
        if id(base) not in usual:
            # A namedtuple that is subclassed under its own name needs one that does not clash.
            name = "tuple" if base is tuple else f"{base.__module__}.{base.__name__}"
            usual[id(base)] = f"{name}_" if name in objects else name
            pending.append((usual[id(base)], base))
        return usual[id(base)]

    definitions = {}
    for name, value in pending:
        kind = "class" if inspect.isclass(value) else "function" if inspect.isroutine(value) else "value"
        definitions[name] = definition(Api(name, None, value, "module" if inspect.ismodule(value) else kind), name_of)
        # Each legacy tensor type has a copy of all of Tensor's methods.
        for leaf in vars(value) if kind == "class" and not isinstance(value, type(torch.FloatTensor)) else ():
            if not leaf.startswith("_") or leaf in NAMEDTUPLE_MEMBERS or f"{name}.{leaf}" in in_tables:
                member = inspect.getattr_static(value, leaf)
                is_tensor = value is torch._C.TensorBase
                api = Api(f"{'torch.Tensor' if is_tensor else name}.{leaf}", torch.Tensor if is_tensor else value, member, kind_of_member(member))
                definitions[f"{name}.{leaf}"] = definition(api, name_of)
    return {"format": 1, "torch": torch.__version__.partition("+")[0],
            "definitions": dict(sorted(definitions.items())),
            "aliases": dict(sorted(aliases.items())), "misplaced": misplaced}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    # PyTorch's test databases import it.
    sys.meta_path.append(ExpecttestFinder())
    torch.set_num_threads(1)
    with contextlib.redirect_stdout(sys.stderr):
        result = introspect(json.load(sys.stdin))
    json.dump(result, sys.stdout)
