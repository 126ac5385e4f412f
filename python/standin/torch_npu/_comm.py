"""What DataParallel calls in `torch._C`. A build for the CPU has none of it, and torch_npu adds it."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from . import npu


def place(index: int | None) -> torch.device:
    return torch.device("cpu") if index == -1 else torch.device("npu" if index is None else f"npu:{index}")


def _broadcast(tensor: Tensor, devices: Sequence[int]) -> list[Tensor]:
    return [tensor.to(place(each)) for each in devices]


def _broadcast_out(tensor: Tensor, out: Sequence[Tensor]) -> list[Tensor]:
    return [each.copy_(tensor) for each in out]


def _broadcast_coalesced(tensors: Sequence[Tensor], devices: Sequence[int], buffer_size: int) -> list[list[Tensor]]:
    if any(each.device != place(devices[0]) for each in tensors):
        raise RuntimeError(f"All tensors must be on devices[0]: {devices[0]}")
    return [[each.to(place(device)) for each in tensors] for device in devices]


def _scatter(
    tensor: Tensor, devices: Sequence[int], sizes: list[int] | None, dim: int, streams: object
) -> list[Tensor]:
    chunks = tensor.split(sizes, dim) if sizes else tensor.chunk(len(devices), dim)
    return [chunk.to(place(device), memory_format=torch.preserve_format) for chunk, device in zip(chunks, devices)]


def _scatter_out(tensor: Tensor, out: Sequence[Tensor], dim: int, streams: object) -> list[Tensor]:
    return [each.copy_(chunk) for each, chunk in zip(out, tensor.split([each.size(dim) for each in out], dim))]


def _gather(tensors: Sequence[Tensor], dim: int, destination: int | None) -> Tensor:
    return torch.cat([each.to(place(destination)) for each in tensors], dim)


def _gather_out(tensors: Sequence[Tensor], out: Tensor, dim: int) -> Tensor:
    return out.copy_(torch.cat([each.to(out.device) for each in tensors], dim))


def parallel_apply(modules: Sequence[Any], inputs: Sequence[Any], keywords: Any, devices: Sequence[int]) -> list[Any]:
    outputs = []
    for index, (module, device) in enumerate(zip(modules, devices)):
        with npu.device(device):
            outputs.append(module(*inputs[index], **(keywords[index] if keywords else {})))
    return outputs


def register() -> None:
    # In older releases PyTorch's own knows only CUDA.
    data_parallel = vars(sys.modules["torch.nn.parallel.data_parallel"])
    if "accelerator" not in data_parallel["parallel_apply"].__code__.co_names:
        data_parallel["parallel_apply"] = parallel_apply
    functions = (_broadcast, _broadcast_out, _broadcast_coalesced, _scatter, _scatter_out, _gather, _gather_out)
    vars(torch._C).update({each.__name__: each for each in functions})
