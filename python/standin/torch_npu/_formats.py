"""Storage formats. A format changes how an NPU lays values out and not the values, so here it is only a label."""

from __future__ import annotations

import weakref
from enum import IntEnum
from typing import Any

import torch
from torch import Tensor

from npukit_standin import journal
from npukit_standin.gaps import refuse

MODELLED = ["npu_format_cast", "npu_format_cast_", "get_npu_format", "empty_with_format", "npu_dtype_cast"]


class Format(IntEnum):
    UNDEFINED = -1
    NCHW = 0
    NHWC = 1
    ND = 2
    NC1HWC0 = 3
    FRACTAL_Z = 4
    NC1HWC0_C04 = 12
    HWCN = 16
    NDHWC = 27
    FRACTAL_NZ = 29
    NCDHW = 30
    NDC1HWC0 = 32
    FRACTAL_Z_3D = 33
    NC = 35
    NCL = 47

    def __str__(self) -> str:
        return self.name


_labels: weakref.WeakKeyDictionary[torch.UntypedStorage, int] = weakref.WeakKeyDictionary()


def require_npu(tensor: Tensor, name: str) -> None:
    if tensor.device.type != "npu":
        raise NotImplementedError(f"Could not run 'npu::{name}' with arguments from the 'CPU' backend.")


def npu_format_cast_(tensor: Tensor, acl_format: int | Tensor, **options: object) -> Tensor:
    require_npu(tensor, "npu_format_cast_")
    if any(each is not None for each in options.values()):
        refuse(f"torch_npu.npu_format_cast with {', '.join(options)}")
    with journal.kernel("npu::npu_format_cast"):
        if isinstance(acl_format, Tensor):
            return tensor.copy_(acl_format)
        _labels[tensor.untyped_storage()] = acl_format
        return tensor


def npu_format_cast(tensor: Tensor, acl_format: int | Tensor, **options: object) -> Tensor:
    require_npu(tensor, "npu_format_cast")
    with journal.kernel("npu::npu_format_cast"):
        label = get_npu_format(acl_format) if isinstance(acl_format, Tensor) else acl_format
        return npu_format_cast_(tensor.clone(), label, **options)


def get_npu_format(tensor: Tensor) -> Format:
    require_npu(tensor, "get_npu_format")
    label = _labels.get(tensor.untyped_storage())
    if label not in list(Format):
        refuse("the format that an NPU kernel chooses")
    return Format(label)


def empty_with_format(size: Any, *, acl_format: int = Format.ND, **options: Any) -> Tensor:
    return npu_format_cast_(torch.empty(size, **options), acl_format)


def npu_dtype_cast(tensor: Tensor, dtype: torch.dtype) -> Tensor:
    require_npu(tensor, "npu_dtype_cast")
    with journal.kernel("npu::npu_dtype_cast"):
        return tensor.to(dtype)
