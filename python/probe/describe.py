"""A Definition (see server/src/facts/api.ts) of whatever a name stands for."""

from __future__ import annotations

import inspect
import re
from typing import Any, Callable

import torch

from .names import Api
from .parameters import Parameter, from_signature, from_text, overloads_of


def tensor_type(annotation: str | None) -> str | None:
    annotation = re.sub(r"'|\b(torch|collections\.abc)\.", "", annotation or "")
    if re.match(r"(Union\[)?Tensor\b", annotation):
        return "tensor"
    return "tensors" if re.match(r"(?i)(Union\[)?(list|sequence|iterable|tuple)\[Tensor\b", annotation) else None


def signature(parameters: list[Parameter]) -> str:
    def shown(p: Parameter) -> str:
        default = (p.default or "").replace('"', "'")
        # Any other default may be a trace of this machine.
        is_plain = re.fullmatch(r"'[\w-]{0,20}'|[\w.+-]+|\(\)", default)
        stars = p.passing if p.passing.startswith("*") else ""
        return stars + p.name + (f"={default if is_plain else '...'}" if default else "")

    items = [shown(p) for p in parameters]
    passing = [p.passing for p in parameters]
    if "keyword" in passing and "*" not in passing:
        items.insert(passing.index("keyword"), "*")
    if "position" in passing:
        items.insert(passing.count("position"), "/")
    return f"({', '.join(items)})"


def call_facts(api: Api) -> dict[str, Any]:
    def needed(parameters: list[Parameter]) -> list[Parameter]:
        return [p for p in parameters if p.default is None and not p.passing.startswith("*")]

    def effort(parameters: list[Parameter]) -> tuple[bool, int]:
        differs = documented is not None and len(needed(parameters)) != len(needed(documented))
        return differs, sum(not tensor_type(p.annotation) for p in needed(parameters))

    is_native = api.kind != "class" and not inspect.isfunction(api.function)
    documented = from_text(api.function, api.leaf, trusts_stub=False) if is_native else None
    # A search may guess that a class takes what its base does. A description must not.
    own = from_signature(api.value) if api.kind == "class" and inspect.isfunction(api.value.__init__) else None
    # Of an operator's overloads, the documented one, or else the one that leaves least to fill in.
    parameters = min(overloads_of(api), key=effort, default=None) if own is None else own
    if parameters is None:
        return {}
    # (*args, **kwargs) alone says nothing of what a call needs.
    is_opaque = parameters and all(p.passing.startswith("*") for p in parameters) and parameters[0].passing == "*"
    returned = getattr(api.function, "__annotations__", {}).get("return") if api.kind != "class" else None
    return {
        "signature": signature([p for p in (parameters if documented is None else documented) if p.name != "self"]),
        "required": None
        if is_opaque
        else [
            {"name": p.name, "type": tensor_type(p.annotation), "keywordOnly": p.passing == "keyword"}
            for p in needed(parameters)
        ],
        "annotations": {p.name: p.annotation for p in parameters if p.annotation}
        | (
            {"return": returned if isinstance(returned, str) else inspect.formatannotation(returned)}
            if returned
            else {}
        ),
    }


def class_facts(cls: Any, name_of_base: Callable[[type], str]) -> dict[str, Any]:
    is_storage = issubclass(cls, torch.storage._LegacyStorage) and isinstance(getattr(cls, "_dtype", None), torch.dtype)
    return {
        "bases": [
            name_of_base(base) for base in cls.__mro__[1:] if base is tuple or base.__module__.startswith("torch")
        ],
        "fields": list(getattr(cls, "_fields", ())) if issubclass(cls, tuple) else None,
        "dataFields": list(getattr(cls, "__dataclass_fields__", ())),
        "dtype": str(cls._dtype).removeprefix("torch.") if is_storage else None,
    }


def without_blanks(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_blanks(each) for key, each in value.items() if each or (each == [] and key == "required")}
    return [without_blanks(each) for each in value] if isinstance(value, list) else value


def describe(api: Api, name_of_base: Callable[[type], str]) -> dict[str, Any]:
    facts: dict[str, Any] = {"kind": api.kind}
    if api.kind in ("class", "function", "method", "static method"):
        facts |= call_facts(api)
    if api.kind == "class":
        facts |= class_facts(api.value, name_of_base)
    if api.kind in ("class", "function"):
        module = getattr(api.value, "__module__", None)
        facts["module"] = module if isinstance(module, str) else None
    elif api.owner:
        home = next((each for each in api.owner.__mro__ if api.leaf in vars(each)), api.owner)
        facts["module"] = None if home is api.owner else home.__module__
    return without_blanks(facts)
