"""The cells of RNNs, and packed sequences.

An NPU packs a batch with its padding: lengths 6, 5 and 3 give 18 rows, where the CPU gives 14. That is from op-plugin's
PackPaddedSequenceKernelNpuOpApi.cpp and PadPackedSequenceKernelNpuOpApi.cpp.
"""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from .gaps import refuse


def with_bias(gates: Tensor, bias: Tensor | None) -> Tensor:
    return gates if bias is None else gates + bias


def lstm_cell(
    inputs: Tensor, hidden: Tensor, cell: Tensor, input_bias: Tensor | None = None, hidden_bias: Tensor | None = None
) -> tuple[Tensor, Tensor, Tensor]:
    """The last result holds the gates after their activations."""
    wide = inputs.to(torch.promote_types(inputs.dtype, torch.float32))
    sums = (with_bias(wide, input_bias) + with_bias(hidden, hidden_bias)).chunk(4, 1)
    let_in, keep, candidate, let_out = gates = sums[0].sigmoid(), sums[1].sigmoid(), sums[2].tanh(), sums[3].sigmoid()
    cell, dtype = keep * cell + let_in * candidate, inputs.dtype
    return (let_out * cell.tanh()).to(dtype), cell.to(dtype), torch.cat(gates, 1).detach().to(dtype)


def gru_cell(
    inputs: Tensor, hidden: Tensor, state: Tensor, input_bias: Tensor | None = None, hidden_bias: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    from_input, from_state = with_bias(inputs, input_bias).chunk(3, 1), with_bias(hidden, hidden_bias).chunk(3, 1)
    reset, update = ((from_input[gate] + from_state[gate]).sigmoid() for gate in (0, 1))
    candidate = (from_input[2] + reset * from_state[2]).tanh()
    return candidate + update * (state - candidate), inputs.detach()


def pack(data: Tensor, lengths: Tensor, batch_first: bool) -> tuple[Tensor, Tensor]:
    if lengths.device.type != "cpu":
        raise RuntimeError(f"'lengths' argument should be a CPU tensor, but got {lengths.device} tensor")
    _, batch_sizes = torch._pack_padded_sequence(data.detach().cpu(), lengths, batch_first)
    steps = data.transpose(0, 1) if batch_first else data
    return steps[: len(batch_sizes)].flatten(0, 1).clone(), batch_sizes


def is_real(batch_sizes: Tensor) -> Tensor:
    """For each step and sequence, whether it is no padding."""
    return torch.arange(int(batch_sizes[0]), device="cpu") < batch_sizes.cpu()[:, None]


def unpack(
    data: Tensor, batch_sizes: Tensor, batch_first: bool, padding_value: float, total_length: int
) -> tuple[Tensor, Tensor]:
    """The kernel only reshapes: the padding is what was packed, and no steps are added."""
    if 0 < total_length < len(batch_sizes):
        raise RuntimeError("Expected total_length to be at least the length of the longest sequence in input")
    real = is_real(batch_sizes)
    if len(data) != real.numel():
        raise RuntimeError(
            f"An NPU keeps the padding in packed data, so it expects {real.numel()} rows and got {len(data)}. "
            "Pack the sequences on the NPU."
        )
    steps = data.reshape(*real.shape, *data.shape[1:])
    return (steps.transpose(0, 1) if batch_first else steps).contiguous(), real.sum(0)


def over_packed(name: str, data: Tensor, batch_sizes: Tensor, *rest: Any) -> tuple[Tensor, ...]:
    real = is_real(batch_sizes).flatten()
    decomposition = getattr(torch.ops.aten, name).data.decompose
    if real.all():
        return decomposition(data, batch_sizes.cpu(), *rest)
    # Only the LSTM has a kernel that knows the NPU's layout.
    if name != "lstm" or len(data) != len(real):
        refuse(f"aten::{name} over packed sequences of several lengths")
    output, *states = decomposition(data[real], batch_sizes.cpu(), *rest)
    return output.new_zeros(len(real), output.size(1)).index_put((real,), output), *states
