"""What HCCL refuses, with the messages of torch_npu's csrc/distributed/ProcessGroupHCCL.cpp and HCCLUtils.cpp."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import torch
from torch import Tensor

from . import hardware
from .formats import BASES, LABELS

REDUCED = {torch.int8, torch.int16, torch.int32, torch.int64, torch.float16, torch.float32, torch.bfloat16}
REDUCED_ON_950 = {torch.float64, torch.uint64}
# HCCL moves these too.
MOVED = {
    torch.uint8: "at::kByte/at::kBool",
    torch.bool: "at::kByte/at::kBool",
    torch.float64: "at::kDouble",
    torch.uint16: "at::ScalarType::UInt16",
    torch.uint32: "at::ScalarType::UInt32",
    torch.uint64: "at::ScalarType::UInt64",
    torch.float8_e4m3fn: "at::ScalarType::Float8_e4m3fn",
    torch.float8_e5m2: "at::ScalarType::Float8_e5m2",
}
# A number's C++ type is the first of uint32, uint64 and int32 that holds it, and each setting takes only some.
NUMBERS = {
    **dict.fromkeys(("hccl_buffer_size", "hccl_sdma_qos", "hccl_op_expansion_mode", "hccl_world_rank_id"), (0, 2**32)),
    **dict.fromkeys(("qos_traffic_class", "qos_service_level"), (0, 2**32)),
    "hccl_job_id": (2**32, 2**64),
    "hccl_exec_timeout": (-(2**31), 2**32),
}
TEXTS = ("group_name", "hccl_algo", "hccl_retry_enable", "hccl_retry_params", "hccl_buffer_name")


def require(condition: bool, message: str) -> None:
    if not condition:
        raise RuntimeError(message)


def require_config(config: Mapping[str, object]) -> None:
    """A card reads `Options.hccl_config` at a group's first collective."""
    for name, value in config.items():
        if name in TEXTS:
            require(isinstance(value, (str, bytes)), f"Value type of {name} should be string.")
        elif name in NUMBERS:
            least, limit = NUMBERS[name]
            if not (isinstance(value, int) and least <= value < limit):
                raise RuntimeError(f"Value type of {name} should be int.")
            is_too_long = name == "hccl_exec_timeout" and value >= 2**31
            require(not is_too_long, f"Value type of {name} exceeds INT32_MAX(2147483647).")


def require_on_npu(tensors: Iterable[Tensor]) -> None:
    for tensor in tensors:
        require(tensor.device.type == "npu", "Tensors must be NPU and dense")
        is_whole = tensor.storage_offset() == 0 or LABELS.get(tensor.untyped_storage()) not in BASES
        require(is_whole, "For a tensor of internal format, it's storage_offset must be 0")


def require_contiguous(*tensors: Tensor) -> None:
    formats = (torch.contiguous_format, torch.channels_last, torch.channels_last_3d)
    for tensor in tensors:
        require(any(tensor.is_contiguous(memory_format=each) for each in formats), "Tensors must be contiguous")
        require(not tensor.is_complex(), "Unsupported data type for HCCL process group")


def require_dense(tensors: Sequence[Tensor]) -> None:
    """For a list, whose tensors may be transposed."""
    for tensor in tensors:
        require(tensor.dtype == tensors[0].dtype, "Tensors must have identical type")
        order = [dim for _, dim in sorted(zip(tensor.stride(), range(tensor.dim())), reverse=True)]
        require(tensor.permute(order).is_contiguous(), "Tensors must be non-overlapping and dense")


def require_reducible(name: str, dtype: torch.dtype) -> None:
    if dtype not in REDUCED and not (hardware.IS_950 and dtype in REDUCED_ON_950):
        require(dtype in MOVED, "Unsupported data type for HCCL process group")
        raise RuntimeError(f"HCCL {name}: Unsupported data type {MOVED[dtype]}")


def require_splits(sizes: Sequence[int], tensor: Tensor, ranks: int) -> None:
    require(bool(sizes) or len(tensor) % ranks == 0, "Tensor's dim 0 does not divide equally across group size")
    require(len(sizes) in (0, ranks), "Number of tensor splits not equal to group size")
    require(not sizes or sum(sizes) == len(tensor), "Split sizes doesn't match total dim 0 size")


def described(tensor: Tensor) -> str:
    """All that HCCL is told of a tensor, so shapes with as many elements agree."""
    return f"{tensor.numel()} elements of dtype {tensor.dtype}"


def require_agreement(
    name: str, said: Sequence[str], ranks: Iterable[int] = (), what: str = "a shape or a dtype"
) -> None:
    """On a card this fails inside CANN, hangs or gives wrong values, so the message is the stand-in's own."""
    each = ", ".join(f"rank {rank} has {text}" for rank, text in zip(ranks or range(len(said)), said))
    require(len(set(said)) == 1, f"HCCL {name}: the ranks disagree on {what}: {each}")
