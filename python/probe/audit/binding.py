"""Which parameter each argument of a call goes to, and the same call without one of them."""

from __future__ import annotations

from typing import Any, NamedTuple

import torch

from ..parameters import Parameter
from .tensors import is_a


class Arguments(NamedTuple):
    # Without the receiver.
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    def values(self) -> list[Any]:
        return [*self.args, *self.kwargs.values()]


def positional(overload: list[Parameter]) -> list[Parameter]:
    return [p for p in overload if p.passing in ("", "position")]


def fits(parameter: Parameter, value: Any) -> bool:
    """Enough of a schema's types to tell its overloads apart."""
    kind = (parameter.annotation or "").removeprefix("Optional[").rstrip("]")
    if value is None:
        return True
    if kind in ("bool", "Tensor", "str"):
        return is_a(value, {"bool": bool, "Tensor": torch.Tensor, "str": str}[kind])
    return not (kind in ("int", "List[int", "number") and is_a(value, bool, torch.Tensor))


def overload_for(overloads: list[list[Parameter]], call: Arguments) -> list[Parameter] | None:
    def accepts(overload: list[Parameter]) -> bool:
        places = positional(overload)
        given = {*(p.name for p in places[: len(call.args)]), *call.kwargs}
        return (len(call.args) <= len(places) or any(p.passing == "*" for p in overload)) and all(
            p.name in given for p in overload if p.default is None and not p.passing.startswith("*")
        )

    def misfits(overload: list[Parameter]) -> int:
        unknown = set(call.kwargs) - {p.name for p in overload}
        return len(unknown) + sum(not fits(p, value) for p, value in zip(positional(overload), call.args))

    return min(filter(accepts, overloads), key=misfits, default=None)


def by_name(overloads: list[list[Parameter]], call: Arguments) -> dict[str, Any]:
    places = positional(overload_for(overloads, call) or [])
    return {**{p.name: value for p, value in zip(places, call.args)}, **call.kwargs}


def without(overloads: list[list[Parameter]], call: Arguments, name: str) -> Arguments | None:
    """None if the call does not give the argument, or cannot do without it."""
    overload = overload_for(overloads, call)
    places = positional(overload or [])[: len(call.args)]
    names = [p.name for p in places]
    if name in call.kwargs:
        rest = Arguments(call.args, {key: value for key, value in call.kwargs.items() if key != name})
        return rest if overload is None or overload_for(overloads, rest) is not None else None
    if name not in names or len(call.args) > len(places):
        return None
    at = names.index(name)
    if any(p.passing for p in places[at + 1 :]) or (places[at].default is None and is_a(call.args[at], torch.Tensor)):
        return None
    rest = Arguments(call.args[:at], {**dict(zip(names[at + 1 :], call.args[at + 1 :])), **call.kwargs})
    other = overload_for(overloads, rest)
    return rest if other is not None and set(names[at + 1 :]) <= {p.name for p in other} else None
