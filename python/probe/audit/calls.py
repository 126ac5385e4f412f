"""One call of a watched function, and the facts that it shows."""

from __future__ import annotations

import contextlib
import inspect
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Callable

import torch

from ..literals import short_literal
from ..parameters import Parameter
from .binding import Arguments, by_name, overload_for, without
from .mutants import changes_for, new_gradient_nodes, value_changes
from .tensors import is_a, is_plain, place_of, random_state, tensors_in, versions_of

# What these give is whatever was in the memory.
UNINITIALIZED = re.compile(r"empty|^resize|^new$|Tensor$")
SCALARS = (bool, int, float, str, torch.dtype, torch.device)

Note = Callable[[str, str], None]


@dataclass
class Call:
    function: Callable[..., Any]
    # The instance or the class, if there is one.
    receiver: tuple[Any, ...]
    arguments: Arguments
    overloads: list[list[Parameter]]
    # Whether the receiver is what it works on, as a tensor is. A layer's or a constructor's is not.
    works_on_receiver: bool
    # What a mutant keeps from one call to the next.
    memory: dict[str, Any]
    earlier_nodes: list[Any] = field(default_factory=list)

    def values(self) -> list[Any]:
        return [*self.receiver, *self.arguments.values()]

    def inputs(self) -> list[Any]:
        return self.values() if self.works_on_receiver else self.arguments.values()

    def run(self, instead: Arguments | None = None) -> Any:
        args, kwargs = instead or self.arguments
        with looking():
            self.earlier_nodes = [each.grad_fn for each in tensors_in(self.values()) if is_plain(each)]
        return self.function(*self.receiver, *args, **kwargs)


@contextlib.contextmanager
def looking() -> Iterator[None]:
    """Hidden from the modes that a test may have entered. What cannot be looked at is not known."""
    with contextlib.suppress(Exception), torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
        yield


def is_context(result: Any) -> bool:
    """A device can be entered too, but is given as an answer."""
    return hasattr(type(result), "__enter__") and type(result) is not torch.device


def kind_of(result: Any) -> str:
    if result is None:
        return "none"
    if is_context(result):
        return "context"
    if hasattr(type(result), "__next__"):
        return "iterator"
    return "function" if inspect.isroutine(result) else "data"


def argument_facts(call: Call, is_direct: bool) -> Iterator[tuple[str, str]]:
    overload = overload_for(call.overloads, call.arguments) or []
    defaults = {p.name: p.default for p in overload}
    yield from (("takes", p.name) for p in overload if not p.passing.startswith("*"))
    for name, value in by_name(call.overloads, call.arguments).items():
        # PyTorch's own callers pass their defaults on.
        is_default = value is None or (type(value) in SCALARS and short_literal(value) == defaults.get(name))
        if is_direct or not is_default:
            yield "given", name
            if value is not None and without(call.overloads, call.arguments, name):
                yield "optional", name
    dtypes = [each.dtype for each in tensors_in(call.values())] + [v for v in call.values() if type(v) is torch.dtype]
    yield from (("dtype", str(each).removeprefix("torch.")) for each in dtypes)
    if call.arguments.values():
        yield "arguments", "scalars" if all(type(each) in SCALARS for each in call.arguments.values()) else "objects"


def result_facts(call: Call, result: Any, written: list[torch.Tensor], is_random: bool) -> Iterator[tuple[str, str]]:
    # Seeding always gives the one default generator.
    given, inputs = [*call.values(), *tensors_in(call.values()), torch.default_generator], call.inputs()
    is_given = type(result) not in SCALARS and result is not None and any(result is each for each in given)
    yield "returned", "input" if is_given else kind_of(result)
    yield "gives", place_of([result])
    if type(result) in SCALARS:
        yield "answer", str(result)[:40]
    if inputs and result is not None and type(result) is not bool:
        both = (result, inputs[0])
        if (
            type(result) is type(inputs[0])
            or all(is_a(each, torch.Tensor) for each in both)
            or all(map(callable, both))
        ):
            yield "like-input", ""
    if not is_random:
        yield from (("change", f"{each} ") for each in value_changes(written))
    # A test may check the values of `(values, indices)` and forget the indices.
    is_several = is_a(result, tuple) and 1 < len(result) <= 4
    for position, part in enumerate(result) if is_several else [("", result)]:
        for change in changes_for(part, given, is_random):
            yield "change", f"{change} {position if change == 'one-element-wrong' else ''}"


def observed(call: Call, leaf: str, place: str, is_direct: bool, note: Note) -> Any:
    """Makes the call, and notes what it shows."""
    before, state = [], None
    with looking():
        for fact in argument_facts(call, is_direct):
            note(*fact)
        before, state = versions_of(call.values()), random_state(place)
    try:
        result = call.run()
    except Exception as error:
        note("raised", type(error).__name__)
        raise
    with looking():
        draws = state != random_state(place) or any(is_a(each, torch.Generator) for each in call.arguments.values())
        written = [each for each, version in before if each._version != version]
        for fact in result_facts(call, result, written, draws or bool(UNINITIALIZED.search(leaf))):
            note(*fact)
        for node in new_gradient_nodes(call, result):
            node.register_prehook(lambda _: note("gradient", ""))
    return result
