"""From a call that was seen, with its real values, to one that a test can write."""

from __future__ import annotations

import functools
from typing import Any

import torch

from .literals import Unwritable, literal, tensor_literal
from .names import Api, name_of
from .parameters import overloads_of
from .samples import Call, is_layer
from .tensor_calls import LONGEST_LITERAL, RANGES, Operand, TensorCall

# Parameters whose names a test needs for something else.
RESERVED = {"input": "x", "self": "x", "min": "low", "max": "high", "out": "x", "module": "x", "first": "x"}


@functools.cache
def parameter_names(api: Api) -> list[list[str]]:
    return [
        ["input"] * (api.owner is torch.Tensor) + [p.name for p in each if p.passing not in ("keyword", "**")]
        for each in overloads_of(api)
    ]


def named(api: Api, call: Call) -> dict[str, Any]:
    names = next((each for each in parameter_names(api) if len(each) >= len(call.args)), [])
    names = [*names, *(f"arg{index}" if index else "input" for index in range(len(names), len(call.args)))]
    return {**dict(zip(names, call.args)), **call.kwargs}


def construction_of(api: Api, call: Call) -> dict[str, str]:
    def source(value: Any) -> str:
        if isinstance(value, torch.Tensor) and value.numel() <= LONGEST_LITERAL:
            return tensor_literal((value * 100).round() / 100 if value.is_floating_point() else value)
        return literal(value)

    given = named(Api(api.subject_name, None, api.subject, "class"), call)
    # Never empty, so that a layer's call is told from a function's by its truth.
    return {"": ""} | {
        name: f"{name}={source(each)}" if name in call.kwargs else source(each)
        for name, each in given.items()
        if name not in ("device", "dtype")
    }


def written(api: Api, call: Call, as_given: bool = False) -> TensorCall | None:
    """None for a call that cannot be written down. `as_given`: it is meant to fail, so its values are not searched."""
    operands: list[Operand] = []

    def source(name: str, value: Any) -> str:
        if isinstance(value, torch.Tensor):
            if value.layout != torch.strided or value.numel() > 3000 or value.is_meta:
                raise Unwritable
            value = value.detach().float() if value.dtype == torch.float64 and not as_given else value.detach()
            varies = (
                value.is_floating_point()
                if any(each.value.is_floating_point() for each in operands)
                else not operands or value.dtype == operands[0].value.dtype or value.is_floating_point()
            )
            varies = varies and name != "condition"
            name = RESERVED.get(name, name).lower().rstrip("_")
            name += str(len(operands) + 1) * any(each.name == name for each in operands)
            is_long = as_given and value.numel() > 6 and value.is_floating_point()
            if not is_long and (as_given or not varies) and value.numel() > LONGEST_LITERAL:
                raise Unwritable
            if value.numel() <= LONGEST_LITERAL:
                tensor_literal(value)
            rounded = (value * 100).round() / 100 if value.dtype == torch.float32 else value
            operands.append(Operand(name, rounded, varies, RANGES[0] if is_long else None))
            return f"<{len(operands) - 1}>"
        if type(value) in (list, tuple) and any(isinstance(each, torch.Tensor) for each in value) and len(value) < 5:
            names = "abcd" if not operands else [f"{name}{index}" for index in range(len(value))]
            items = ", ".join(source(*each) for each in zip(names, value))
            return f"[{items}]" if type(value) is list or len(value) == 1 else f"({items})"
        # An NPU gives float32 for it.
        if value is torch.float64:
            return "torch.float16"
        if callable(value) and not name_of(value):
            raise Unwritable
        return literal(value)

    try:
        if is_layer(api) and not call.construction:
            return None
        given = named(
            Api(f"{api.subject_name}.forward", api.subject, api.subject.forward, "method")
            if call.construction
            else api,
            call,
        )
        dropped = ("device", "requires_grad", *(("dtype",) if given.get("dtype") == torch.float32 else ()))
        arguments = {
            name: source(name, value)
            for name, value in given.items()
            if name not in call.kwargs or (name not in dropped and value is not None)
        }
        construction = construction_of(api, call.construction) if call.construction else None
    except (Unwritable, RuntimeError):
        return None
    if api.owner is torch.Tensor and next(iter(arguments.values()), None) != "<0>":
        return None
    return TensorCall(
        api, api.leaf, arguments, frozenset(call.kwargs) & set(arguments) - {"input"}, operands, construction
    )
