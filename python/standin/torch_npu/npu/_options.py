"""Switches. Those that choose among an NPU's kernels are kept, and change nothing here."""

from __future__ import annotations

from enum import IntEnum
from types import SimpleNamespace

import torch

from torch_npu import _C

__all__ = [
    "CubeMathType",
    "are_compatible_impl_enabled",
    "config",
    "conv",
    "get_amp_supported_dtype",
    "get_autocast_dtype",
    "is_autocast_enabled",
    "is_bf16_supported",
    "is_jit_compile_false",
    "matmul",
    "set_autocast_dtype",
    "set_autocast_enabled",
    "set_compile_mode",
    "set_option",
    "use_compatible_impl",
]

# The values that torch_npu/npu/npu_config.py lets each option have.
CHOICES = {
    "ACL_PRECISION_MODE": ["allow_fp32_to_fp16", "must_keep_origin_dtype"],
    "ACL_OP_SELECT_IMPL_MODE": ["high_performance", "high_precision"],
    "ACL_AICORE_NUM": [str(each) for each in range(1, 33)],
    "ACL_OP_DEBUG_LEVEL": [str(each) for each in range(5)],
    "ACL_OP_COMPILER_CACHE_MODE": ["disable", "enable", "force"],
}


class CubeMathType(IntEnum):
    KEEP_DTYPE = 0
    ALLOW_FP32_DOWN_PRECISION = 1
    USE_FP16 = 2
    USE_HF32 = 3
    FORCE_GRP_ACC_FOR_FP32 = USE_FP32_ADD = 4


def switch(option: str, is_on: object) -> None:
    _C._npu_setOption({option: "enable" if is_on else "disable"})


class _npuConfig:
    """Its one option can be set and not read, and it drops any other."""

    def __setattr__(self, name: str, value: object) -> None:
        if name == "allow_internal_format":
            switch("ALLOW_INTERNAL_FORMAT", value)


class Precision:
    """A name that it does not know reads as None, and is dropped when it is set."""

    def __init__(self, option: str, default: bytes) -> None:
        vars(self).update(_option=option, _default=default, _is_matmul=option == "ALLOW_MATMUL_HF32")

    def __setattr__(self, name: str, value: object) -> None:
        if name == "allow_hf32":
            if not isinstance(value, bool):
                raise TypeError(f"allow_hf32 must be a bool, but got {type(value).__name__}")
            switch(vars(self)["_option"], value)
        elif name == "cube_math_type" and self._is_matmul:
            if not isinstance(value, CubeMathType):
                wanted = "value should be one of Enum CubeMathType when setting cube_math_type"
                raise TypeError(f"{wanted}, but got {type(value)}")
            _C._npu_setOption({"CUBE_MATH_TYPE": str(value.value)})

    def __getattr__(self, name: str) -> object:
        if name == "allow_hf32":
            return (_C._npu_getOption(vars(self)["_option"]) or self._default) == b"enable"
        chosen = _C._npu_getOption("CUBE_MATH_TYPE") if name == "cube_math_type" and self._is_matmul else None
        return CubeMathType(int(chosen)) if chosen else None


config = _npuConfig()
matmul = Precision("ALLOW_MATMUL_HF32", b"disable")
conv = Precision("ALLOW_CONV_HF32", b"enable")
_chosen = SimpleNamespace(compatible=False)


def set_option(option: dict[str, object]) -> None:
    if not isinstance(option, dict):
        raise TypeError("npu option must be a dict.")
    for name, value in option.items():
        if name in CHOICES and str(value) not in CHOICES[name]:
            raise ValueError(f"value of {name} should be in {CHOICES[name]} but got {value}")
    _C._npu_setOption({name: str(value) for name, value in option.items()})


def set_compile_mode(jit_compile: bool = False) -> None:
    switch("jitCompile", jit_compile)


def is_jit_compile_false() -> bool:
    return _C._npu_getOption("jitCompile") != b"enable"


def use_compatible_impl(is_enable: bool) -> None:
    _chosen.compatible = is_enable


def are_compatible_impl_enabled() -> bool:
    return _chosen.compatible


def is_bf16_supported(including_emulation: bool = False) -> bool:
    return True


def get_amp_supported_dtype() -> list[torch.dtype]:
    return [torch.float16, torch.bfloat16, torch.float32]


def is_autocast_enabled() -> bool:
    return torch.is_autocast_enabled("npu")


def set_autocast_enabled(enable: bool) -> None:
    torch.set_autocast_enabled("npu", enable)


def get_autocast_dtype() -> torch.dtype:
    return torch.get_autocast_dtype("npu")


def set_autocast_dtype(dtype: torch.dtype) -> None:
    torch.set_autocast_dtype("npu", dtype)
