"""What a test can assert of a value."""

from __future__ import annotations

import contextlib
import functools
import inspect
import itertools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, is_dataclass
from typing import Any

import torch

from .literals import Unwritable, short_literal, tensor_literal
from .names import is_lacked, name_of

# By what is looked at: assertions of it, the strongest first. A weaker one serves where that varies between runs.
Facts = dict[str, list[str]]
# Starts the key of a fact that is asserted only if a mutant would survive without it.
MINOR = "~"
# Ends the key of the fact that a value is a variable of the test, which says all of it.
IS = " is"
# A larger table is a registry, to which each release and each backend adds.
MOST_COUNTED = 12
# What differs between two runs of one program, or counts what the process did before.
UNSTABLE = re.compile(r"(?i)(^|_)(time|timestamp|uuid|pid|hash|stack|frame|loc|sloc|version|ptr|cdata|hostname)s?(_|$)")

# What says most about an instance of a class, where its attributes do not.
VIEWS = {
    "Graph": ["[node.name for node in {}.nodes]", "[node.format_node() for node in {}.nodes][-2:]"],
    "GraphModule": ["[node.name for node in {}.graph.nodes]", "[name for name, _ in {}.named_children()]"],
    "Node": ["{}.name", "{}.format_node()"],
    "Proxy": ["{}.node.format_node()"],
    "Future": ["{}.done() and {}.value()"],
    "Optimizer": ['{}.param_groups[0]["lr"]', '{}.param_groups[0]["params"][0]'],
    "LRScheduler": ["{}.get_last_lr()"],
    "Distribution": ["{}.batch_shape", "{}.event_shape", "{}.mean"],
    "Module": ["list({}.state_dict())"],
    "TypedStorage": ["{}.device", "{}.dtype", "{}.tolist()"],
    "UntypedStorage": ["{}.device", "{}.tolist()"],
    "BytesIO": ["{}.tell() > 0"],
    "Basic": ["str({})"],
    "SymInt": ["{}.node.hint", "str({})"],
    "SymBool": ["{}.node.hint", "str({})"],
    "SymFloat": ["{}.node.hint", "str({})"],
    "Constraint": ["repr({})", "{}.lower_bound", "{}.upper_bound"],
    "ndarray": ["{}.tolist()"],
    "timedelta": ["{}.total_seconds()"],
    "Generator": ["{}.device", "{}.initial_seed()"],
    "PythonCode": ["{}.src"],
    "partial": ["{}.keywords"],
    "TreeSpec": ["{}.type", "{}.num_leaves", "{}.context"],
    "SymNode": ["str({}.expr)", "{}.hint", "{}.pytype"],
    "ValueRanges": ["str({}.lower)", "str({}.upper)"],
    "Logger": ["{}.name", "{}.level"],
    "PurePath": ["{}.name"],
}


def equal(expression: str, expected: str) -> str:
    return f"self.assertEqual({expression}, {expected})"


def minor(facts: Facts) -> Facts:
    return {MINOR + key.removeprefix(MINOR): lines for key, lines in facts.items()}


def text_facts(expression: str, text: str) -> Facts:
    """Of a text that is too long to write, or names a place: its lines, or else its first words."""
    pieces = text.splitlines() if "\n" in text else [" ".join(text.split(" ")[:4])]
    lines = sorted(
        {each.strip() for each in pieces if each.strip() and short_literal(each, 80)},
        key=lambda each: (-len(each), each),
    )
    facts = [{f"{line} in {expression}": [f"self.assertIn({short_literal(line)}, {expression})"]} for line in lines[:6]]
    return {key: each for at, fact in enumerate(facts) for key, each in (minor(fact) if at else fact).items()}


@dataclass
class Viewpoint:
    # The one that the code ran on, which is written as `device_type`.
    device: str
    # Only the tests of a private API may look at what is private.
    sees_private: bool = False
    # By identity: the objects that the test has variables for.
    known: dict[int, str] = field(default_factory=dict)

    def know(self, variables: dict[str, Any]) -> None:
        for name, value in variables.items():
            if (
                name.isidentifier()
                and not isinstance(value, (int, float, str, type(None), torch.dtype))
                and short_literal(value) != "()"
            ):
                self.known.setdefault(id(value), name)

    def can_name(self, cls: type) -> bool:
        name = name_of(cls)
        return name is not None and (self.sees_private or "._" not in name)

    def of_device(self, expression: str, kind: str) -> Facts:
        """On the CPU, `cpu` may be the device under test or just the CPU. The stand-in tells which."""
        written = ["device_type"] * (kind in (self.device, "npu")) + [f'"{kind}"'] * (kind != "npu")
        return {expression: [equal(expression, each) for each in written]}

    def of_tensor(self, expression: str, tensor: torch.Tensor) -> Facts:
        if torch.nn.parameter.is_lazy(tensor):
            return {expression: [f"self.assertTrue(torch.nn.parameter.is_lazy({expression}))"]}
        facts = self.of_device(f"{expression}.device.type", tensor.device.type)
        if tensor.is_nested:
            return facts | self.facts(f"{expression}.unbind()", tensor.unbind())
        if tensor.layout != torch.strided:
            facts[f"{expression}.layout"] = [equal(f"{expression}.layout", str(tensor.layout))]
            return facts | values_of(f"{expression}.to_dense()", tensor.to_dense())
        flags = {f"{expression}.{name}": getattr(tensor, name) for name in ("requires_grad", "is_leaf")}
        flags[f"{expression}.is_contiguous()"] = tensor.is_contiguous()
        others = {key: [f"self.assertIs({key}, {flag})"] for key, flag in flags.items()}
        if tensor.is_leaf and tensor.grad is not None:
            others |= values_of(f"{expression}.grad", tensor.grad)
        tracked = {
            key: others.pop(key)
            for key in [f"{expression}.requires_grad"]
            if tensor.requires_grad and tensor.is_leaf and type(tensor) is torch.Tensor
        }
        return facts | values_of(expression, tensor) | tracked | minor(others)

    def attributes(self, value: Any) -> list[str]:
        cls = type(value)
        own = list(getattr(value, "_fields", None) or getattr(value, "__dict__", ()))
        bases = [base for base in cls.__mro__ if base is cls or base.__module__.startswith("torch")]
        computed = [name for base in bases for name, each in vars(base).items() if inspect.isdatadescriptor(each)]
        names = [name for name in dict.fromkeys(own + computed) if isinstance(name, str) and not name.startswith("__")]
        names = [name for name in names if not UNSTABLE.search(name) and not is_lacked(cls, name)]
        private = [name for name in names if name.startswith("_")]
        return [name for name in names if name not in private][:60] + private[:20] * self.sees_private

    def parts_of(self, expression: str, value: Any) -> Iterator[tuple[str, Any, bool]]:
        """Each with whether it is a minor one."""
        views = next((VIEWS[base.__name__] for base in type(value).__mro__ if base.__name__ in VIEWS), None)
        if views is None and isinstance(value, Mapping):
            keys = [key for key in value if short_literal(key) and not str(key).startswith("__")]
            if keys and len(keys) == len(value) and all(type(key) is str for key in keys) and len(str(keys)) < 120:
                yield f"sorted({expression})", sorted(keys), False
            elif len(value) <= MOST_COUNTED:
                yield f"len({expression})", len(value), False
            yield from ((f"{expression}[{short_literal(key)}]", value[key], False) for key in keys[:12])
            if value and not keys:
                yield f"list({expression}.values())", list(value.values()), False
            return
        if views is None and isinstance(value, (list, tuple, set, frozenset)) and not hasattr(value, "_fields"):
            if len(value) <= MOST_COUNTED or isinstance(value, (list, tuple)):
                yield f"len({expression})", len(value), False
            members = sorted(filter(None, map(short_literal, value))) if isinstance(value, (set, frozenset)) else []
            yield from ((f"{each} in {expression}", True, False) for each in members[:3])
            for index, each in enumerate(value[:6] if isinstance(value, (list, tuple)) else ()):
                yield f"{expression}[{index}]", each, index > 2
            return
        major, others = views or [f"{{}}.{name}" for name in self.attributes(value)], []
        if isinstance(value, torch.nn.Module):
            held = {**vars(value), **vars(value).get("_parameters", {}), **vars(value).get("_buffers", {})}
            names = [name for name in held if name[0] != "_" and not is_lacked(type(value), name)]
            major = major + [f"{{}}.{name}" for name in names if type(held[name]) is torch.Tensor]
            others = [*(f"{{}}.{name}" for name in names), "type({})", "[name for name, _ in {}.named_modules()]"]
        elif isinstance(value, torch.fx.Node):
            others = ["[each.name for each in {}.users]", "{}.next.name", "{}.meta", "{}.type"]
        elif views is None:
            others = ["len({})"] * hasattr(value, "__len__")
            writer = type(value).__str__ if type(value).__str__ is not object.__str__ else None
            (others if major and not writer else major).append("str({})")
        for view in dict.fromkeys([*major, *others]):
            with contextlib.suppress(Exception):
                part = eval(compiled_view(view), {"value": value})
                yield view.replace("{}", expression), part, view not in major or view.startswith("{}._")

    def facts(self, expression: str, value: Any, depth: int = 2) -> Facts:
        if value is None:
            return {expression: [f"self.assertIsNone({expression})"]}
        if isinstance(value, bool):
            # assertFalse would pass for None too.
            return {expression: [f"self.assertIs({expression}, {value})"]}
        if self.known.get(id(value), expression) != expression:
            # What gives back its input on the CPU may give a copy on the NPU.
            own = Viewpoint(self.device, self.sees_private).facts(expression, value) if depth == 2 else {}
            return own | {expression + IS: [f"self.assertIs({expression}, {self.known[id(value)]})"]}
        if isinstance(value, torch.Tensor):
            return self.of_tensor(expression, value)
        if isinstance(value, torch.device):
            return self.of_device(f"{expression}.type", value.type)
        if type(value) is str and value in ("cpu", "npu"):
            return self.of_device(expression, value)
        if (text := short_literal(value)) and not (isinstance(value, (set, dict)) and len(value) > MOST_COUNTED):
            return {
                expression: [f"self.assertIs({expression}, {text})" if callable(value) else equal(expression, text)]
            }
        if isinstance(value, str):
            return {} if " at 0x" in value else text_facts(expression, value)
        facts: Facts = {}
        if (
            not isinstance(value, (list, dict, torch.nn.Module))
            and type(value) is not tuple
            and self.can_name(type(value))
        ):
            of_type = {f"type({expression})": [f"self.assertIsInstance({expression}, {name_of(type(value))})"]}
            facts = of_type if depth == 2 else minor(of_type)
        is_container = isinstance(value, (list, tuple, Mapping)) or type(value).__name__ in VIEWS or is_dataclass(value)
        is_code = inspect.isroutine(value) or inspect.isclass(value) or inspect.ismodule(value)
        if depth >= (-1 if is_container else 1) and not is_code:
            for part, each, is_minor in itertools.islice(self.parts_of(expression, value), 80 if depth == 2 else 16):
                found = self.facts(part, each, depth - 1)
                # Sizes in bytes and the names of symbols change from release to release.
                varies = (type(each) is int and each > 255) or (
                    type(each) is str and bool(re.search(r"\bs\d+\b", each))
                )
                facts |= minor(found) if is_minor or varies or depth < 0 else found
        return facts


@functools.cache
def compiled_view(view: str) -> Any:
    return compile(view.replace("{}", "value"), __file__, "eval")


def values_of(expression: str, tensor: torch.Tensor) -> Facts:
    form = [equal(f"({expression}.shape, {expression}.dtype)", f"({tuple(tensor.shape)}, {tensor.dtype})")]
    with contextlib.suppress(Unwritable, RuntimeError):
        if tensor.is_quantized:
            return {expression: form} | values_of(f"{expression}.dequantize()", tensor.dequantize())
        if tensor.numel() <= 18:
            return {expression: [equal(f"{expression}.cpu()", tensor_literal(tensor)), *form]}
        last = equal(f"{expression}.flatten()[-4:].cpu()", tensor_literal(tensor.flatten()[-4:]))
        return {f"{expression}.values": [last], expression: form}
    return {expression: form}


def agreed(first: Facts, second: Facts) -> dict[str, str]:
    """What held in both runs."""
    common = {key: [line for line in lines if line in second.get(key, ())] for key, lines in first.items()}
    facts = {key: lines[0] for key, lines in common.items() if lines}
    same = [key.removesuffix(IS) for key in facts if key.endswith(IS) and key.removesuffix(IS).isidentifier()]
    return {
        key: line for key, line in facts.items() if key.endswith(IS) or not set(re.findall(r"\w+", key)) & set(same)
    }
