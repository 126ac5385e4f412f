"""Finds whether an operator lets a CPU tensor meet one on the NPU. The meta device stands for the NPU."""

import contextlib
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from operator_ranks import Call, tensors_in
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_flatten, tree_unflatten

# kernels.py writes it.
KERNELS = json.loads((Path(__file__).parents[2] / "server/src/facts/generated/kernels.json").read_bytes())["devices"]


class Met(BaseException):
    """Tensors on two devices have reached one ATen operator. No handler in PyTorch catches it."""


class Meetings(TorchDispatchMode):
    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        given = list(tensors_in([*args, *(kwargs or {}).values()]))
        if any(each.is_meta for each in given) and any(not each.is_meta and each.ndim for each in given):
            raise Met(func, [each for each in tensors_in(args) if not each.is_meta and each.ndim])
        return func(*args, **(kwargs or {}))


def on_meta(call: Call, but: int = -1) -> Call:
    leaves, spec = tree_flatten(tuple(call))
    moved = [
        each.to("meta") if isinstance(each, torch.Tensor) and index != but else each
        for index, each in enumerate(leaves)
    ]
    return Call(*tree_unflatten(moved, spec))


def keeps_device(function: Callable[..., object], call: Call) -> bool:
    """An operator that needs values cannot run on the meta device, and leaves its result beside its input."""
    with contextlib.suppress(Exception):
        args, kwargs = on_meta(call)
        return all(each.is_meta for each in tensors_in(function(*args, **kwargs)))
    return True


def verdict(operator: Any, is_positional: bool) -> str | None:
    """With no kernel it falls back to the CPU, which takes tensors from anywhere."""
    name = operator.name().removeprefix("aten::")
    rule = KERNELS.get(name) or KERNELS.get("_.".join(name.split(".")))
    if rule in ("broadcast", "comparison"):
        return "broadcast"
    return "same" if rule == "same" and is_positional else None


def device_rule(function: Callable[..., object], calls: Sequence[Call]) -> str | None:
    """`same` or `broadcast` only if it holds with each tensor in turn left on the CPU."""
    verdicts: set[str | None] = set()
    for call in calls:
        leaves, _ = tree_flatten(tuple(call))
        places = [index for index, each in enumerate(leaves) if isinstance(each, torch.Tensor)]
        if len(places) < 2 or any(leaves[index].numel() == 0 for index in places):
            continue
        for index in (each for each in places if leaves[each].ndim):
            args, kwargs = on_meta(call, but=index)
            try:
                with contextlib.suppress(Exception), Meetings():
                    function(*args, **kwargs)
                    verdicts.add(None)
            except Met as met:
                verdicts.add(verdict(met.args[0], bool(met.args[1])))
    if not verdicts or None in verdicts:
        return None
    return "broadcast" if "broadcast" in verdicts else "same"
