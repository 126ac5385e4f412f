"""The memory that tensors hold. A card's kernels take more while they run, so a failure from these is excused."""

from __future__ import annotations

from npukit_standin import hardware, journal, native

from ._devices import Device, checked_index

__all__ = ["max_memory_allocated", "memory_allocated", "reset_peak_memory_stats"]

# As `round_size` in torch_npu's NPUCachingAllocator.cpp.
BLOCK = 512
native.call("set_rounding", BLOCK, 0 if hardware.IS_950 else 32)


def memory_allocated(device: Device = None) -> int:
    journal.write("partial", "torch.npu.memory_allocated")
    return BLOCK * native.call("blocks_held", checked_index(device))


def max_memory_allocated(device: Device = None) -> int:
    journal.write("partial", "torch.npu.max_memory_allocated")
    return BLOCK * native.call("most_blocks_held", checked_index(device))


def reset_peak_memory_stats(device: Device = None) -> None:
    native.call("reset_most_blocks_held", checked_index(device))
