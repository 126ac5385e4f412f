"""The tensors that a call takes and gives, and where they are. Looking must not be seen by the code under test."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

import torch

STORAGES = (torch.TypedStorage, torch.UntypedStorage)
HOLDERS = (torch.Tensor, torch.Generator, *STORAGES)
MOST_OBJECTS = 200


def is_a(value: Any, *classes: type) -> bool:
    """isinstance would run a proxy's or a mock's own code."""
    return issubclass(type(value), classes)


def parts_of(value: Any) -> Any:
    if is_a(value, dict):
        return dict.values(value)
    if type(value) in (list, set, frozenset) or is_a(value, tuple):
        return value
    try:
        is_code = is_a(value, type, type(torch))
        return (
            ()
            if is_code
            else [each for each in object.__getattribute__(value, "__dict__").values() if each is not None]
        )
    except (AttributeError, TypeError):
        return ()


def held_by(values: list[Any]) -> Iterator[Any]:
    """The tensors, storages and generators in some values, nearest first, such as an optimizer's parameters."""
    queue = list(values)
    for value in itertools.islice(queue, MOST_OBJECTS):
        if is_a(value, *HOLDERS):
            yield value
        else:
            queue.extend(itertools.islice(parts_of(value), 40))


def device_of(holder: Any) -> str:
    return (holder._untyped_storage if is_a(holder, torch.TypedStorage) else holder).device.type


def place_of(values: list[Any]) -> str:
    """`npu` if any of them is on it or names it, else `cpu` if one is there, else `none`."""
    named = [str(each) for each in values if type(each) in (str, torch.device)]
    devices = {*map(device_of, held_by(values)), *(each.partition(":")[0] for each in named if each != "cpu")}
    return next((each for each in ("npu", "cpu") if each in devices), "none")


def tensors_in(value: Any) -> list[torch.Tensor]:
    """Those of a plain container, which a mutant can rebuild."""
    if is_a(value, torch.Tensor):
        return [value]
    is_container = type(value) in (list, dict) or is_a(value, tuple)
    return (
        [tensor for each in itertools.islice(parts_of(value), 40) for tensor in tensors_in(each)]
        if is_container
        else []
    )


def is_plain(tensor: torch.Tensor) -> bool:
    """Whether it has values that arithmetic can change."""
    is_special = tensor.is_meta or tensor.is_quantized or tensor.is_nested or tensor.layout != torch.strided
    return type(tensor) in (torch.Tensor, torch.nn.Parameter) and not is_special


def versions_of(values: list[Any]) -> list[tuple[torch.Tensor, int]]:
    """A tensor's version goes up when it is written to."""
    return [(each, each._version) for each in tensors_in(values) if is_plain(each) and not each.is_inference()]


def random_state(place: str) -> list[bytes]:
    states = [torch.get_rng_state(), *([vars(torch)["npu"].get_rng_state()] if place == "npu" else [])]
    return [each.numpy().tobytes() for each in states]
