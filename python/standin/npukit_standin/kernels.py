"""Gives the device a kernel wherever torch_npu has one, so that PyTorch decomposes and falls back as on an NPU."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map_only

from . import hardware, journal, limits, native, recurrent
from .facts import table

# These ask about memory or make a view, which a copy on the CPU could not answer for.
NOT_COMPUTED = {"is_pinned", "_pin_memory", "copy_", "as_strided_", "squeeze", "unsqueeze", "_lazy_clone", "resize_as_"}
library = torch.library.Library("aten", "IMPL")
any_namespace = torch.library.Library("_", "IMPL")
own_namespace = torch.library.Library("npukit", "IMPL")


def on_cpu(function: Callable[..., Any], *args: object) -> Any:
    """An NPU adds up halves in float32, and so does this."""
    tensors = [each for each in tree_leaves(args) if isinstance(each, Tensor)]
    first = tensors[0]
    for other in tensors:
        if other.device != first.device:
            found = f"found at least two devices, {first.device} and {other.device}!"
            raise RuntimeError(f"Expected all tensors to be on the same device, but {found}")
        if other.dtype != first.dtype:
            raise RuntimeError(f"Input type ({first.dtype}) and weight type ({other.dtype}) should be the same")
    wide = torch.float32 if first.dtype in (torch.float16, torch.bfloat16) else first.dtype
    result = function(*tree_map_only(Tensor, lambda each: each.to("cpu", wide), args))
    return tree_map_only(Tensor, lambda each: each.to(first.device, first.dtype), result)


def convolution(*args: object) -> Tensor:
    return on_cpu(torch.convolution, *args)


def convolution_backward(grad: Tensor, data: Tensor, weight: Tensor, *options: Any) -> Sequence[Tensor | None]:
    return on_cpu(torch.ops.aten.convolution_backward, grad, data, weight, [grad.size(1)], *options)


def implement(name: str, function: Callable[..., Any], *, differentiable: bool = False) -> None:
    """Autograd follows the steps of a differentiable one, and so needs no backward kernel."""

    def kernel(*args: object, **kwargs: object) -> Any:
        with journal.kernel(f"aten::{name.partition('.')[0]}"):
            if name in limits.CHECKS and native.call("change_depth", 0) == 1:
                limits.check(name, args)
            return function(*args, **kwargs)

    for key in ("PrivateUse1", "AutogradPrivateUse1") if differentiable else ("PrivateUse1",):
        library.impl(name, kernel, key)


def minor_of(release: str) -> int:
    return int(release.split(".")[1])


def device_rule(name: str) -> str:
    """The table's word for a kernel, or `any` where this card takes an operand from the CPU."""
    rule = table("kernels")["devices"].get(name, "")
    takes_any = rule == "comparison" or (rule == "host" and not name.partition(".")[0].endswith("_"))
    return "any" if hardware.IS_950 and takes_any else rule


def register() -> None:
    # PyTorch 2.7 leaves this to the backend. Without it no operator outside ATen can run.
    if not torch._C._dispatch_has_backend_fallback(torch._C._dispatch_key_parse("AutogradPrivateUse1")):
        any_namespace.fallback(torch.library.fallthrough_kernel, "AutogradPrivateUse1")
    implement("convolution_overrideable", convolution)
    implement("convolution_backward_overrideable", convolution_backward)
    implement("_thnn_fused_lstm_cell", recurrent.lstm_cell, differentiable=True)
    implement("_thnn_fused_gru_cell", recurrent.gru_cell, differentiable=True)
    implement("_pack_padded_sequence", recurrent.pack, differentiable=True)
    implement("_pad_packed_sequence", recurrent.unpack, differentiable=True)
    for name in ("lstm", "gru", "rnn_tanh", "rnn_relu"):
        implement(f"{name}.data", functools.partial(recurrent.over_packed, name), differentiable=True)
    own_namespace.impl("check_limits", limits.check, "CPU")
    minor = minor_of(torch.__version__)
    for name, (first, *last) in table("kernels")["npuKernels"].items():
        is_in_release = minor_of(first) <= minor and all(minor <= minor_of(each) for each in last)
        if is_in_release and name.partition(".")[0] not in NOT_COMPUTED:
            native.call("add_kernel", name.encode(), device_rule(name).encode(), name in limits.CHECKS)
