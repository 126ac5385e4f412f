"""Which devices there are, and which is current."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from typing import Any, Union

import torch

from npukit_standin import hardware, journal, native
from npukit_standin.gaps import refuse

__all__ = [
    "current_device",
    "device",
    "device_count",
    "device_of",
    "empty_cache",
    "get_device_capability",
    "get_device_name",
    "get_device_properties",
    "init",
    "is_available",
    "is_initialized",
    "set_device",
    "synchronize",
]

Device = Union[torch.device, str, int, None]
MAX_DEVICES = 2
NAME = f"{hardware.MODEL}-stand-in"
CARDS_OWN = ("total_memory", "cube_core_num", "vector_core_num", "L2_cache_size", "multi_processor_count", "uuid")
_count = MAX_DEVICES


def device_count() -> int:
    global _count
    listed = os.environ.get("ASCEND_RT_VISIBLE_DEVICES")
    if not is_initialized():
        numbers = [int(each) for each in re.findall(r"\d+", re.split(r"[^\d,]|,,|^,", listed or "")[0])]
        # The runtime finds no device unless they are in strictly ascending order.
        visible = len(numbers) if numbers == sorted(set(numbers)) else 0
        _count = MAX_DEVICES if listed is None else min(visible, MAX_DEVICES)
        native.call("set_device_count", _count)
    return _count


def is_available() -> bool:
    return device_count() > 0


def is_initialized() -> bool:
    return bool(native.call("is_initialized"))


def _is_in_bad_fork() -> bool:
    return bool(native.call("is_in_bad_fork"))


def _lazy_init() -> None:
    if _is_in_bad_fork():
        raise RuntimeError("Cannot re-initialize NPU in forked subprocess. Use the 'spawn' start method.")
    if not is_available():
        raise RuntimeError("No NPU was found. Check ASCEND_RT_VISIBLE_DEVICES.")
    native.call("initialize")
    journal.write("use", "device")


def init() -> None:
    _lazy_init()


def _lazy_call(function: Callable[[], object], **options: object) -> None:
    function()


def _get_device_index(device: Device, optional: bool = False, allow_cpu: bool = False) -> int:
    if isinstance(device, int):
        return device
    place = None if device is None else torch.device(device)
    if place is not None and place.type != "npu":
        if allow_cpu and place.type == "cpu":
            return -1
        raise ValueError(f"Expected a npu device, but got: {place}")
    if place is not None and place.index is not None:
        return place.index
    if not optional:
        raise ValueError(f"Expected a torch.device with a specified index or an integer, but got: {place}")
    return native.call("current_device")


def checked_index(device: Device) -> int:
    index = _get_device_index(device, optional=True)
    # A real host may have that many.
    if device_count() == MAX_DEVICES <= index < 16:
        refuse(f"npu:{index}")
    if index >= device_count():
        raise RuntimeError(f"Invalid device ID: npu:{index}")
    return index


def current_device() -> int:
    _lazy_init()
    return native.call("current_device")


def set_device(device: Device) -> None:
    index = checked_index(device)
    if index >= 0:
        _lazy_init()
        native.call("set_device", index)


class device:
    def __init__(self, device: Device) -> None:
        self.idx, self.prev_idx = _get_device_index(device, optional=True), -1

    def __enter__(self) -> None:
        if self.idx >= 0:
            self.prev_idx = current_device()
            set_device(self.idx)

    def __exit__(self, *exception: object) -> None:
        set_device(self.prev_idx)


class device_of(device):
    def __init__(self, obj: Any) -> None:
        super().__init__(obj.get_device() if obj.is_npu else -1)


def synchronize(device: Device = None) -> None:
    checked_index(device)
    _lazy_init()


def empty_cache() -> None:
    pass


def get_device_name(device_name: Device = None) -> str:
    checked_index(device_name)
    return NAME


def get_device_capability(device: Device = None) -> tuple[int, ...] | None:
    written = os.environ.get("TORCH_NPU_DEVICE_CAPABILITY", "")
    return tuple(map(int, written.split("."))) if re.fullmatch(r"\d+\.\d+", written) else None


class Properties:
    """As `_NPUDeviceProperties` in torch_npu's csrc/npu/Module.cpp, which leaves CUDA's fields empty."""

    name = NAME
    major = minor = is_multi_gpu_board = is_integrated = warp_size = gcnArchName = None
    max_threads_per_multi_processor = regs_per_multiprocessor = None

    def __getattr__(self, name: str) -> Any:
        if name in CARDS_OWN:
            refuse(f"torch.npu.get_device_properties().{name}")
        raise AttributeError(f"'torch_npu._C._NPUDeviceProperties' object has no attribute {name!r}")


def get_device_properties(device_name: Device = None) -> Properties:
    checked_index(device_name)
    return Properties()
