"""Reads an API's source for the values that its branches need."""

from __future__ import annotations

import ast
import contextlib
import functools
import inspect
import re
import sys
import textwrap
from dataclasses import dataclass, field, replace
from typing import Any

import torch

from .arguments import Value, annotated, candidates, instances, interleaved, joined, label_of
from .audit.source import NOT_EAGER
from .literals import short_literal
from .names import Api, find, instance_attributes, name_of, resolve
from .parameters import Parameter, overloads_of
from .sandbox import NEVER_CALLED
from .values import BY_TYPE, TENSORS, USUAL_CLASSES, WRONG_VALUES

MOST_VALUES = 18
OTHER_VENDOR = re.compile(r"(?i)cuda|cudnn|mps|xpu|mtia|rocm|hip|nccl|xla|fbcode")


@dataclass
class Needs:
    """What the source compares one variable with, and does to it."""

    constants: list[Any] = field(default_factory=list)
    classes: list[type] = field(default_factory=list)
    attributes: set[str] = field(default_factory=set)
    is_called: bool = False
    is_iterated: bool = False


def functions_of(api: Api) -> list[Any]:
    """Its own Python functions."""
    if api.kind == "class":
        members = ("__new__", "__init__", "__post_init__", "__call__", "__enter__", "__exit__")
        found = [getattr(api.value, each, None) for each in members]
    else:
        found = [getattr(api.value, "fget", None) or getattr(api.value, "__func__", api.value)]
    functions = [inspect.unwrap(each) for each in found if inspect.isroutine(each)]
    own = [each for each in functions if inspect.isfunction(each) and str(each.__module__).startswith("torch")]
    return [each for each in own if each.__name__ != "_wrapped_call_impl"]


def meaning_of(node: ast.expr, function: Any) -> list[Any]:
    """Of a constant, a global, or a collection of those. Nothing is called."""
    if isinstance(node, (ast.Tuple, ast.List, ast.Set)):
        return [value for each in node.elts for value in meaning_of(each, function)]
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
        return meaning_of(node.left, function) + meaning_of(node.right, function)
    with contextlib.suppress(Exception):
        if all(
            isinstance(each, (ast.Name, ast.Attribute, ast.Constant, ast.UnaryOp, ast.USub, ast.Load))
            for each in ast.walk(node)
        ):
            value = eval(ast.unparse(node), dict(function.__globals__))
            if isinstance(value, (set, frozenset)):
                return sorted(value, key=str)[:3]
            return list(value)[:3] if isinstance(value, (tuple, list, dict)) else [value]
    return []


def note_needs(function: Any, tree: ast.AST, needs: dict[str, Needs]) -> None:
    def of(node: ast.expr) -> Needs:
        return needs.setdefault(ast.unparse(node), Needs())

    for node in ast.walk(tree):
        if isinstance(node, ast.Compare):
            for one, other in zip([node.left, *node.comparators], node.comparators):
                is_order = isinstance(node.ops[0], (ast.Lt, ast.LtE, ast.Gt, ast.GtE))
                for variable, constant in ((one, other), (other, one)):
                    for value in meaning_of(constant, function):
                        is_type = isinstance(variable, ast.Call) and ast.unparse(variable.func) == "type"
                        if is_type and isinstance(variable, ast.Call) and inspect.isclass(value):
                            of(variable.args[0]).classes.append(value)
                        near = [value - 1, value + 1] if is_order and type(value) in (int, float) else []
                        of(variable).constants += [value, *near]
        elif isinstance(node, ast.Call):
            of(node.func).is_called = True
            if ast.unparse(node.func) in ("isinstance", "issubclass") and len(node.args) == 2:
                classes = [each for each in meaning_of(node.args[1], function) if inspect.isclass(each)]
                (
                    of(node.args[0]).classes if ast.unparse(node.func) == "isinstance" else of(node.args[0]).constants
                ).extend(classes)
            elif isinstance(node.func, ast.Attribute) and node.func.attr in (
                "startswith",
                "endswith",
                "split",
                "rsplit",
            ):
                parts = [each for arg in node.args[:1] for each in meaning_of(arg, function) if type(each) is str]
                shape = {"startswith": "{}first", "endswith": "first{}"}.get(node.func.attr, "first{}second")
                of(node.func.value).constants += map(shape.format, parts)
        elif isinstance(node, ast.Attribute):
            of(node.value).attributes.add(node.attr)
        elif isinstance(node, (ast.For, ast.comprehension)):
            of(node.iter).is_iterated = True


@functools.cache
def needs_of(api: Api) -> dict[str, Needs]:
    """By the source of a variable or an expression. A helper that is handed a parameter speaks for it too."""
    needs: dict[str, Needs] = {}
    for function in functions_of(api):
        tree = tree_of(function)
        note_needs(function, tree, needs)
        for call in (each for each in ast.walk(tree) if isinstance(each, ast.Call) and isinstance(each.func, ast.Name)):
            helper = function.__globals__.get(ast.unparse(call.func))
            if inspect.isfunction(helper):
                inner: dict[str, Needs] = {}
                note_needs(helper, tree_of(helper), inner)
                for given, name in zip(call.args, helper.__code__.co_varnames):
                    if name in inner and ast.unparse(given) not in needs:
                        needs[ast.unparse(given)] = inner[name]
    return needs


def tree_of(function: Any) -> ast.AST:
    try:
        return ast.parse(textwrap.dedent(inspect.getsource(function)))
    except (OSError, SyntaxError, TypeError):
        return ast.Pass()


def signatures_of(api: Api) -> list[list[Parameter]]:
    """Its own or, if it only passes `*args` on, those of the function that gets them."""
    own = overloads_of(api)
    for function in functions_of(api)[:1] if own and own[0] and all(p.passing.startswith("*") for p in own[0]) else ():
        for call in (each for each in ast.walk(tree_of(function)) if isinstance(each, ast.Call)):
            callees = meaning_of(call.func, function) if call.args and isinstance(call.args[0], ast.Starred) else []
            if callees and (name := name_of(callees[0])) and (callee := find(name)):
                return overloads_of(callee) or own
    return own


def of_constants(constants: list[Any]) -> list[Value]:
    return [Value(text) for text in dict.fromkeys(map(short_literal, constants)) if text and "cuda" not in text]


def of_classes(classes: list[type], name: str, api: Api, most: int = 2) -> list[Value]:
    named = ((name_of(each) or each.__name__) for each in dict.fromkeys(classes))
    return interleaved([annotated(each, name, api, 0)[:most] for each in list(named)[:8]])


def by_use(needs: Needs, name: str, api: Api) -> list[Value]:
    """Values that have the attributes which the source reads."""
    if needs.is_called:
        return annotated("Callable", name, api, 0)
    classes = [eval(each) if "." not in each else resolve(each) for each in USUAL_CLASSES] if needs.attributes else []
    fitting = [each for each in classes if inspect.isclass(each) and needs.attributes <= members_of(each)]
    return of_classes(fitting[:3], name, api) or (annotated("list", name, api, 0) if needs.is_iterated else [])


@functools.cache
def members_of(cls: type) -> set[str]:
    return {*dir(cls), *instance_attributes(cls)}


def items_for(api: Api, name: str, like: str) -> list[Value]:
    """Containers of what the source tests its other variables for, since those mostly come out of a parameter."""
    classes = [cls for key, needs in needs_of(api).items() if key != name for cls in needs.classes]
    items = [*of_classes(classes, name, api, 1), Value("3")] if classes else []
    if any("requires_grad" in needs.attributes for needs in needs_of(api).values()):
        items.insert(0, Value("torch.tensor([2.0], device=device_type, requires_grad=True) * 3", label="a_non_leaf"))
    shape = {"[": "[{}]", "(": "({},)", "{": '{{"first": {}}}', "*": "{}"}[like[0]]
    return [replace(joined(shape, each), label=f"holding_{label_of(each)}") for each in items[:6]]


@functools.cache
def values_for(parameter: Parameter, api: Api) -> list[Value]:
    """Those that fit it and are likeliest, and then those that the source asks about."""
    name = parameter.name
    usual = candidates(parameter, api)
    needs = needs_of(api).get(name, Needs())
    if parameter.passing.startswith("*"):
        others = [*items_for(api, name, "*"), *map(Value, ("None", TENSORS[3], "torch.tensor(2.0)"))]
        is_open = parameter.passing == "*" and len(usual) > 2 and any(each.classes for each in needs_of(api).values())
        return usual + [replace(joined("{}, {}", usual[1], each), label=label_of(each)) for each in others if is_open]
    # A host may have one NPU alone.
    constants = [each for each in needs.constants if not (name == "device" and type(each) is int and each > 0)]
    asked = [*of_constants(constants), *of_classes(needs.classes, name, api)]
    is_open = parameter.annotation in (None, "Any", "object")
    if is_open or not usual:
        used = [] if needs.classes else by_use(needs, name, api)
        anything = [Value(each) for each in BY_TYPE["any"]] if parameter.default is None or used == usual == [] else []
        usual = [*used, *usual] if is_open and usual[:1] == anything[:1] else [*usual, *used]
        if not usual:
            usual = [each for each in asked if each.source != "None"] or (anything if is_open else [])
    first = usual[0].source if usual else ""
    more = []
    if any(each.source.startswith("torch.tensor(") for each in usual[:2]) and (
        functions_of(api) or api.leaf.startswith("is_")
    ):
        more = [replace(each, source=each.set_up[0].partition(" = ")[2], set_up=()) for each in instances(torch.Tensor)]
        # Most functions do nothing with a meta tensor, which shows nothing.
        more = [each for each in more if "meta" not in each.label or "is_meta" in needs.attributes]
    elif first == TENSORS[0]:
        more = [Value(TENSORS[1])]
    elif first[:1] in ("[", "(", "{") and first:
        more = items_for(api, name, first)
    elif first.startswith('"'):
        others = (each for other in needs_of(api).values() for each in other.constants)
        documented = re.findall(r"""["']([a-z_]{3,20})["']""", inspect.getdoc(api.value) or "")
        more = of_constants([each for each in (*others, *documented) if type(each) is str and len(each) > 1])
    if parameter.default != "None" and re.search(r"None|Optional", parameter.annotation or ""):
        asked.append(Value("None"))
    found = [
        each for each in dict.fromkeys([*usual[:2], *asked, *usual[2:], *more]) if each.source != parameter.default
    ]
    # An annotation may refuse None where the source still asks about it.
    return sorted(found, key=lambda each: each.source == "None")[: MOST_VALUES * 2 if asked[8:] else MOST_VALUES]


@functools.cache
def patches_for(api: Api) -> list[Value]:
    """Mocks of what its conditions ask of the world: a flag, or a function with no argument."""
    found = []
    for function in functions_of(api):
        tests = [each.test for each in ast.walk(tree_of(function)) if isinstance(each, (ast.If, ast.IfExp))]
        nodes = [each for test in tests if not NOT_EAGER.search(ast.unparse(test)) for each in ast.walk(test)]
        called = [each.func for each in nodes if isinstance(each, ast.Call) and not (each.args or each.keywords)]
        for node in (each for each in nodes if isinstance(each, (ast.Name, ast.Attribute))):
            name = node.attr if isinstance(node, ast.Attribute) else node.id
            holders = (
                meaning_of(node.value, function)
                if isinstance(node, ast.Attribute)
                else [sys.modules[function.__module__]]
            )
            home = getattr(holders[0], "__name__", "") if holders and inspect.ismodule(holders[0]) else ""
            if not home.startswith("torch") or home.startswith("torch_npu") or (name[0] == "_" and not api.is_private):
                continue
            value = getattr(holders[0], name, None)
            with contextlib.suppress(Exception):
                answer = value() if node in called and value and not NEVER_CALLED.search(f"{home}.{name}") else value
                if (
                    isinstance(answer, bool)
                    and (node in called or not callable(value))
                    and not OTHER_VENDOR.search(home + name)
                ):
                    given = f"return_value={not answer}" if node in called else str(not answer)
                    label = f"{'unless' if answer else 'when'}_{name.strip('_').lower()}"
                    found.append(Value(f'unittest.mock.patch.object({home}, "{name}", {given})', label=label))
    return list(dict.fromkeys(found))[:6]


def wrong_values(parameter: Parameter, api: Api, right: Value | None) -> list[Value]:
    """Those that it may refuse."""
    source = right.source if right else parameter.default or ""
    found = [Value(wrong, label=label) for pattern, label, wrong in WRONG_VALUES if re.fullmatch(pattern, source)]
    if needs_of(api).get(parameter.name, Needs()).classes:
        other = "1.5" if source.startswith('"') else '"text"'
        found += [Value(other, label="another_type"), Value("object()", label="another_type")]
    return found
