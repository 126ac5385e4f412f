"""`torch.npu.amp`, over PyTorch's own classes for any device."""

from __future__ import annotations

import functools
from typing import Any

import torch

from npukit_standin.gaps import refuse

custom_fwd = functools.partial(torch.amp.custom_fwd, device_type="npu")
custom_bwd = functools.partial(torch.amp.custom_bwd, device_type="npu")


class autocast(torch.amp.autocast):
    def __init__(self, enabled: bool = True, dtype: torch.dtype = torch.float16, cache_enabled: bool = True) -> None:
        super().__init__("npu", enabled=enabled, dtype=dtype, cache_enabled=cache_enabled)


class GradScaler(torch.amp.GradScaler):
    def __init__(
        self,
        init_scale: float = 2.0**16,
        growth_factor: float = 2.0,
        backoff_factor: float = 0.5,
        growth_interval: int = 2000,
        dynamic: bool = True,
        enabled: bool = True,
    ) -> None:
        if not dynamic:
            refuse("torch.npu.amp.GradScaler(dynamic=False)")
        super().__init__("npu", init_scale, growth_factor, backoff_factor, growth_interval, enabled)


def amp_definitely_not_available() -> Any:
    return False
