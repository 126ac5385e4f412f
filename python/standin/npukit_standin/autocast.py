"""Autocast, by the policies of torch_npu's csrc/aten/AutoCastOps.cpp."""

from __future__ import annotations

import functools
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map

from .facts import table

library = torch.library.Library("aten", "IMPL")
AUTOCAST = torch._C.DispatchKeySet(torch._C._dispatch_key_parse("AutocastPrivateUse1"))


def is_eligible(value: object) -> bool:
    return (
        isinstance(value, Tensor)
        and value.device.type == "npu"
        and value.is_floating_point()
        and value.dtype != torch.float64
    )


def run(name: str, policy: str, *args: Any, **kwargs: Any) -> Any:
    if policy == "banned":
        raise RuntimeError(f"torch.nn.functional.{name} and torch.nn.BCELoss are unsafe to autocast.")
    packet, _, overload = name.partition(".")
    operator = getattr(getattr(torch.ops.aten, packet), overload or "default")
    with torch._C._ExcludeDispatchKeyGuard(AUTOCAST):
        if policy == "fp32_set_opt_dtype":
            names = [each.name for each in operator._schema.arguments]
            kwargs.update(zip(names[1:], args[1:]))
            if is_eligible(args[0]) and kwargs.get("dtype") is None:
                kwargs["dtype"] = torch.float32
            return operator(args[0], **kwargs)
        has_float32 = any(is_eligible(each) and each.dtype == torch.float32 for each in tree_leaves((args, kwargs)))
        is_wide = policy == "fp32" or (policy == "promote" and has_float32)
        dtype = torch.float32 if is_wide else torch.get_autocast_dtype("npu")
        args, kwargs = tree_map(lambda each: each.to(dtype) if is_eligible(each) else each, (args, kwargs))
        return operator(*args, **kwargs)


def register() -> None:
    for name, policy in table("kernels")["autocast"].items():
        library.impl(name, functools.partial(run, name, policy), "AutocastPrivateUse1")
