"""A test of one of torch_npu's own operators: arguments that its schema and its meta function accept."""

from __future__ import annotations

import re
import traceback
from collections.abc import Iterator
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from npukit_standin.custom_operators import meta_functions

from .arguments import combinations
from .attempts import RESERVED
from .names import with_imports

SHAPES = ((16, 32), (2, 16, 32), (2, 4, 16, 32), (32,), (32, 32), (16,), (2,), (1,), (2, 32, 32), (2, 4, 8, 8, 8))
DTYPES = ("float16", "float32", "int8", "int32", "int64", "bfloat16", "bool", "uint8")
# What a tensor of such a name most likely is: a dtype, and a shape.
LIKELY = (
    (r".*(ind(ex|ices)|idx|ids|_lens?|lengths?|group_list|table|counts?|labels?)\w*", "int32", (16,)),
    (r".*mask", "bool", None),
    (r"gamma|beta|bias|.*scales?|.*offsets?|.*zero_points?|mean|var|smooth\w*", None, (32,)),
    (r"weight|mat2", None, (32, 32)),
)
SCALARS = {
    "int": ("2", "1", "0", "4", "32"),
    "float": ("0.5",),
    "number": ("0.5",),
    "bool": ("False", "True"),
    "str": ('"BSH"', '"BNSD"', '"none"'),
    "List[int]": ("[1, 1]", "[16, 32]", "[1]", "[1, 1, 1]", "[2, 4, 16, 32]"),
    "List[float]": ("[1.0, 1.0]",),
    "List[bool]": ("[True, True]",),
    "ScalarType": ("torch.float16", "torch.int8"),
}
MOST_ROUNDS = 8


def choices_for(argument: Any, multiplies: bool) -> list[Any]:
    """Sources, or for a tensor its shape and dtype."""
    kind = str(argument.real_type).replace("SymInt", "int")
    if kind.startswith("Optional["):
        return ["None"]
    if kind not in ("Tensor", "List[Tensor]"):
        return (
            ["-1", *SCALARS["int"]]
            if re.fullmatch(r"dim|axis", argument.name) and kind == "int"
            else list(SCALARS.get(kind, ()))
        )
    name = "mat2" if multiplies and argument.name == "x2" else argument.name
    dtype, shape = next((each[1:] for each in LIKELY if re.fullmatch(each[0], name)), (None, None))
    shapes, dtypes = dict.fromkeys([shape or SHAPES[0], *SHAPES]), dict.fromkeys([dtype or DTYPES[0], *DTYPES])
    return combinations([list(shapes), list(dtypes)])


def value_of(argument: Any, choice: Any) -> Any:
    if isinstance(choice, str):
        return eval(choice)
    tensor = torch.empty(choice[0], dtype=getattr(torch, choice[1]), device="meta")
    return tensor if str(argument.type) == "Tensor" else [tensor]


def neighbours(choice: list[Any], pools: list[list[Any]]) -> Iterator[list[Any]]:
    """All tensors in another shape or dtype, and then each argument alone."""
    for at, others in enumerate((SHAPES[:3], DTYPES)):
        for other in others:
            yield [
                each if isinstance(each, str) else (other, each[1]) if at == 0 else (each[0], other) for each in choice
            ]
    for index, pool in enumerate(pools):
        yield from ([*choice[:index], each, *choice[index + 1 :]] for each in pool)


def accepted(function: Any, arguments: list[Any], pools: list[list[Any]]) -> tuple[list[Any], Any] | None:
    """Goes on from whichever call gets furthest through the meta function's checks."""

    def outcome(choice: list[Any]) -> tuple[list[float], Any]:
        values = {each: value_of(argument, one) for each, (argument, one) in enumerate(zip(arguments, choice))}
        args = [values[at] for at, each in enumerate(arguments) if not each.kwarg_only]
        try:
            result = function(*args, **{each.name: values[at] for at, each in enumerate(arguments) if each.kwarg_only})
            is_empty = any(torch.is_tensor(each) and each.numel() == 0 for each in tree_leaves(result)[:1])
            return [1e9 if is_empty else float("inf")], result
        except Exception as error:
            return [float(line) for _, line in traceback.walk_tb(error.__traceback__)][1:], None

    best = [pool[0] for pool in pools]
    progress, result = outcome(best)
    for _ in range(MOST_ROUNDS):
        if progress == [float("inf")]:
            break
        better = next(
            ((each, found) for each in neighbours(best, pools) if (found := outcome(each))[0] > progress), None
        )
        if not better:
            break
        best, (progress, result) = better
    return (best, result) if progress == [float("inf")] else None


def body_of(leaf: str, arguments: list[Any], choice: list[Any], result: Any) -> str:
    lines, passed, tensors = [], [], []
    for argument, one in zip(arguments, choice):
        source, name = one, {"self": "x", "input": "x"}.get(argument.name, argument.name)
        if not isinstance(one, str):
            name = f"{name}_arg" if name in RESERVED or name in tensors else name
            bounds = ", low=-1, high=1" if "float" in one[1] else "" if one[1] == "bool" else ", low=0, high=2"
            lines.append(f'{name} = torch.testing.make_tensor({one[0]}, dtype=torch.{one[1]}, device="cpu"{bounds})')
            source = f"{name}.to(device_type)" if str(argument.type) == "Tensor" else f"[{name}.to(device_type)]"
            tensors.append(name)
        passed.append(f"{argument.name}={source}" if argument.kwarg_only else source)
    call = f"«torch_npu:».{leaf}({', '.join(passed)})"
    first = next(iter(tree_leaves(result)), None)
    lines.append(f"actual = {call}{'[0]' * isinstance(result, (tuple, list))}")
    if torch.is_tensor(first):
        lines.append(f"self.assertEqual((actual.shape, actual.dtype), ({tuple(first.shape)}, {first.dtype}))")
        lines.append("self.assertEqual(actual.device.type, device_type)")
    tolerance = ", atol=4e-3, rtol=4e-3" * (getattr(first, "dtype", None) == torch.float16)
    actual = "actual.cpu()" if torch.is_tensor(first) else "actual"
    checks = [f"expected = reference({', '.join(tensors)})", f"self.assertEqual({actual}, expected{tolerance})"]
    return "\n".join([*lines, "reference = «reference»", *checks])


def custom_recording(leaf: str) -> dict[str, Any] | None:
    """A Recording, with a mark where the reference function goes. None without a meta function that takes some call."""
    packet = getattr(torch.ops.npu, leaf, None)
    for overload in packet.overloads() if isinstance(packet, torch._ops.OpOverloadPacket) else ():
        schema = getattr(packet, overload)._schema
        arguments = [each for each in schema.arguments if not each.has_default_value()]
        pools = [choices_for(each, bool(re.search("matmul|mm(_|$)", leaf))) for each in arguments]
        function = meta_functions().get(f"npu::{leaf}.{schema.overload_name}".rstrip("."))
        if function and all(pools) and (found := accepted(function, arguments, pools)):
            return {"tests": {"matches_reference": with_imports(body_of(leaf, arguments, *found))}}
    return None
