"""The arguments of calls that existing tests and a docstring's examples make, as source."""

from __future__ import annotations

import contextlib
import dataclasses
import re
from collections.abc import Iterator
from typing import Any

import torch

from . import samples
from .arguments import Value
from .literals import Unwritable, literal, tensor_literal
from .names import Api, name_of
from .parameters import Parameter, overloads_of
from .writing import named

MOST_CALLS = 12


def source_of(value: Any) -> str:
    """Raises Unwritable."""
    kind = name_of(type(value))
    if isinstance(value, torch.Tensor):
        if value.numel() > 12 or type(value) not in (torch.Tensor, torch.nn.Parameter):
            raise Unwritable
        value = value.detach().float() if value.dtype == torch.float64 else value.detach()
        return tensor_literal(value.round(decimals=2) if value.dtype == torch.float32 else value, device="device_type")
    if isinstance(value, torch.device):
        return "torch.device(device_type)"
    if isinstance(value, torch.nn.Sequential):
        return f"torch.nn.Sequential({', '.join(map(source_of, value))})"
    if isinstance(value, torch.nn.Module) and kind and not list(value.children()):
        return f"{kind}({value.extra_repr().replace(chr(39), chr(34))}).to(device_type)"
    if kind and (dataclasses.is_dataclass(value) or hasattr(value, "_fields")):
        names = getattr(value, "_fields", None) or [each.name for each in dataclasses.fields(value) if each.init]
        return f"{kind}({', '.join(f'{name}={source_of(getattr(value, name))}' for name in names)})"
    if type(value) is dict:
        return f"{{{', '.join(f'{literal(key)}: {source_of(each)}' for key, each in value.items())}}}"
    if type(value) in (list, tuple):
        items = ", ".join(map(source_of, value))
        return f"[{items}]" if type(value) is list else f"({items}{',' * (len(value) == 1)})"
    return literal(value)


def witnessed_arguments(api: Api, tests: dict[str, list[str]]) -> Iterator[dict[Parameter, Value]]:
    """`tests` has the names of tests by their files, or no name for a whole file. The most varied come first."""
    if api.kind in ("property", "value") or api.owner is torch.Tensor:
        return
    known = {p.name: p for each in overloads_of(api)[:1] for p in each if not p.passing.startswith("*")}
    shapes: dict[str, dict[Parameter, Value]] = {}
    for seen in samples.observed_calls(api, tests):
        # A layer's own arguments are those that it was made with.
        call = seen.construction if api.kind == "class" and samples.is_layer(api) else seen
        if call is None:
            continue
        arguments = named(api, dataclasses.replace(call, args=call.args[api.kind == "method" :]))
        with contextlib.suppress(Unwritable, KeyError, RecursionError):
            given = {known[name]: Value(source_of(value)) for name, value in arguments.items()}
            text = str({p.name: value.source for p, value in given.items()})
            if len(text) < 400 and not re.search("cuda", text):
                shapes.setdefault(re.sub(r"-?\d[\d.e-]*", "", text), given)
    yield from list(shapes.values())[:MOST_CALLS]
