"""The operators that set and read a storage format."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from npukit_standin import hardware, journal
from npukit_standin.formats import BASES, LABELS, Format
from npukit_standin.gaps import refuse
from npukit_standin.limits import warn_once

from . import _C

MODELLED = ["npu_format_cast", "npu_format_cast_", "get_npu_format", "empty_with_format", "npu_dtype_cast"]


def require_npu(tensor: Tensor, name: str) -> None:
    if tensor.device.type != "npu":
        raise NotImplementedError(f"Could not run 'npu::{name}' with arguments from the 'CPU' backend.")


def allowed(acl_format: int) -> int:
    """As `unsafe_empty_with_format` in TensorFactories.cpp, which Ascend 950 does not go through."""
    if hardware.IS_950 or acl_format not in BASES or _C._npu_getOption("ALLOW_INTERNAL_FORMAT") == b"enable":
        return acl_format
    warn_once(
        "Cannot create tensor with internal format while allow_internal_format=False, "
        "tensor will be created with base format."
    )
    return BASES[acl_format]


def npu_format_cast_(tensor: Tensor, acl_format: int | Tensor, **options: object) -> Tensor:
    require_npu(tensor, "npu_format_cast_")
    if any(each is not None for each in options.values()):
        refuse(f"torch_npu.npu_format_cast with {', '.join(options)}")
    with journal.kernel("npu::npu_format_cast"):
        if isinstance(acl_format, Tensor):
            return tensor.copy_(acl_format)
        LABELS[tensor.untyped_storage()] = allowed(acl_format)
        return tensor


def npu_format_cast(tensor: Tensor, acl_format: int | Tensor, **options: object) -> Tensor:
    require_npu(tensor, "npu_format_cast")
    with journal.kernel("npu::npu_format_cast"):
        label = get_npu_format(acl_format) if isinstance(acl_format, Tensor) else acl_format
        return npu_format_cast_(tensor.clone(), label, **options)


def get_npu_format(tensor: Tensor) -> Format:
    require_npu(tensor, "get_npu_format")
    label = LABELS.get(tensor.untyped_storage())
    if label not in list(Format):
        refuse("the format that an NPU kernel chooses")
    return Format(label)


def empty_with_format(size: Any, *, acl_format: int = Format.ND, **options: Any) -> Tensor:
    tensor = torch.empty(size, **options)
    require_npu(tensor, "empty_with_format")
    LABELS[tensor.untyped_storage()] = acl_format
    return tensor


def npu_dtype_cast(tensor: Tensor, dtype: torch.dtype) -> Tensor:
    require_npu(tensor, "npu_dtype_cast")
    with journal.kernel("npu::npu_dtype_cast"):
        return tensor.to(dtype)
