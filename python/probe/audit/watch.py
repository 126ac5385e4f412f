"""Puts taps on an API of any kind, for the rest of the process's life."""

from __future__ import annotations

import ctypes
import enum
import gc
import inspect
import sys
from dataclasses import replace
from typing import Any

import torch

from ..names import MISSING, Api, implemented, instance_attributes
from ..parameters import overloads_of
from .mutants import Mutant
from .tap import OWN, Stage, Tap

CONSTRUCTORS = ("__new__", "__init__")
# What using an instance runs. A class's other methods are APIs of their own.
PROTOCOL = ("forward", "__call__", "__enter__", "__exit__")


def assign(owner: Any, name: str, value: Any) -> None:
    try:
        type.__setattr__(owner, name, value) if inspect.isclass(owner) else setattr(owner, name, value)
    except TypeError:
        # A class written in C refuses, and yet looks its methods up in a plain dict.
        gc.get_referents(vars(owner))[0][name] = value
        ctypes.pythonapi.PyType_Modified(ctypes.py_object(owner))


def replace_everywhere(real: Any, tapped: Any) -> None:
    """Modules have imported it under names of their own."""
    for module in list(sys.modules.values()):
        names = object.__getattribute__(module, "__dict__") if issubclass(type(module), type(sys)) else {}
        if not str(names.get("__file__")).startswith(OWN) or "torch_npu" in names["__name__"]:
            names.update({name: tapped for name, value in names.items() if value is real})
    # TorchScript knows an operator by its identity.
    builtins = sys.modules["torch.jit._builtins"]
    if operator := builtins._find_builtin(real):
        builtins._register_builtin(tapped, operator)


class Attribute:
    """In place of a property, or of what instances store."""

    def __init__(self, api: Api, stage: Stage) -> None:
        self.leaf, self.real = api.leaf, api.value
        getters = (getattr(self.real, name, None) for name in ("fget", "func", "wrapped"))
        self.tap = Tap(stage, api.leaf, "", [[]], 1, next(filter(None, getters), None))

    def read(self, instance: Any) -> Any:
        stored = getattr(instance, "__dict__", {})
        if self.leaf in stored and not inspect.isdatadescriptor(self.real):
            return stored[self.leaf]
        if self.real is MISSING:
            return instance.__getattr__(self.leaf)
        return self.real.__get__(instance, type(instance)) if hasattr(self.real, "__get__") else self.real

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        if self.real is MISSING and (instance is None or not self.is_on(instance)):
            raise AttributeError(self.leaf)
        if instance is None:
            return self.real.__get__(None, owner) if hasattr(self.real, "__get__") else self.real
        return self.tap.call(self.read, sys._getframe().f_back, (instance,), {})

    def is_on(self, instance: Any) -> bool:
        # A module keeps its parameters and buffers in dicts of their own.
        stored = vars(instance)
        return any(self.leaf in each for each in (stored, stored.get("_parameters", ()), stored.get("_buffers", ())))

    def __set__(self, instance: Any, value: Any) -> None:
        if inspect.isdatadescriptor(self.real):
            self.real.__set__(instance, value)
        else:
            vars(instance)[self.leaf] = value

    def __delete__(self, instance: Any) -> None:
        self.real.__delete__(instance) if inspect.isdatadescriptor(self.real) else vars(instance).pop(self.leaf)


def is_value(api: Api) -> bool:
    """Whether it is only read, which no tap can see."""
    if api.kind == "class":
        return issubclass(api.value, enum.Enum) or hasattr(api.value, "__members__")
    is_stored = api.owner is not None and api.leaf in instance_attributes(api.owner)
    return (api.kind == "value" and not is_stored) or type(api.value).__name__ == "_ClassPropertyDescriptor"


class Watch:
    def __init__(self, api: Api, stage: Stage) -> None:
        api = implemented(api)
        self.api, self.stage = api, stage
        self.taps: list[Tap] = []
        self.is_value = is_value(api)
        if self.is_value:
            return
        # What `torch.FloatStorage(...)` gives is a TypedStorage.
        if api.owner and api.is_about(torch.storage._LegacyStorage) and api.kind in ("method", "property"):
            api = replace(api, parent=torch.TypedStorage)
        if api.kind == "class":
            self.tap_class(api.value)
        elif api.kind in ("property", "value"):
            attribute = Attribute(api, stage)
            self.taps.append(attribute.tap)
            assign(api.parent, api.leaf, attribute)
        elif api.owner:
            self.tap_method(api.owner, api.leaf, "", api)
        elif type(api.parent) is dict:
            # A dict takes no attribute, so a copy of another class takes its place.
            table = type("dict", (dict,), {})(api.parent)
            replace_everywhere(api.parent, table)
            self.tap_method(type(table), api.leaf, "", api)
        elif not hasattr(api.parent, "__dict__"):
            # Neither does a native object, such as autograd's engine, so its class gets the tap.
            self.tap_method(type(api.parent), api.leaf, "", api)
        else:
            self.taps.append(Tap(stage, api.leaf, "", overloads_of(api), 0, api.value))
            tapped = self.taps[0].around(api.value)
            assign(api.parent, api.leaf, tapped)
            replace_everywhere(api.value, tapped)

    def tap_method(self, owner: Any, leaf: str, member: str, described: Api) -> None:
        held = inspect.getattr_static(owner, leaf)
        is_static = isinstance(held, staticmethod) or inspect.isbuiltin(held)
        function = held.__func__ if isinstance(held, (staticmethod, classmethod)) else getattr(owner, leaf)
        # What every layer inherits is not this layer's source.
        is_shared = member and owner is not torch.nn.Module and held is vars(torch.nn.Module).get(leaf)
        receivers = int(not is_static or leaf == "__new__")
        tap = Tap(self.stage, self.api.leaf, member, overloads_of(described), receivers, not is_shared and function)
        self.taps.append(tap)
        binding = staticmethod if is_static else classmethod if isinstance(held, classmethod) else None
        assign(owner, leaf, binding(tap.around(function)) if binding else tap.around(function))

    def tap_class(self, cls: Any) -> None:
        written = [
            leaf
            for leaf in (*CONSTRUCTORS, *PROTOCOL)
            if inspect.isfunction(function := getattr(cls, leaf, None))
            and function not in (torch.nn.Module.forward, torch.nn.Module.__call__)
            and not function.__module__.startswith(("typing", "contextlib"))
        ]
        # As UntypedStorage's does, an empty `__init__` may leave all the work to a native `__new__`.
        if "__init__" in written and not cls.__init__.__code__.co_names and inspect.isbuiltin(cls.__new__):
            written[written.index("__init__")] = "__init__" if cls.__new__ is object.__new__ else "__new__"
        if not set(CONSTRUCTORS) & set(written):
            if inspect.isbuiltin(vars(cls).get("__new__")) or not cls.__flags__ & (1 << 9):
                return self.tap_native_class(cls)
            # As Variable's does, a native `__new__` may give what is no instance, and then no `__init__` runs.
            written.append(
                "__new__" if cls.__init__ is object.__init__ and cls.__new__ is not object.__new__ else "__init__"
            )
        described = {
            leaf: Api(f"{self.api.name}.{leaf}", cls, getattr(cls, leaf), "method")
            for leaf in PROTOCOL
            if leaf in written
        }
        for leaf in written:
            self.tap_method(cls, leaf, leaf, described.get(leaf, self.api))

    def tap_native_class(self, cls: Any) -> None:
        """Its constructor cannot be replaced, so its name gets a class that answers for it."""
        tap = Tap(self.stage, self.api.leaf, "__new__", overloads_of(self.api), 0, None)
        self.taps.append(tap)
        answers = {
            "__call__": lambda _, *args, **kwargs: tap.call(cls, sys._getframe().f_back, args, kwargs),
            "__instancecheck__": lambda _, value: isinstance(value, cls),
            "__subclasscheck__": lambda _, value: issubclass(value, cls),
            "__getattr__": lambda _, name: getattr(cls, name),
            "__eq__": lambda self, other: other is self or other is cls,
            "__hash__": lambda _: hash(cls),
        }
        assign(self.api.parent, self.api.leaf, type("Watched", (type,), answers)(cls.__name__, (), {}))

    def become(self, mutant: Mutant | None) -> None:
        """Stops observing. With None, it is the right implementation."""
        self.stage.mutant, self.stage.observes = mutant, False
        for tap in self.taps:
            tap.memory.clear()
            tap.steps = 0
        if self.is_value:
            assign(self.api.parent, self.api.leaf, None if mutant else self.api.value)
