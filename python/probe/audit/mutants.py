"""Plausible wrong implementations of an API, and what each does to a call."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Callable, NamedTuple

import torch
from torch.utils._pytree import tree_map

from .binding import Arguments, without
from .tensors import STORAGES, device_of, is_a, is_plain, tensors_in, versions_of

if TYPE_CHECKING:
    from .calls import Call

# Each holds the values of the one before it, or nearly, so that the dtype alone is wrong.
OTHER_DTYPES = {torch.float32: torch.float16, torch.int64: torch.int32, torch.bool: torch.uint8}


class Mutant(NamedTuple):
    kind: str
    # For a class, the method that is wrong.
    member: str = ""
    # The argument, the position in the result, or the index of the site in the source.
    subject: str = ""
    # The calls that it changes: those on `npu`, on `cpu`, or with `none` of their values on a device.
    places: tuple[str, ...] = ()


def is_inexact(tensor: torch.Tensor) -> bool:
    return tensor.is_floating_point() or tensor.is_complex()


def five_percent_off(value: Any) -> Any:
    return value * 1.05 if type(value) is float or (is_a(value, torch.Tensor) and is_inexact(value)) else value


def one_element_off(value: Any) -> Any:
    if not is_a(value, torch.Tensor) or value.numel() == 0:
        return value
    changed, last = value.clone(), (-1,) * value.dim()
    was = value.detach()[last]
    if is_inexact(value):
        # Through `data`, so that the gradient stays right.
        changed.data[last] = was + 1 + was.abs() if was.isfinite() else 0
    else:
        changed[last] = ~was if value.dtype == torch.bool else was ^ 1
    return changed


def on_cpu(value: Any) -> Any:
    return value.cpu() if is_a(value, torch.Tensor, *STORAGES) else value


def in_other_dtype(value: Any) -> Any:
    if not is_a(value, torch.Tensor) or value.is_complex():
        return value
    return value.to(OTHER_DTYPES.get(value.dtype, torch.float32 if value.is_floating_point() else torch.int64))


CHANGES: dict[str, Callable[[Any], Any]] = {
    "five-percent-off": five_percent_off,
    "one-element-wrong": one_element_off,
    "result-on-cpu": on_cpu,
    "other-dtype": in_other_dtype,
}


def changed_result(call: Call, mutant: Mutant) -> Any:
    change, before = CHANGES[mutant.kind], versions_of(call.values())
    result = call.run()
    given = [each for each, _ in before]

    def changed(value: Any) -> Any:
        is_kept = is_a(value, torch.Tensor) and (not is_plain(value) or any(value is each for each in given))
        return value if is_kept else change(value)

    # A mutant that cannot be made of this result must not pass for one that the tests caught.
    with contextlib.suppress(Exception):
        if mutant.kind in ("five-percent-off", "one-element-wrong") and not mutant.subject:
            for tensor in {id(each): each for each, version in before if each._version != version}.values():
                tensor.data.copy_(change(tensor.detach()))
        if not mutant.subject:
            return tree_map(changed, result) if tensors_in(result) else changed(result)
        at = int(mutant.subject)
        items = [tree_map(changed, each) if index == at else each for index, each in enumerate(result)]
        return result._make(items) if hasattr(result, "_make") else type(result)(items)
    return result


def new_gradient_nodes(call: Call, result: Any) -> list[Any]:
    nodes = {id(each.grad_fn): each.grad_fn for each in tensors_in(result) if is_plain(each) and each.grad_fn}
    return [node for node in nodes.values() if not any(node is each for each in call.earlier_nodes)]


def wrong_gradient(call: Call, _: Mutant) -> Any:
    result = call.run()
    for node in new_gradient_nodes(call, result):
        node.register_hook(lambda grads, _: tuple(each if each is None else each * 1.5 + 0.5 for each in grads))
    return result


def does_nothing(_: Call, mutant: Mutant) -> Any:
    """It still gives something of the right kind, or merely using the result would count as checking it."""
    return {"context": contextlib.nullcontext(), "iterator": iter(())}.get(mutant.subject)


def returns_input(call: Call, _: Mutant) -> Any:
    return call.inputs()[0] if call.inputs() else call.run()


def one_answer(call: Call, mutant: Mutant) -> Any:
    if mutant.subject == "arguments":
        return call.run(call.memory.setdefault("arguments", call.arguments))
    # It still refuses what it should: a test of an error says nothing of the answers.
    return call.memory.setdefault("answer", call.run())


def ignores_argument(call: Call, mutant: Mutant) -> Any:
    rest: Arguments | None = without(call.overloads, call.arguments, mutant.subject)
    return call.run(rest)


def swallows_errors(call: Call, _: Mutant) -> Any:
    with contextlib.suppress(Exception):
        return call.run()


def fails(*_: object) -> Any:
    raise RuntimeError("this mutant of the API always fails")


BEHAVIOURS: dict[str, Callable[[Call, Mutant], Any]] = {
    "does-nothing": does_nothing,
    "returns-input": returns_input,
    "one-answer": one_answer,
    **dict.fromkeys(CHANGES, changed_result),
    "ignores-argument": ignores_argument,
    "swallows-errors": swallows_errors,
    "wrong-gradient": wrong_gradient,
    "fails-on-npu": fails,
    "always-fails": fails,
}


def changes_for(value: Any, given: list[Any], is_random: bool) -> Iterator[str]:
    """The changes that can make this result another."""
    new = [each for each in tensors_in(value) if is_plain(each) and not any(each is other for other in given)]
    if not is_random:
        yield from value_changes(new)
        if type(value) is float and value != 0:
            yield "five-percent-off"
    is_new_storage = is_a(value, *STORAGES) and not any(value is each for each in given)
    if any(device_of(each) == "npu" for each in [*new, *[value] * is_new_storage]):
        yield "result-on-cpu"
    if any(not each.is_complex() for each in new):
        yield "other-dtype"


def value_changes(tensors: list[torch.Tensor]) -> Iterator[str]:
    # On the CPU, so that looking is not taken for the test's own use of the device.
    if any(is_inexact(each) and bool(each.detach().cpu().nan_to_num(0, 0, 0).any()) for each in tensors):
        yield "five-percent-off"
    if any(each.numel() > 0 for each in tensors):
        yield "one-element-wrong"
