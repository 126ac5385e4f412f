"""Switches. Those that choose among an NPU's kernels are kept, and change nothing here."""

from __future__ import annotations

from types import SimpleNamespace

import torch

__all__ = [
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

config = SimpleNamespace(allow_internal_format=False)
matmul = SimpleNamespace(allow_hf32=False)
conv = SimpleNamespace(allow_hf32=True)
_chosen = SimpleNamespace(jit_compile=False, compatible=False)


def set_option(option: dict[str, object]) -> None:
    if not isinstance(option, dict):
        raise TypeError("npu option must be a dict.")


def set_compile_mode(jit_compile: bool = False) -> None:
    _chosen.jit_compile = jit_compile


def is_jit_compile_false() -> bool:
    return not _chosen.jit_compile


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
