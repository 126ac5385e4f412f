"""Finds whether an operator lets a CPU tensor meet one on the NPU. The meta device stands for the NPU."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

import torch
from operator_ranks import Call, tensors_in
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_flatten, tree_unflatten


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


class Wrappers:
    """What the wrappers that torch_npu generates around its kernels do (torchnpugen/utils.py)."""

    def __init__(self, native: dict[str, str], kernels: dict[str, str]) -> None:
        self.native = {schema.partition("(")[0]: checks for schema, checks in native.items()}
        self.kernels = {schema.partition("(")[0]: checks for schema, checks in kernels.items()}

    def verdict(self, operator: Any, is_positional: bool) -> str | None:
        name = operator.name().removeprefix("aten::")
        # With no kernel it falls back to the CPU, which takes tensors from anywhere.
        kernel = self.kernels.get(name) or self.kernels.get("_.".join(name.split(".")))
        # Indices may be on the CPU.
        if not kernel or "Tensor?[]" in str(operator._schema):
            return None
        if torch.Tag.pointwise in operator.tags or self.native.get(name) == "TensorIterator":
            return "broadcast"
        return "same" if is_positional and kernel == self.native.get(name) == "ExactSame" else None

    def rule(self, function: Callable[..., object], calls: Sequence[Call]) -> str | None:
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
                    verdicts.add(self.verdict(met.args[0], bool(met.args[1])))
        if not verdicts or None in verdicts:
            return None
        return "broadcast" if "broadcast" in verdicts else "same"
