"""What op-plugin's kernels refuse or hand to the CPU, where the CPU's own kernel would take it.

Each check names its file in op_plugin/ops/opapi, and takes the first arguments of its operator.
"""

from __future__ import annotations

import functools
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from . import hardware, journal

Check = Callable[..., None]
CHECKS: dict[str, Check] = {}
# As C++ prints them.
TYPE_NAMES = {
    torch.float64: "double",
    torch.float16: "c10::Half",
    torch.bfloat16: "c10::BFloat16",
    torch.float32: "float",
}
# Upsampling that shrinks by more than this runs on the CPU, as does the gradient of one that grows much:
# UpsampleConstants.h.
MAX_SCALE = 50
MIN_SCALES = {"bilinear": 0.02, "bicubic": 0.03}


class FallsBack(Exception):
    """The kernel computes on the CPU, with this warning or none. TORCH_NPU_FALLBACK_CPU_DISABLE does not stop it."""


def limits(*overloads: str) -> Callable[[Check], Check]:
    def register(function: Check) -> Check:
        CHECKS.update(dict.fromkeys(overloads, function))
        return function

    return register


@functools.cache
def warn_once(message: str) -> None:
    warnings.warn(message, stacklevel=1)


def check(name: str, arguments: Sequence[Any]) -> None:
    try:
        CHECKS[name.removeprefix("aten::")](*arguments)
    except FallsBack as fallback:
        journal.write("cpu", name.partition(".")[0])
        if fallback.args:
            warn_once(*fallback.args)


def type_name(tensor: Tensor) -> str:
    return TYPE_NAMES.get(tensor.dtype, str(tensor.dtype))


@limits("_linalg_svd")
def svd(matrix: Tensor, *_: object) -> None:
    """LinalgSvdKernelNpuOpApi.cpp"""
    if matrix.dtype != torch.float32:
        raise RuntimeError(f"svd_npu only supported Float, but get{type_name(matrix)}")


@limits("upsample_bilinear2d", "upsample_bilinear2d.out")
def bilinear(image: Tensor, *_: object) -> None:
    """UpsampleBilinear2dKernelNpuOpApi.cpp"""
    if image.dtype == torch.float64:
        raise RuntimeError("upsample_binlinear_2d not support torch.fp64 dtypes")


@limits("sort.stable", "sort.values_stable")
def stable_sort(values: Tensor, *_: object) -> None:
    """SortKernelNpuOpApi.cpp, whose other overloads take float64."""
    if values.dtype == torch.float64:
        raise RuntimeError("Input data type should not be float64 ")


@limits("round.decimals", "round.decimals_out", "round_.decimals")
def round_decimals(values: Tensor, *_: object) -> None:
    """RoundDecimalsKernelNpuOpApi.cpp"""
    if not values.is_floating_point() and values.dtype not in (torch.int32, torch.int64):
        kind = values.type().rpartition(".")[2].removesuffix("Tensor")
        raise RuntimeError(f"\"round_npu\" not implemented for '{kind}'")


@limits("_thnn_fused_lstm_cell")
def lstm_cell(gates: Tensor, hidden: Tensor, cell: Tensor, *_: object) -> None:
    """LstmCellKernelNpuOpApi.cpp"""
    if gates.dtype not in (torch.float32, torch.float16):
        raise RuntimeError("lstm_cell input_gates must be float or half")
    for name, other in ("hidden_gates", hidden), ("c", cell):
        if other.dtype != gates.dtype:
            raise RuntimeError(f"lstm_cell input_gates and {name} must have same dtype")


@limits("scaled_dot_product_attention")
def attention(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, *_: object) -> None:
    """ScaledDotProductAttentionKernelNpuOpApi.cpp. The CPU takes a float32 mask with any query."""
    if mask is not None and mask.dtype not in (torch.bool, query.dtype):
        found = f"attn_mask.dtype: {type_name(mask)} and  query.dtype: {type_name(query)}"
        raise RuntimeError(f"Expected attn_mask dtype to be bool or to match query dtype, but got {found} instead.")


@limits("_scaled_mm", "_scaled_mm_v2")
def scaled_mm(*_: object) -> None:
    """ScaledMmKernelNpuOpApi.cpp and its V2"""
    if not hardware.IS_950:
        raise RuntimeError("_scaled_mm is supported only on the Ascend950 platform and after.")


@limits("_scaled_grouped_mm", "_scaled_grouped_mm_v2")
def scaled_grouped_mm(*_: object) -> None:
    """ScaledGroupMmKernelNpuOpApi.cpp and its V2"""
    if not hardware.IS_950:
        raise RuntimeError("This interface is supported only on the Ascend950 platform and after.")


def foreach(allowed: str, tensors: Sequence[Tensor], *_: object) -> None:
    """The Foreach kernels. Integers, and tensors that are not alike or not dense, go one by one past this check."""
    dtypes = {each.dtype for each in tensors}
    is_fused = len(dtypes) == 1 and all(each.is_contiguous() for each in tensors)
    if is_fused and (tensors[0].is_complex() or torch.float64 in dtypes):
        raise RuntimeError(f"input must be {allowed}")


FOREACH = {
    "half, float or bfloat16": ("exp", "expm1", "log", "log10", "log1p", "log2", "reciprocal"),
    "half or float or int32 or bfloat16": ("neg",),
    "half, float, int or short or bfloat16": ("zero",),
    "half, float, int32 or bfloat16": ("pow.Scalar", "sub.Scalar"),
}
for allowed, names in FOREACH.items():
    for function, dot, overload in (name.partition(".") for name in names):
        limits(*(f"_foreach_{function}{end}{dot}{overload}" for end in ("", "_")))(functools.partial(foreach, allowed))


@limits("scatter_reduce.two", "scatter_reduce_.two")
def scatter_reduce(target: Tensor, dim: int, index: Tensor, source: Tensor, reduce: str, include_self: bool) -> None:
    """ScatterReduceKernelNpuOpApi.cpp"""
    if hardware.IS_950 or not (include_self and reduce in ("sum", "add") and target.dtype == torch.float32):
        raise FallsBack


@limits("_masked_softmax")
def masked_softmax(scores: Tensor, mask: Tensor, dim: int | None, mask_type: int | None) -> None:
    """MaskedSoftMaxKernelNpuOpApi.cpp"""
    if scores.dim() != 4 or dim not in (None, -1, 3) or mask_type != 2:
        raise FallsBack("CAUTION: The operator aten::_masked_softmax will fallback to run on the CPU.")


@limits("adaptive_max_pool3d", "adaptive_max_pool3d.out")
def adaptive_max_pool3d(volume: Tensor, *_: object) -> None:
    """AdaptiveMaxPool3dKernelNpuOpApi.cpp"""
    if volume.dtype == torch.float64:
        raise FallsBack("adaptive_max_pool3d is not supported by NPU currently. Now this kernel is running on CPU.")


@limits("adaptive_max_pool3d_backward", "adaptive_max_pool3d_backward.grad_input")
def adaptive_max_pool3d_backward(gradient: Tensor, *_: object) -> None:
    """AdaptiveMaxPool3dBackwardKernelNpuOpApi.cpp"""
    if gradient.dtype == torch.float64:
        raise FallsBack(
            "adaptive_max_pool3d_backward is not supported by NPU currently. Now this kernel is running on CPU."
        )


@limits(
    *(f"{name}{form}" for name in ("std", "var") for form in (".correction", ".correction_out", "_mean.correction"))
)
def deviation(values: Tensor, dim: object, correction: float | None, *_: object) -> None:
    """StdKernelNpuOpApi.cpp, StdMeanKernelNpuOpApi.cpp and VarKernelNpuOpApi.cpp"""
    if correction is not None and not float(correction).is_integer():
        raise FallsBack


@limits("_embedding_bag_per_sample_weights_backward")
def per_sample_weights_backward(*_: object) -> None:
    """EmbeddingBagPerSampleWeightsBackwardKernelNpuOpApi.cpp"""
    raise FallsBack


@limits(*(f"_upsample_{mode}2d_aa{overload}" for mode in ("bilinear", "bicubic") for overload in ("", ".out")))
def antialias(image: Tensor, size: Sequence[int], *_: object) -> None:
    """UpsampleBilinear2dAAKernelNpuOpApi.cpp and its bicubic twin"""
    if any(before > MAX_SCALE * after for before, after in zip(image.shape[2:], size)):
        raise FallsBack


def antialias_backward(least: float, gradient: Tensor, size: Sequence[int], before: Sequence[int], *_: object) -> None:
    """UpsampleBilinear2dAABackwardKernelNpuOpApi.cpp and its bicubic twin"""
    if any(old < least * new for old, new in zip(before[2:], size)):
        raise FallsBack


for mode, least in MIN_SCALES.items():
    backward = f"_upsample_{mode}2d_aa_backward"
    limits(backward, f"{backward}.grad_input")(functools.partial(antialias_backward, least))


@limits("gru.input")
def gru(data: Tensor, *_: object) -> None:
    """No source refuses this. It is reported to fail inside a CANN that has no aclnnGRU."""
    if data.dtype == torch.float32:
        journal.write("doubt", "dtype aten::gru (float32)")
