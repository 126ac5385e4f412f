"""Storage formats. A format changes how an NPU lays values out and not the values, so here it is only a label."""

from __future__ import annotations

import weakref
from enum import IntEnum

import torch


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


# Each internal format, with the base format that it is a layout of: FormatHelper.cpp.
BASES: dict[int, int] = {
    **dict.fromkeys((Format.NC1HWC0, Format.FRACTAL_Z), Format.NCHW),
    **dict.fromkeys((Format.NDHWC, Format.NDC1HWC0, Format.FRACTAL_Z_3D), Format.NCDHW),
    Format.FRACTAL_NZ: Format.ND,
}
LABELS: weakref.WeakKeyDictionary[torch.UntypedStorage, int] = weakref.WeakKeyDictionary()
