"""Registers the device with PyTorch, as torch_npu does when it is imported."""

from __future__ import annotations

import atexit
import functools
import os
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import Any

import torch

from npukit_standin import autocast, custom_operators, formats, hccl, journal, kernels, native, shutdown

QUANTIZED = [torch.quint8, torch.quint4x2, torch.quint2x4, torch.qint32, torch.qint8]


def apply_patches(patches: Sequence[tuple[str, Any]]) -> None:
    """For transfer_to_npu: puts each value at its path below `torch`. A module gives only its exported names."""
    for path, value in patches:
        *parents, name = path.split(".")
        owner: Any = functools.reduce(getattr, parents, torch)
        if isinstance(value, ModuleType) and hasattr(value, "__all__") and hasattr(owner, name):
            vars(getattr(owner, name)).update({each: getattr(value, each) for each in value.__all__})
        else:
            setattr(owner, name, value)


def watch_profiler() -> None:
    """PyTorch's profiler runs, and records nothing of the device."""
    profile: Any = torch.autograd.profiler.profile
    prepare = profile._prepare_trace

    @functools.wraps(prepare)
    def prepare_trace(self: Any) -> None:
        if self.use_device not in (None, "cpu"):
            journal.write("partial", journal.PROFILER)
        prepare(self)

    setattr(profile, "_prepare_trace", prepare_trace)  # noqa: B010


def set_up() -> None:
    if os.environ.get("TORCH_TRANSFER_TO_NPU", "0") not in ("0", "1"):
        raise ValueError("TORCH_TRANSFER_TO_NPU must be 0 or 1")
    native.call("is_initialized")
    journal.connect()
    atexit.register(shutdown.wait_for_threads)
    torch.utils.rename_privateuse1_backend("npu")

    from . import _comm, _dtypes, _formats, _members, npu

    torch._register_device_module("npu", npu)
    torch.utils.generate_methods_for_privateuse1_backend(for_storage=True, unsupported_dtype=QUANTIZED)
    vars(torch.nn.parameter)["UninitializedTensorMixin"]._allowed_methods.append(vars(torch.Tensor)["npu"])
    activities = vars(torch.profiler)["ProfilerActivity"]
    if not hasattr(activities, "NPU"):
        activities.NPU = activities.PrivateUse1
    kernels.register()
    autocast.register()
    hccl.register()
    custom_operators.register()
    watch_profiler()
    npu._legacy.patch_tensor_type()
    _comm.register()
    _members.add_gaps()

    modelled = {name: getattr(_formats, name) for name in _formats.MODELLED}
    vars(torch.ops.npu).update(modelled)
    vars(sys.modules["torch_npu"]).update(
        modelled,
        **_dtypes.DTYPES,
        Format=formats.Format,
        unsupported_dtype=QUANTIZED,
        _apply_patches=apply_patches,
        __version__=torch.__version__.partition("+")[0],
    )
