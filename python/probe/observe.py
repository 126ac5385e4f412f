"""What a test can assert of a value."""

from __future__ import annotations

import contextlib
import inspect
import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import torch

from .literals import Unwritable, short_literal, tensor_literal
from .names import name_of

# By what is looked at: assertions of it, the strongest first. A weaker one serves where that varies between runs.
Facts = dict[str, list[str]]

# What says most about an instance of a class, where its attributes do not.
VIEWS = {
    "Graph": ["[node.name for node in {}.nodes]"],
    "GraphModule": ["[node.name for node in {}.graph.nodes]", "[name for name, _ in {}.named_children()]"],
    "Node": ["{}.name", "{}.format_node()"],
    "Proxy": ["{}.node.format_node()"],
    "Future": ["{}.done() and {}.value()"],
    "Optimizer": ['{}.param_groups[0]["lr"]', '{}.param_groups[0]["params"][0]'],
    "LRScheduler": ["{}.get_last_lr()"],
    "Distribution": ["{}.batch_shape", "{}.event_shape", "{}.mean"],
    "Module": ["type({})", "list({}.state_dict())", "[name for name, _ in {}.named_children()]"],
    "TypedStorage": ["{}.device", "{}.dtype", "{}.tolist()"],
    "UntypedStorage": ["{}.device", "{}.tolist()"],
    "BytesIO": ["{}.tell() > 0"],
    "Basic": ["str({})"],
    "SymInt": ["str({})"],
    "SymBool": ["str({})"],
    "SymFloat": ["str({})"],
    "Constraint": ["repr({})", "{}.lower_bound", "{}.upper_bound"],
    "ndarray": ["{}.tolist()"],
    "timedelta": ["{}.total_seconds()"],
    "Generator": ["{}.device", "{}.initial_seed()"],
    "PythonCode": ["{}.src"],
    "partial": ["{}.keywords"],
}


def equal(expression: str, expected: str) -> str:
    return f"self.assertEqual({expression}, {expected})"


def tensor_facts(expression: str, tensor: torch.Tensor, device: str) -> Facts:
    if torch.nn.parameter.is_lazy(tensor):
        return {expression: [f"self.assertTrue(torch.nn.parameter.is_lazy({expression}))"]}
    facts = {}
    if tensor.device.type == device:
        facts[f"{expression}.device"] = [equal(f"{expression}.device.type", "device_type")]
    if tensor.is_nested:
        return facts | observe(f"{expression}.unbind()", tensor.unbind(), device)
    if tensor.layout != torch.strided:
        facts[f"{expression}.layout"] = [equal(f"{expression}.layout", str(tensor.layout))]
        return facts | tensor_facts(f"{expression}.to_dense()", tensor.to_dense(), "")
    form = [equal(f"({expression}.shape, {expression}.dtype)", f"({tuple(tensor.shape)}, {tensor.dtype})")]
    with contextlib.suppress(Unwritable, RuntimeError):
        if tensor.is_quantized:
            return facts | {expression: form} | tensor_facts(f"{expression}.dequantize()", tensor.dequantize(), "")
        if tensor.numel() <= 18:
            return facts | {expression: [equal(f"{expression}.cpu()", tensor_literal(tensor)), *form]}
        facts[f"{expression}.values"] = [
            equal(f"{expression}.flatten()[:4].cpu()", tensor_literal(tensor.flatten()[:4]))
        ]
    return facts | {expression: form}


def attributes(value: Any) -> Iterator[str]:
    """Private ones only of a private class that has no others."""
    own = list(getattr(value, "_fields", None) or getattr(value, "__dict__", ()))
    computed = [name for name, each in vars(type(value)).items() if inspect.isdatadescriptor(each)]
    names = [name for name in dict.fromkeys(own + computed) if isinstance(name, str) and not name.startswith("__")]
    is_private = "._" in f"{type(value).__module__}.{type(value).__name__}"
    return iter([name for name in names if not name.startswith("_")] or (names if is_private else []))


def parts_of(expression: str, value: Any) -> Iterator[tuple[str, Any]]:
    views = next((VIEWS[base.__name__] for base in type(value).__mro__ if base.__name__ in VIEWS), None)
    if views is None and isinstance(value, Mapping):
        keys = [key for key in value if short_literal(key)]
        yield (
            (f"sorted({expression})", sorted(keys))
            if keys and all(type(key) is str for key in value) and len(str(keys)) < 120
            else (f"len({expression})", len(value))
        )
        yield from ((f"{expression}[{short_literal(key)}]", value[key]) for key in keys[:12])
    elif views is None and isinstance(value, (list, tuple, set)) and not hasattr(value, "_fields"):
        yield f"len({expression})", len(value)
        if not isinstance(value, set):
            yield from ((f"{expression}[{index}]", each) for index, each in enumerate(value[:3]))
    else:
        own = [f"{{}}.{name}" for name in attributes(value)] if views is None else []
        if views is VIEWS["Module"]:
            held = {**vars(value), **dict(value.named_buffers(recurse=False))}
            own = [f"{{}}.{name}" for name, each in held.items() if isinstance(each, torch.Tensor)]
        for view in [*(views or []), *own[:24]]:
            with contextlib.suppress(Exception):
                yield view.replace("{}", expression), eval(view.replace("{}", "value"), {"value": value})


def observe(expression: str, value: Any, device: str, depth: int = 2) -> Facts:
    """`device` is the one that the code ran on, and is written as `device_type`."""
    if value is None:
        return {expression: [f"self.assertIsNone({expression})"]}
    if isinstance(value, bool):
        # assertFalse would pass for None too.
        return {expression: [f"self.assertIs({expression}, {value})"]}
    if isinstance(value, torch.Tensor):
        return tensor_facts(expression, value, device)
    if isinstance(value, torch.device):
        return observe(f"{expression}.type", value.type, device)
    if type(value) is str and value == device:
        return {expression: [equal(expression, "device_type")]}
    if text := short_literal(value):
        return {expression: [f"self.assertIs({expression}, {text})" if callable(value) else equal(expression, text)]}
    if isinstance(value, str) and "\n" in value:
        lines = [line.strip() for line in value.splitlines() if len(line) < 80 and short_literal(line)]
        return (
            {expression: [f"self.assertIn({short_literal(max(lines, key=len))}, {expression})"]} if any(lines) else {}
        )
    facts = {}
    if (
        depth == 2
        and not isinstance(value, (list, dict, torch.nn.Module))
        and type(value) is not tuple
        and name_of(type(value))
    ):
        facts[f"type({expression})"] = [f"self.assertIsInstance({expression}, {name_of(type(value))})"]
    if depth >= 0 and not (inspect.isroutine(value) or inspect.isclass(value) or inspect.ismodule(value)):
        is_container = isinstance(value, (list, tuple, Mapping)) or type(value).__name__ in VIEWS
        for part, each in itertools.islice(parts_of(expression, value), 28 if depth > 0 or is_container else 0):
            facts |= observe(part, each, device, depth - 1)
    return facts


def agreed(first: Facts, second: Facts) -> dict[str, str]:
    """What held in both runs."""
    common = {key: [line for line in lines if line in second.get(key, ())] for key, lines in first.items()}
    return {key: lines[0] for key, lines in common.items() if lines}
