"""A call on tensors as a test writes it: shapes, dtypes and ranges in place of a sample's own values."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Callable

import torch
from torch.utils._pytree import tree_leaves

from .cases import case, execute
from .literals import literal, tensor_literal
from .names import Api

# Tried in turn, until one gives a finite result. None stands for the sample's own values.
RANGES = ((-4, 4), (1, 5), (0.1, 0.9), None)
LONGEST_LITERAL = 30


@dataclass(frozen=True, eq=False)
class Operand:
    name: str
    value: torch.Tensor
    # Whether it has the dtype under test, as against being an index or a mask.
    varies: bool
    bounds: tuple[float, float] | None = None

    def definition(self, dtype: str | None) -> str:
        dtype = dtype if self.varies else None
        if not self.bounds:
            return f"{self.name} = {tensor_literal(self.value, dtype)}"
        return (
            f"{self.name} = torch.testing.make_tensor({literal(tuple(self.value.shape))}, "
            f'dtype={dtype or self.value.dtype}, device="cpu", low={self.bounds[0]}, high={self.bounds[1]})'
        )


@dataclass(eq=False)
class TensorCall:
    api: Api
    leaf: str
    # By parameter: source, in which `<0>` stands for the first operand.
    arguments: dict[str, str]
    keywords: frozenset[str]
    operands: list[Operand]
    construction: dict[str, str] | None = None
    label: str = ""
    # These three are known once `is_sound` has run. `first` leads from the result to its first tensor.
    first: str = ""
    is_random: bool = False
    evaluates: bool = False

    @property
    def size(self) -> int:
        return self.operands[0].value.numel() if self.operands else 2

    def oddness(self) -> tuple[bool, bool, int, int, int]:
        """Low for the call that a person would start with."""
        sizes = [each.value.numel() for each in self.operands]
        # A matrix, or else a batch.
        rank = self.operands[0].value.dim() if sizes else 2
        plain = sum(each != "tensor" for each in self.options().values())
        rank = (
            0 if len({each.value.shape for each in self.operands}) == 1 and rank == 2 else 1 if rank == 2 else 9 - rank
        )
        is_trivial = any(each in ("0", "()", "[]") for each in self.arguments.values()) and not sizes
        return self.size < 3 and bool(sizes) or 0 in sizes or is_trivial, 1 in sizes, plain, rank, sum(sizes)

    def options(self) -> dict[str, str]:
        given = {**(self.construction or {}), **self.arguments}
        return {
            name: re.sub(r"<\d+>", "tensor", value).removeprefix(f"{name}=") for name, value in given.items() if name
        }

    def set_up(self, dtype: str | None = None) -> list[str]:
        lines = [each.definition(dtype) for each in self.operands]
        if self.construction is None:
            return lines
        made = f"{self.api.subject_name}({', '.join(filter(None, self.construction.values()))})"
        return [f"module = {made}{f'.to(dtype={dtype})' if dtype else ''}{'.eval()' if self.evaluates else ''}", *lines]

    def source(self, operands: list[str], device: str, dtype: str | None) -> str:
        arguments = [f"{name}={each}" if name in self.keywords else each for name, each in self.arguments.items()]
        arguments = [re.sub(r"<(\d+)>", lambda match: operands[int(match[1])], each) for each in arguments]
        if not self.operands:
            arguments += [f"dtype={dtype}"] * (dtype is not None and "dtype" not in self.keywords) + [
                f"device={device}"
            ]
        if self.construction is not None:
            return f"module({', '.join(arguments)})"
        if self.api.owner:
            return f"{arguments[0]}.{self.leaf}({', '.join(arguments[1:])})"
        return f"{self.api.name}({', '.join(arguments)})"

    def on_cpu(self, dtype: str | None = None) -> str:
        return self.source([each.name for each in self.operands], '"cpu"', dtype)

    def on_npu(self, dtype: str | None = None, first: str | None = None) -> str:
        moved = [f"{each.name}.to(device_type)" for each in self.operands]
        return self.source([first, *moved[1:]] if first else moved, "device_type", dtype)

    def result(self, dtype: str | None = None, seed: int = 0, reseed: int = 0) -> Any:
        """On the CPU. None if it fails, or if any of it is NaN or infinite."""
        body = case(
            "", *self.set_up(dtype), f"torch.default_generator.manual_seed({reseed})", f"result = {self.on_cpu(dtype)}"
        )
        try:
            result = execute(body, "cpu", seed)["result"]
            tensors = [each for each in tree_leaves(result) if isinstance(each, torch.Tensor)]
            is_finite = "empty" in self.leaf or all(bool(each.isfinite().all()) for each in tensors)
        except Exception:
            return None
        return result if tensors and is_finite else None

    def runs_with(self, dtype: str) -> bool:
        return all(self.result(f"torch.{dtype}", seed) is not None for seed in range(2))

    def is_sound(self) -> bool:
        """Settles the ranges of the operands, and finds out what the call gives."""
        divides = re.search(r"div|remainder|fmod|recip|pow", self.leaf)
        given, self.first = self.operands, ""
        for bounds in RANGES[bool(divides) :]:
            self.operands = [replace(each, bounds=bounds) if each.varies else each for each in given]
            if any(not each.bounds and each.value.numel() > LONGEST_LITERAL for each in self.operands):
                return False
            result = self.result()
            if result is not None and all(self.result(seed=seed) is not None for seed in (1, 2, 3)):
                break
        else:
            return False
        while not isinstance(result, torch.Tensor):
            if not isinstance(result, (list, tuple)) or not result:
                return False
            self.first, result = f"{self.first}[0]", result[0]
        self.is_random = "empty" in self.leaf or self.is_seeded()
        if self.is_random and self.construction is not None and not re.search("Dropout|RReLU", self.api.name):
            self.evaluates = True
            self.is_random = self.is_seeded()
        return True

    def is_seeded(self) -> bool:
        first, *others = (tree_leaves(self.result(reseed=seed))[0] for seed in range(4))
        return any(each is None or not torch.equal(first, each) for each in others)

    def reshaped(self, reshape: Callable[[tuple[int, ...]], tuple[int, ...]]) -> TensorCall:
        return replace(
            self,
            first="",
            operands=[
                replace(each, value=each.value.new_ones(reshape(tuple(each.value.shape)))) if each.bounds else each
                for each in self.operands
            ],
        )

    def shrunk(self) -> TensorCall:
        """A database's sizes are 5, 10 and 20. With 2, 3 and 4 in their place, the call often still makes sense."""

        def smaller(operand: Operand) -> Operand:
            value = operand.value[tuple(slice({5: 3, 10: 4, 20: 4}.get(size, size)) for size in operand.value.shape)]
            return replace(operand, value=value % 3 if value.dtype == torch.int64 and not operand.varies else value)

        return replace(self, operands=[smaller(each) for each in self.operands])

    def resized(self) -> Iterator[TensorCall]:
        yield self.reshaped(lambda shape: tuple(size + 1 for size in shape))
        yield self.reshaped(lambda shape: (shape[0] + 1, *shape[1:]) if shape else shape)

    def with_small_values(self) -> TensorCall | None:
        """With literals that a reader can follow, and that give a result that is not all one value."""
        shrunk = self.reshaped(
            lambda shape: tuple(
                min(size, 4 if len(shape) == 1 else 2 + (at == 1 == len(shape) - 1)) for at, size in enumerate(shape)
            )
        )
        # A layer is made for a number of channels.
        one_sample = self.reshaped(
            lambda shape: tuple(size if at == 1 else min(size, 1 + bool(at)) for at, size in enumerate(shape))
        )
        found = None
        for call, seed in itertools.product((shrunk, self, one_sample), range(5)):
            if any(each.value.numel() > 18 for each in call.operands):
                continue
            torch.default_generator.manual_seed(seed)
            small = replace(
                call,
                first=self.first,
                operands=[
                    replace(each, bounds=None, value=tidy(each.value, *each.bounds)) if each.bounds else each
                    for each in call.operands
                ],
            )
            result = small.result()
            if result is not None:
                found = small
                if len(set(tree_leaves(result)[0].flatten().tolist())) > 1:
                    break
        return found

    def with_keyword(self, name: str, source: str) -> TensorCall:
        return replace(self, arguments={**self.arguments, name: source}, keywords=self.keywords | {name})

    def spoilt(self) -> Iterator[TensorCall]:
        if "dim" in self.arguments:
            yield replace(self, arguments={**self.arguments, "dim": "9"}, label="dim_out_of_range")
        if self.construction is not None:
            yield replace(self.reshaped(lambda shape: (*shape, 2, 2)), label="too_many_dimensions")
        if len(self.operands) > 1 and self.operands[1].bounds and self.operands[1].value.dim() > 0:
            x, other, *rest = self.operands
            longer = other.value.new_ones([size + 2 for size in other.value.shape])
            yield replace(self, operands=[x, replace(other, value=longer), *rest], label="mismatched_shapes")


def tidy(like: torch.Tensor, low: float, high: float) -> torch.Tensor:
    steps = 1 if not (like.is_floating_point() or like.is_complex()) else 10 if high < 1 else 2
    values = torch.randint(round(low * steps), round(high * steps) + 1, (2, *like.shape)) / steps
    return torch.complex(*values) if like.is_complex() else values[0].to(like.dtype)
