"""Prints PyTorch's public API as JSON (see server/src/facts/api.ts). Reads the support tables' names from stdin."""
import contextlib
import importlib
import inspect
import json
import pkgutil
import sys
import warnings
from collections.abc import Iterator
from types import ModuleType

import torch

from probe import probe
from signatures import call_facts

# Generated operator lists, examples, and scripts that run when they are imported.
SKIPPED = ("torch.onnx.symbolic_opset", "torch.utils.benchmark.examples", "torch.utils.bottleneck",
           "torch.utils.model_dump", "torch.utils.hipify", "torch.ops", "torch.classes")
# Their functions compute on tensors and do nothing else, so it is safe to try them.
OPERATOR_MODULES = ("torch", "torch.fft", "torch.linalg", "torch.nn.functional", "torch.special")
# Their results differ from the CPU's by design, in a way that the probe cannot see.
DEVICE_QUERIES = ("get_device", "is_shared", "cudnn_is_acceptable")
NAMEDTUPLE_MEMBERS = ("_asdict", "_field_defaults", "_fields", "_make", "_replace")
MISSING = object()


def public_modules(package: ModuleType) -> Iterator[ModuleType]:
    yield package
    for info in pkgutil.iter_modules(getattr(package, "__path__", ()), f"{package.__name__}."):
        if "._" not in info.name and not info.name.startswith(SKIPPED):
            # Some need a package that is not installed, such as tensorboard.
            with contextlib.suppress(Exception):
                yield from public_modules(importlib.import_module(info.name))


def resolve(name: str) -> object:
    """MISSING for a name of another release, or one whose module needs a package that is not installed."""
    try:
        parent, _, leaf = name.rpartition(".")
        value = getattr(resolve(parent), leaf, MISSING) if parent else MISSING
        return importlib.import_module(name) if value is MISSING else value
    except Exception:
        return MISSING


def exported(module: ModuleType) -> Iterator[tuple[str, object]]:
    """What a module declares or defines, and what a package takes from elsewhere in PyTorch; not a file's imports."""
    is_package = hasattr(module, "__path__") or module is torch.nn.functional
    for name, value in list(vars(module).items()):
        home = str(getattr(value, "__module__", None) or "") if callable(value) else ""
        is_own = home == module.__name__ or (is_package and home.startswith("torch"))
        is_declared = name in vars(module).get("__all__", ())
        if not name.startswith("_") and not inspect.ismodule(value) and (is_own or is_declared):
            yield f"{module.__name__}.{name}", value


def describe_class(cls: type, name_of) -> dict:
    bases = [name_of(base) for base in cls.__mro__[1:] if base is tuple or base.__module__.startswith("torch")]
    facts = {"kind": "class", **call_facts(cls, is_bound=False, is_operator=False), "returns": None, "bases": bases}
    if issubclass(cls, tuple):
        facts["fields"] = list(getattr(cls, "_fields", ()))
    if issubclass(cls, torch.storage._LegacyStorage) and isinstance(getattr(cls, "_dtype", None), torch.dtype):
        facts["dtype"] = str(cls._dtype).removeprefix("torch.")
    if issubclass(cls, torch.distributions.Distribution) and "probs=None" in facts["signature"]:
        # Either probs or logits is needed, so the signature requires neither.
        facts["required"].append({"name": "probs", "type": "tensor", "keywordOnly": True})
    is_layer = issubclass(cls, torch.nn.Module) and cls.__module__.startswith("torch.nn.modules")
    if is_layer and facts.get("required") == []:
        inputs = call_facts(cls.forward, is_bound=True, is_operator=False).get("required")
        facts |= probe_if_tensors(lambda *arguments: cls()(*arguments), inputs)
    return facts


def probe_if_tensors(call, required: list[dict] | None) -> dict:
    is_ready = required and all(p["type"] and not p["keywordOnly"] for p in required)
    return probe(call, [p["type"] for p in required]) if is_ready else {}


def describe_function(name: str, function: object) -> dict:
    is_operator = name.rpartition(".")[0] in OPERATOR_MODULES
    has_schema = is_operator or inspect.isbuiltin(function)
    facts = {"kind": "function", **call_facts(function, is_bound=False, is_operator=has_schema)}
    is_pure = is_operator and not facts["isRandom"] and not function.__name__.startswith(("set_", "_", *DEVICE_QUERIES))
    return facts | (probe_if_tensors(function, facts.get("required")) if is_pure else {})


def describe_member(cls: type, name: str) -> dict:
    member = inspect.getattr_static(cls, name)
    on_tensor = cls in (torch.Tensor, torch._C.TensorBase)
    receiver = [{"type": "tensor", "keywordOnly": False}]
    if isinstance(member, (staticmethod, classmethod)) or inspect.isbuiltin(member):
        return {"kind": "static method", **call_facts(getattr(cls, name), is_bound=False, is_operator=False)}
    if inspect.isdatadescriptor(member) or (hasattr(member, "__get__") and not callable(member)):
        return {"kind": "property", **(probe_if_tensors(lambda x: getattr(x, name), receiver) if on_tensor else {})}
    if inspect.isclass(member) or not callable(member):
        return {"kind": "value"}
    facts = {"kind": "method", **call_facts(member, is_bound=True, is_operator=on_tensor)}
    if on_tensor and not facts["isRandom"] and facts.get("required") is not None and name not in DEVICE_QUERIES:
        facts |= probe_if_tensors(lambda x, *rest: getattr(x, name)(*rest), receiver + facts["required"])
    return facts


def without_blanks(value):
    if isinstance(value, dict):
        return {key: without_blanks(each) for key, each in value.items()
                if each is not None and each is not False and (each != [] or key == "required")}
    return [without_blanks(each) for each in value] if isinstance(value, list) else value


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
        if inspect.ismodule(value):
            definitions[name] = {"kind": "module"}
        elif inspect.isclass(value):
            definitions[name] = describe_class(value, name_of)
            # Each legacy tensor type has a copy of all of Tensor's methods.
            for member in () if isinstance(value, type(torch.FloatTensor)) else vars(value):
                if not member.startswith("_") or member in NAMEDTUPLE_MEMBERS or f"{name}.{member}" in in_tables:
                    definitions[f"{name}.{member}"] = describe_member(value, member)
        else:
            definitions[name] = describe_function(name, value) if inspect.isroutine(value) else {"kind": "value"}
        if inspect.isclass(value) or inspect.isroutine(value):
            definitions[name]["module"] = getattr(value, "__module__", None)
    return {"format": 1, "torch": torch.__version__.partition("+")[0],
            "definitions": without_blanks(dict(sorted(definitions.items()))),
            "aliases": dict(sorted(aliases.items())), "misplaced": misplaced}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    with contextlib.redirect_stdout(sys.stderr):
        result = introspect(json.load(sys.stdin))
    json.dump(result, sys.stdout)
