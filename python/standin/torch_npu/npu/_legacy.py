"""`torch.npu.FloatTensor`, `torch.npu.FloatStorage` and their kin."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

KINDS = ["Bool", "Byte", "Char", "Short", "Int", "Long", "Half", "Float", "Double", "BFloat16"]


class TensorType(type):
    dtype: torch.dtype

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, Tensor) and instance.device.type == "npu" and instance.dtype == cls.dtype

    def __call__(cls, *args: Any, device: Any = None) -> Tensor:
        place = torch.device("npu", device) if isinstance(device, int) else torch.device(device or "npu")
        if place.type != "npu":
            raise RuntimeError(f"legacy constructor expects device type: npu but device type: {place.type} was passed")
        return torch.empty(0, dtype=cls.dtype, device=place).new(*args)


def types_of(kind: str) -> dict[str, type]:
    dtype = getattr(torch, f"{kind}Tensor").dtype
    tensor = {"dtype": dtype, "layout": torch.strided, "is_npu": True, "is_cuda": False, "is_sparse": False}
    base = torch.storage._LegacyStorage
    storage = {"dtype": dtype, "_dtype": dtype, "__module__": "torch_npu.npu"}
    return {
        f"{kind}Tensor": TensorType(f"{kind}Tensor", (), {**tensor, "__module__": "torch.npu"}),
        f"{kind}Storage": torch.storage._LegacyStorageMeta(f"{kind}Storage", (base,), storage),
    }


TYPES = {name: each for kind in KINDS for name, each in types_of(kind).items()}


def patch_tensor_type() -> None:
    """PyTorch's `Tensor.type` knows the legacy types of the CPU and CUDA alone."""
    original = Tensor.type

    def convert(self: Tensor, dtype: Any = None, non_blocking: bool = False, **kwargs: Any) -> Any:
        if isinstance(dtype, str) and dtype.startswith(("torch.npu.", "torch_npu.npu.")):
            dtype = TYPES.get(dtype.rpartition(".")[2], dtype)
        if isinstance(dtype, TensorType):
            return self.to(self.device if self.device.type == "npu" else "npu").to(dtype.dtype)
        return original(self, dtype, non_blocking, **kwargs)

    setattr(Tensor, "type", convert)  # noqa: B010
