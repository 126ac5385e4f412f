"""Calls a tensor API the way a scaffold would, to learn whether that scaffold needs filling in."""
from collections.abc import Callable

import torch
from torch.testing import make_tensor

DTYPES = "float32 float16 bfloat16 float64 uint8 int8 int16 int32 int64 bool complex64 complex128".split()
SEEDS = 4


def sample(dtype: torch.dtype) -> torch.Tensor:
    """Must match `sampleTensor` in server/src/features/scaffold/tensors.ts."""
    return make_tensor(4, 4, dtype=dtype, device="cpu", low=-3, high=3, exclude_zero=True)


def copies(arguments: list, device: str) -> list:
    return [copies(each, device) if isinstance(each, list) else each.to(device, copy=True) for each in arguments]


def shape_of(result: object) -> str | None:
    """What a comparison can look at: "tensor", "tensors" or "value". None for nothing, as when all is NaN."""
    if isinstance(result, torch.Tensor):
        return "tensor" if result.layout == torch.strided and bool(result.isfinite().any()) else None
    if isinstance(result, (tuple, list)) and result:
        shapes = {shape_of(each) for each in result}
        return "tensors" if shapes == {"tensor"} else "value" if shapes == {"value"} else None
    return "value" if isinstance(result, (int, float, complex, torch.dtype, torch.layout)) else None


def is_same(first: object, second: object, shape: str) -> bool:
    if shape == "value":
        return first == second
    pairs = [(first, second)] if shape == "tensor" else zip(first, second, strict=True)
    return all(torch.equal(a.isnan(), b.isnan()) and torch.equal(a[~a.isnan()], b[~b.isnan()]) for a, b in pairs)


def follows_device(call: Callable, arguments: list, result: object, shape: str) -> bool:
    """False for such as `is_cpu` and `cpu()`. The meta device stands for any other; it has no data to look at."""
    try:
        moved = call(*copies(arguments, "meta"))
    except Exception as error:
        return "copy out of meta" not in str(error) or shape == "value"
    return moved == result if shape == "value" else (moved if shape == "tensor" else moved[0]).is_meta


def comparable_result(call: Callable, types: list[str], dtype: torch.dtype, seed: int) -> str | None:
    torch.manual_seed(seed)
    arguments = [sample(dtype) if type == "tensor" else [sample(dtype), sample(dtype)] for type in types]
    first, second = copies(arguments, "cpu"), copies(arguments, "cpu")
    try:
        result = call(*first)
        shape = shape_of(result)
        is_sound = shape and is_same(result, call(*second), shape)
    except Exception:
        return None
    return shape if is_sound and (seed > 0 or follows_device(call, arguments, result, shape)) else None


def probe(call: Callable, types: list[str]) -> dict:
    shapes = {}
    for name in DTYPES:
        seen = {comparable_result(call, types, getattr(torch, name), seed) for seed in range(SEEDS)}
        if len(seen) == 1 and None not in seen:
            shapes[name] = seen.pop()
    if not shapes:
        return {}
    shape = next(iter(shapes.values()))
    return {"runsWith": list(shapes), "returns": None if shape == "value" else shape}
