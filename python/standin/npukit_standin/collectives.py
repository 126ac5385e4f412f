"""What each collective of HCCL checks and computes, on the host's views of its tensors. The names are c10d's."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import torch
from torch import Tensor

from .gaps import refuse
from .hccl_checks import (
    described,
    require,
    require_agreement,
    require_contiguous,
    require_dense,
    require_reducible,
    require_splits,
)

# In the order of c10d's enum.
REDUCTIONS = ("SUM", "AVG", "PRODUCT", "MIN", "MAX", "BAND", "BOR", "BXOR", "PREMUL_SUM")
FOLDS = {"SUM": torch.add, "AVG": torch.add, "PRODUCT": torch.mul, "MIN": torch.minimum, "MAX": torch.maximum}
Tensors = Sequence[Tensor]


class Group(Protocol):
    def rank(self) -> int: ...
    def size(self) -> int: ...
    def exchange(self, name: str, tensors: Tensors) -> list[list[Tensor]]: ...


def from_each(group: Group, name: str, tensor: Tensor) -> list[Tensor]:
    """For a collective whose tensors must be alike on all ranks."""
    parts = [each for (each,) in group.exchange(name, [tensor])]
    require_agreement(name, [described(each) for each in parts])
    return parts


def deliver(group: Group, name: str, target: Tensor, source: Tensor, sender: int) -> None:
    require_agreement(name, [described(source), described(target)], (sender, group.rank()))
    target.copy_(source.reshape(target.shape))


def reduced(group: Group, name: str, tensor: Tensor, reduce_op: Any) -> Tensor:
    require_reducible(name, tensor.dtype)
    number, factor = torch.ops.npukit.reduction(reduce_op)
    kind = REDUCTIONS[number]
    if kind == "PREMUL_SUM":
        require(tensor.is_floating_point(), "PreMulSum Data type must be half, float, bfloat16 or double")
        kind, tensor = "SUM", tensor * factor
    require(kind in FOLDS, f"Cannot use ReduceOp.{kind} with HCCL")
    if tensor.dtype == torch.uint64:
        refuse(f"hccl's {name} of uint64")
    total = functools.reduce(FOLDS[kind], (each.reshape(tensor.shape) for each in from_each(group, name, tensor)))
    rounding = None if tensor.is_floating_point() else "trunc"
    return total.div(group.size(), rounding_mode=rounding) if kind == "AVG" else total


def widened(tensor: Tensor) -> Tensor:
    return tensor.int() if tensor.dtype in (torch.bool, torch.uint8) else tensor


def allreduce(group: Group, tensors: Tensors, reduce_op: Any) -> None:
    require_contiguous(*tensors)
    tensors[0].copy_(reduced(group, "allreduce", widened(tensors[0]), reduce_op))


def allreduce_coalesced(group: Group, tensors: Tensors, reduce_op: Any) -> None:
    require_dense(tensors)
    for tensor in tensors:
        tensor.copy_(reduced(group, "allreduce_coalesced", widened(tensor), reduce_op))


def reduce(group: Group, tensors: Tensors, reduce_op: Any, root_rank: int) -> None:
    require_contiguous(*tensors)
    total = reduced(group, "reduce", widened(tensors[0]), reduce_op)
    if group.rank() == root_rank:
        tensors[0].copy_(total)


def broadcast(group: Group, tensors: Tensors, root_rank: int) -> None:
    require_contiguous(*tensors)
    require(0 <= root_rank < group.size(), f"invalid root rank: {root_rank}")
    deliver(group, "broadcast", tensors[0], from_each(group, "broadcast", tensors[0])[root_rank], root_rank)


def allgather(group: Group, outputs: Sequence[Tensors], inputs: Tensors) -> None:
    """The ranks' tensors may differ in size, as long as the outputs do too."""
    require_dense(outputs[-1])
    require_contiguous(*inputs)
    require_list(group, outputs[-1])
    for sender, (part,) in enumerate(group.exchange("allgather", inputs)):
        deliver(group, "allgather", outputs[-1][sender], part, sender)


def require_list(group: Group, tensors: Tensors) -> None:
    require(
        len(tensors) == group.size(),
        "Tensor list input to scatter/gather must match number of collective participants",
    )


def allgather_base(group: Group, output: Tensor, tensor: Tensor) -> None:
    require(tensor.dtype == output.dtype, "output tensor must have the same type as input tensor")
    require(
        tensor.numel() * group.size() == output.numel(),
        "output tensor size must be equal to world_size times input tensor size",
    )
    require_contiguous(tensor, output)
    allgather_coalesced(group, [output], [tensor])


def allgather_coalesced(group: Group, outputs: Tensors, inputs: Tensors) -> None:
    for output, tensor in zip(outputs, inputs):
        whole = torch.cat([each.flatten() for each in from_each(group, "allgather", tensor)])
        deliver(group, "allgather", output, whole, group.rank())


def keep_share(group: Group, name: str, output: Tensor, parts: Tensors, reduce_op: Any) -> None:
    if parts[group.rank()].numel() != output.numel():
        refuse(f"hccl's {name} into a tensor of another size")
    total = reduced(group, name, torch.cat([each.flatten() for each in parts]), reduce_op)
    deliver(group, name, output, total.split([each.numel() for each in parts])[group.rank()], group.rank())


def reduce_scatter(group: Group, outputs: Tensors, inputs: Sequence[Tensors], reduce_op: Any) -> None:
    require_contiguous(*outputs)
    require_dense(inputs[-1])
    if len(inputs[-1]) != group.size():
        refuse("hccl's reduce_scatter of a list of another length")
    keep_share(group, "reduce_scatter", outputs[0], inputs[-1], reduce_op)


def reduce_scatter_base(group: Group, output: Tensor, tensor: Tensor, reduce_op: Any) -> None:
    require_contiguous(tensor)
    require(tensor.dtype == output.dtype, "input tensor must be the same type as the output tensor.")
    require(
        tensor.numel() == output.numel() * group.size(),
        "input tensor must be the same size as output size times world size",
    )
    keep_share(group, "_reduce_scatter_base", output, tensor.flatten().tensor_split(group.size()), reduce_op)


def reduce_scatter_coalesced(group: Group, outputs: Tensors, inputs: Tensors, reduce_op: Any) -> None:
    require_dense(outputs)
    require_dense(inputs)
    for output, tensor in zip(outputs, inputs):
        parts = tensor.flatten().tensor_split(group.size())
        keep_share(group, "reduce_scatter_tensor_coalesced", output, parts, reduce_op)


def require_root_list(group: Group, name: str, side: str, lists: Sequence[Tensors]) -> None:
    size = len(lists[0]) if lists else 0
    if size != group.size():
        wanted = f"{side.title()} list size should be {group.size()}, same as size of the process group."
        raise ValueError(f"ProcessGroupHCCL::{name}: Incorrect {side} list size {size}. {wanted}")


def gather(group: Group, outputs: Sequence[Tensors], inputs: Tensors, root_rank: int) -> None:
    require_contiguous(*inputs)
    if group.rank() == root_rank:
        require_root_list(group, "gather", "output", outputs)
    for sender, (part,) in enumerate(group.exchange("gather", inputs)):
        if group.rank() == root_rank:
            deliver(group, "gather", outputs[0][sender], part, sender)


def scatter(group: Group, outputs: Tensors, inputs: Sequence[Tensors], root_rank: int) -> None:
    require_contiguous(*outputs)
    if group.rank() == root_rank:
        require_root_list(group, "scatter", "input", inputs)
    parts = group.exchange("scatter", inputs[0] if group.rank() == root_rank else [])[root_rank]
    deliver(group, "scatter", outputs[0], parts[group.rank()], root_rank)


def alltoall(group: Group, outputs: Tensors, inputs: Tensors) -> None:
    require(len(outputs) == group.size(), "the size of output_tensors and worldsize must equal")
    require(len(outputs) == len(inputs), "the size of input_tensors and output_tensors must equal")
    require_contiguous(*outputs, *inputs)
    for sender, parts in enumerate(group.exchange("alltoall", inputs)):
        deliver(group, "alltoall", outputs[sender], parts[group.rank()], sender)


def alltoall_base(
    group: Group, output: Tensor, tensor: Tensor, output_split_sizes: Sequence[int], input_split_sizes: Sequence[int]
) -> None:
    def parts_of(whole: Tensor, sizes: Sequence[int]) -> Tensors:
        require_splits(sizes, whole, group.size())
        return whole.split(list(sizes)) if sizes else whole.tensor_split(group.size())

    require_contiguous(output, tensor)
    alltoall(group, parts_of(output, output_split_sizes), parts_of(tensor, input_split_sizes))


BY_NAME: dict[str, Callable[..., object]] = {
    "allreduce_": allreduce,
    "allreduce_coalesced_": allreduce_coalesced,
    "reduce_": reduce,
    "broadcast_": broadcast,
    "allgather_": allgather,
    "_allgather_base_": allgather_base,
    "allgather_into_tensor_coalesced_": allgather_coalesced,
    "reduce_scatter_": reduce_scatter,
    "_reduce_scatter_base_": reduce_scatter_base,
    "reduce_scatter_tensor_coalesced_": reduce_scatter_coalesced,
    "gather_": gather,
    "scatter_": scatter,
    "alltoall_": alltoall,
    "alltoall_base_": alltoall_base,
    "barrier": lambda group, _: group.exchange("barrier", []),
}
