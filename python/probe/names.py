"""From a dotted name to the object, and from an object to the name by which a test reaches it."""

from __future__ import annotations

import functools
import importlib
import inspect
import json
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

MISSING: Any = object()
# Scripts that run when they are imported.
SCRIPTS = re.compile(r"\.(__main__|examples|model_dump|bottleneck)\b")


def resolve(name: str) -> Any:
    """MISSING for a name that this PyTorch lacks, or whose module needs a package that is not installed."""
    parent, _, leaf = name.rpartition(".")
    if name.partition(".")[0] not in ("torch", "torch_npu") or SCRIPTS.search(name):
        return MISSING
    if not parent:
        return sys.modules.get(name, MISSING)
    try:
        owner = resolve(parent)
        value = MISSING if owner is MISSING else getattr(owner, leaf, MISSING)
        # A function can hide the module of its name, as torch.autograd.gradcheck does.
        if value is MISSING and parent in sys.modules:
            value = getattr(sys.modules[parent], leaf, MISSING)
        return importlib.import_module(name) if value is MISSING else value
    except Exception:
        return MISSING


@functools.cache
def instance_attributes(cls: type) -> set[str]:
    """What a class declares or assigns to `self`, and so cannot be seen on the class."""
    found: set[str] = set()
    for base in cls.__mro__:
        # An annotation beside a value is that of a class's constant, unless this is a dataclass.
        declared = vars(base).get("__annotations__", ())
        found.update(name for name in declared if not hasattr(cls, name) or hasattr(base, "__dataclass_fields__"))
        try:
            found.update(re.findall(r"\bself\.(\w+)(?::[^=\n]+)? = ", inspect.getsource(base.__init__)))
        except (OSError, TypeError):
            continue
    return found


@dataclass(frozen=True, eq=False)
class Api:
    name: str
    # A module, a class, or an object that stands for a module.
    parent: Any
    # As its parent holds it, so a property is not read. MISSING for an attribute that only instances have.
    value: Any
    kind: str

    @property
    def leaf(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def parent_name(self) -> str:
        return self.name.rpartition(".")[0]

    @property
    def owner(self) -> type | None:
        return self.parent if inspect.isclass(self.parent) else None

    @property
    def subject(self) -> Any:
        """The class that the API is, or is a member of. None for a function."""
        return self.value if self.kind == "class" else self.owner

    @property
    def subject_name(self) -> str:
        return self.name if self.kind == "class" else self.parent_name

    @property
    def is_private(self) -> bool:
        return bool(re.search(r"\._(?!_\w+__$)", self.name))

    @property
    def function(self) -> Any:
        return getattr(self.parent, self.leaf) if self.owner else self.value

    def is_about(self, *classes: type) -> bool:
        return self.subject is not None and any(each in self.subject.__mro__ for each in classes)


def kind_of_member(member: object) -> str:
    if isinstance(member, (staticmethod, classmethod)) or inspect.isbuiltin(member):
        return "static method"
    if inspect.isdatadescriptor(member) or (hasattr(member, "__get__") and not callable(member)):
        return "property"
    if inspect.isclass(member):
        # A nested class, as against an attribute that holds some other class.
        return "class" if "." in member.__qualname__ else "value"
    return "method" if callable(member) else "value"


def find(name: str) -> Api | None:
    parent_name, _, leaf = name.rpartition(".")
    parent = resolve(parent_name)
    if inspect.isclass(parent):
        member = inspect.getattr_static(parent, leaf, MISSING)
        if member is not MISSING:
            return Api(name, parent, member, kind_of_member(member))
        if hasattr(parent, leaf):
            return Api(name, parent, getattr(parent, leaf), "value")
        return Api(name, parent, MISSING, "property") if leaf in instance_attributes(parent) else None
    value = resolve(name)
    if value is MISSING:
        return None
    if not inspect.ismodule(parent) and hasattr(sys.modules.get(parent_name), leaf):
        parent = sys.modules[parent_name]
    kind = "class" if inspect.isclass(value) else "function" if callable(value) else "value"
    return Api(name, parent, value, "module" if inspect.ismodule(value) else kind)


def implemented(api: Api) -> Api:
    """An abstract method with an empty body stands for its package's own implementation, if there is one."""
    if not inspect.isfunction(api.value) or api.value.__code__.co_names or not api.owner:
        return api
    if not getattr(api.value, "__isabstractmethod__", False):
        return api
    package, classes = api.owner.__module__.rpartition(".")[0], [api.owner]
    for cls in classes:
        classes += type.__subclasses__(cls)
    names = (name_of(each) for each in classes if each.__module__.startswith(package) and not inspect.isabstract(each))
    for name in sorted(filter(None, names), key=lambda each: ("._" in each, "Default" not in each, len(each), each)):
        if (found := find(f"{name}.{api.leaf}")) and not getattr(found.value, "__isabstractmethod__", False):
            return found
    return api


def name_of(value: Any) -> str | None:
    """The shortest name of a class or function of PyTorch, or of a builtin."""
    module, leaf = getattr(value, "__module__", None), getattr(value, "__name__", None)
    if not isinstance(module, str) or not isinstance(leaf, str):
        return None
    outer = str(getattr(value, "__qualname__", "")).rpartition(".")[0]
    if inspect.isclass(value) and getattr(owner := resolve(f"{module}.{outer}"), leaf, None) is value and outer:
        return (name := name_of(owner)) and f"{name}.{leaf}"
    if module == "builtins":
        return leaf if getattr(sys.modules[module], leaf, None) is value else None
    parts = module.split(".")
    homes = (".".join(parts[:count]) for count in range(1, len(parts) + 1) if parts[0] == "torch")
    return next((f"{home}.{leaf}" for home in homes if vars(sys.modules.get(home, sys)).get(leaf) is value), None)


# The public names that some release lacks, though it has the API under test. Its tests must do without them.
LACKED: set[str] = set()


def leave_out_what_is_lacked(api: Api) -> None:
    LACKED.clear()
    for names in releases().values():
        if not {api.name, api.parent_name} & names:
            LACKED.update(names)


@functools.cache
def releases() -> dict[str, set[str]]:
    table = json.loads((Path(__file__).parents[2] / "data/generated/releases.json").read_text(encoding="utf-8"))
    return {release: set(names) for release, names in table["lacks"].items()}


def is_lacked(cls: type, member: str) -> bool:
    return any(f"{name}.{member}" in LACKED for name in (name_of(cls), f"{cls.__module__}.{cls.__name__}"))


def uses_what_is_lacked(code: str) -> bool:
    names = (name.split(".") for name in re.findall(r"(?<![\w.])torch(?:\.\w+)+", code))
    return any(".".join(parts[:count]) in LACKED for parts in names for count in range(2, len(parts) + 1))


# `import torch` loads these, and tests write their names in full.
LOADED = re.compile(r"torch(\.(nn(\.(functional|init))?|linalg|fft|special|accelerator|autograd|amp|optim|jit|_C))?")
LIBRARIES = (
    "collections|copy|dataclasses|datetime|io|json|logging|math|operator|os|pathlib|sqlite3|sympy|tempfile|unittest"
    "|warnings"
)
DOTTED = re.compile(rf""""(?:[^"\\\n]|\\.)*"|\#.*|«[^»]*»|(?<![\w.])((?:torch|{LIBRARIES})(?:\.\w+)+)""")


@functools.cache
def marked(name: str) -> str:
    parts = name.split(".")
    if name.startswith("unittest.mock."):
        return f"«unittest:mock».{name.removeprefix('unittest.mock.')}"
    if parts[0] != "torch":
        return f"«{parts[0]}:».{name.partition('.')[2]}"
    if parts[1] in ("npu", "ops"):
        return name
    if inspect.ismodule(resolve(name)) and name in sys.modules:
        return name if LOADED.fullmatch(name) else f"«{name}:»"
    count = next(n for n in range(len(parts) - 1, 0, -1) if ".".join(parts[:n]) in sys.modules)
    module, head = ".".join(parts[:count]), parts[count]
    if LOADED.fullmatch(module):
        return name
    # A copy of a variable would not follow its changes, and a bare `get` or `save` says too little.
    if not callable(getattr(sys.modules[module], head, None)) or (head.islower() and "_" not in head and count < 3):
        return f"«{module}:».{'.'.join(parts[count:])}"
    return ".".join([f"«{module}:{head}»", *parts[count + 1 :]])


def with_imports(code: str) -> str:
    """Marks what needs an import: `«module:name»` for a name from a module, `«module:»` for the module itself."""
    return DOTTED.sub(lambda match: marked(match[1]) if match[1] else match[0], code)


def runnable(code: str) -> str:
    """Code that needs no import but those of `scope`."""
    return re.sub(r"«([\w.]+):(\w*)»", lambda m: f'_module("{m[1]}")' + (m[2] and f".{m[2]}"), with_imports(code))


def scope(device: str) -> dict[str, Any]:
    return {"torch": torch, "_module": importlib.import_module, "device_type": device, "__name__": "recorded"}
