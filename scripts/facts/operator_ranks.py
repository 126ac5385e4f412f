"""Finds the rule that gives the least number of dimensions of an operator's result, from calls that were run."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import torch


class Call(NamedTuple):
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


def tensors_in(value: object) -> Iterator[torch.Tensor]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, (list, tuple)):
        for item in value:
            yield from tensors_in(item)


def first(call: Call) -> int:
    return min((tensor.ndim for tensor in tensors_in(call.args[0])), default=0)


def second(call: Call) -> int:
    return call.args[1].ndim if len(call.args) > 1 and isinstance(call.args[1], torch.Tensor) else 0


def broadcast(call: Call) -> int:
    given = [each.ndim for each in (*call.args, *call.kwargs.values()) if isinstance(each, torch.Tensor)]
    return max([first(call), *given])


def sizes(call: Call) -> int:
    rest = call.args[1:]
    if rest and isinstance(rest[0], (list, tuple)):
        return len(rest[0])
    return len(rest) if not any(isinstance(each, torch.Tensor) for each in rest) else 0


def product(call: Call) -> int:
    a, b = first(call), second(call)
    return max(0, a + b - 2 if a < 2 or b < 2 else max(a, b))


def along_dimension(call: Call) -> int:
    dimension = call.args[1] if len(call.args) > 1 else call.kwargs.get("dim")
    return max(0, first(call) - 1) if isinstance(dimension, (int, float)) else 0


# The same rules, by the same names, are in server/src/analysis/models/torch/ranks.ts.
RULES: dict[str, Callable[[Call], int]] = {
    "more": lambda call: first(call) + 1,
    "same": first,
    "broadcast": broadcast,
    "one": lambda call: 1,
    "sizes": sizes,
    "other": second,
    "product": product,
    "dim": along_dimension,
}


def rank_rule(runs: Sequence[tuple[Call, object]], preferred: str = "same") -> str | None:
    """Of the rules that never promise too much, the one that promises most."""
    least = [(call, min((each.ndim for each in tensors_in(result)), default=None)) for call, result in runs]
    seen = [(call, rank) for call, rank in least if rank is not None]
    sound = {
        name: sum(rule(call) for call, _ in seen)
        for name, rule in RULES.items()
        if all(rule(call) <= rank for call, rank in seen)
    }
    best = max(sound, key=lambda name: (sound[name], name == preferred), default=None)
    return best if best and sound[best] > 0 else None
