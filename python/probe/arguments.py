"""Values for a parameter, from its annotation, its default and its name. Each fits the annotation, if there is one."""

from __future__ import annotations

import ast
import contextlib
import enum
import functools
import inspect
import itertools
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Callable

import torch

from .cases import execute
from .cookbook import cookbook, draft, recipes_about
from .names import MISSING, Api, find, name_of, resolve
from .parameters import Parameter, overloads_of
from .samples import Call
from .sandbox import NEVER_CALLED
from .values import BY_NAME, BY_TYPE, CLASS_BY_NAME, NUMBERS, SYNONYMS, TENSOR_LISTS, TENSORS


@dataclass(frozen=True)
class Value:
    source: str
    # Blocks of code that must come first.
    set_up: tuple[str, ...] = ()
    label: str = ""


# A hook that changes nothing, and shows how it was called.
SPY = Value("lambda *args, **kwargs: calls.append(len(args))", ("calls = []",), "called")


def joined(template: str, *parts: Value) -> Value:
    return Value(
        template.format(*(each.source for each in parts)), tuple(line for each in parts for line in each.set_up)
    )


def variable_for(cls: type) -> str:
    word = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", cls.__name__)[-1].lower()
    return (
        word
        if len(word) > 3 and word not in ("dict", "list", "type", "range", "tuple", "result", "class")
        else "instance"
    )


def label_of(value: Value) -> str:
    """A few words for a test's name."""
    source = value.source
    if value.label or source in NUMBERS or re.fullmatch(r"-?[\d.e-]+", source):
        return value.label or NUMBERS.get(source, "negative" if source[0] == "-" else "other")
    if source in ("[]", "()", "{}", '""'):
        return "empty"
    if re.fullmatch(r'[A-Za-z_.\d]+|"[\w. ]+"', source) and not re.search("first|second", source):
        return "_".join(re.findall(r"[a-z]+\d*", source.rpartition(".")[2].lower())) or "other"
    made = re.match(r"torch\.(?:\w+\.)*(?!tensor|Size)(\w+)\(", source)
    return "_".join(re.findall(r"[A-Z]?[a-z]+", made[1])).lower() if made else "other"


@functools.cache
def works(value: Value) -> bool:
    with contextlib.suppress(Exception):
        return bool(execute(draft("", *dict.fromkeys(value.set_up), value.source), "npu"))
    return False


def calls_that_work(api: Api, callee: str, depth: int) -> list[Value]:
    """Of a constructor or a factory: with the arguments that it needs, with others, and with some options."""
    made: list[Value] = []
    for parameters in overloads_of(api)[:1]:
        needed = [p for p in parameters if is_needed(p, parameters)]
        on_npu = {p: Value("device_type") for p in parameters if p.name == "device" and p not in needed}
        pools = [candidates(p, api, depth + 1) or unknown_values(p) for p in needed]
        choices = (
            [*(tuple(pool[min(at, len(pool) - 1)] for pool in pools) for at in (0, 1)), *combinations(pools)[:12]]
            if all(pools)
            else []
        )
        calls = ((call_of(callee, given), given) for each in choices for given in [dict(zip(needed, each)) | on_npu])
        working = list(itertools.islice((each for each in calls if works(each[0])), 2))
        made = [replace(call, label=label) for (call, _), label in zip(working, ("", "other_arguments"))]
        extras = [p for p in parameters if p not in needed and not p.passing.startswith("*") and p.name[0] != "_"]
        for given in (each[1] for each in working[:1] if depth == 0):
            for p in extras[:6]:
                tried = (given | {p: value} for value in candidates(p, api, depth + 1)[:1] if p not in given)
                given = next((each for each in tried if works(call_of(callee, each))), given)
            made.append(replace(call_of(callee, given), label="options"))
    return list({(each.source, each.set_up): each for each in reversed(made)}.values())[::-1]


def unknown_values(parameter: Parameter) -> list[Value]:
    """A constructor mostly just keeps what it is given."""
    is_open = parameter.annotation is None or re.search("None|Optional", parameter.annotation)
    return [Value(each) for each in ("2", '"first"', "None")[2 if parameter.annotation else 0 :]] if is_open else []


def factories(cls: type, name: str) -> Iterator[Api]:
    """The static methods of a class, and the functions beside it, that say they give one."""
    holders = ((cls, name), (sys.modules.get(cls.__module__, sys), cls.__module__))
    for holder, prefix in holders:
        for leaf, member in sorted(vars(holder).items()):
            function = getattr(member, "__func__", member)
            if inspect.isfunction(function) and leaf[0] != "_" and not NEVER_CALLED.search(f"{prefix}.{leaf}"):
                returned = function.__annotations__.get("return")
                gives_one = returned is cls or (isinstance(returned, str) and returned in (cls.__name__, "Self"))
                if gives_one and (api := find(f"{prefix}.{leaf}")) and api.kind != "method":
                    yield api


def recipe_instances(cls: Any, name: str | None) -> list[Value]:
    for recipe, is_own in recipes_about(cls):
        # Code that does not name CLASS makes a subclass that stands in for this class alone.
        own = {label: code for label, code in recipe.instances.items() if is_own and "CLASS" not in code}
        shared = {label: code for label, code in recipe.instances.items() if "CLASS" in code}
        codes = (own or shared).items()
        if codes:
            return [Value(recipe.variable, (code.replace("CLASS", name or ""),), label) for label, code in codes]
    return []


@functools.cache
def instances(cls: Any, name: str | None = None, depth: int = 0) -> list[Value]:
    """Ways to make one: a recipe's, or else calls of its constructor, of a factory, or of a subclass's."""
    name = name or name_of(cls)
    variable = next((recipe.variable for recipe, _ in recipes_about(cls) if recipe.variable), variable_for(cls))
    if found := recipe_instances(cls, name):
        return found
    if not name or depth > 3 or NEVER_CALLED.search(f"{cls.__module__}.{cls.__name__}"):
        return []
    if issubclass(cls, enum.Enum) or hasattr(cls, "__members__"):
        return [Value(f"{name}.{member}", label=member.lower()) for member in list(cls.__members__)[:3]]
    if depth == 0 and tuple in cls.__bases__ and hasattr(cls, "_fields") and not vars(cls).get("__annotations__"):
        # A bare namedtuple takes any value for any field.
        fields = [", ".join(f'{each}="{word} {each}"' for each in cls._fields) for word in ("some", "other")]
        return [Value("entry", (f"entry = {name}({each})",), "other_fields") for each in fields]
    is_abstract = inspect.isabstract(cls) or vars(cls).get("_is_protocol", False)
    constructor = Api(name, None, cls, "class")
    subclasses = [each for each in type.__subclasses__(cls) if name_of(each) and depth]
    ways = itertools.chain[Callable[[], list[Value]]](
        []
        if is_abstract and depth
        else [lambda: calls_that_work(constructor, f"concrete({name})" if is_abstract else name, depth)],
        (
            functools.partial(calls_that_work, each, each.name, depth)
            for each in itertools.islice(factories(cls, name), 3)
        ),
        (functools.partial(instances, each, None, depth + 1) for each in subclasses[:3]),
    )
    made = next(filter(None, (way() for way in ways)), [])
    if depth:
        return made
    return [Value(variable, (*each.set_up, f"{variable} = {each.source}"), each.label) for each in made]


def is_needed(parameter: Parameter, among: list[Parameter]) -> bool:
    if parameter.passing == "*":
        return all(p.default is not None or p.passing.startswith("*") for p in among)
    return parameter.default is None and parameter.passing != "**"


def call_of(callee: str, given: dict[Parameter, Value]) -> Value:
    order = ("position", "", "*", "keyword", "**")
    ordered = sorted(given, key=lambda p: (p.default is not None and not p.passing, order.index(p.passing) > 1))
    given = {p: given[p] for p in ordered if given[p].source}

    def passed(p: Parameter) -> str:
        return f"{p.name}={{}}" if p.passing == "keyword" or (p.default is not None and not p.passing) else "{}"

    return joined(f"{callee.replace('{', '{{').replace('}', '}}')}({', '.join(map(passed, given))})", *given.values())


def meaning(text: str, api: Api) -> Any:
    """What a name in an annotation stands for."""
    function = api.value if api.kind == "class" else api.function
    home = sys.modules.get(getattr(function, "__module__", None) or getattr(api.parent, "__module__", ""), sys)
    found = resolve(text) if text.startswith("torch.") else vars(home).get(text, MISSING)
    if found is MISSING and not text.startswith("sympy."):
        # Imported for type checkers alone.
        leaf = text.rpartition(".")[2]
        known = (
            name
            for recipe in cookbook()[0]
            if recipe.instances
            for name in recipe.pattern.pattern.replace("\\", "").split("|")
        )
        near = [f"{api.parent_name}.{leaf}", *(each for each in known if each.endswith(f".{leaf}")), f"torch.{text}"]
        near += [
            f"{name}.{leaf}"
            for name, module in list(sys.modules.items())
            if name.startswith("torch.") and inspect.ismodule(module) and leaf in vars(module)
        ]
        found = next((value for value in map(resolve, near) if inspect.isclass(value)), MISSING)
    return found


def of_type(node: ast.expr, name: str, api: Api, depth: int) -> list[Value]:
    def inner(each: ast.expr) -> list[Value]:
        is_item = isinstance(node, ast.Subscript) and kind not in ("optional", "union") and leaf_is(each, "any")
        return of_type(each, name.removesuffix("s") if is_item else name, api, depth)

    if isinstance(node, ast.Constant):
        return annotated(node.value, name, api, depth) if isinstance(node.value, str) else []
    if isinstance(node, ast.BinOp):
        return interleaved([inner(node.left), inner(node.right)])
    head = ast.unparse(node.value if isinstance(node, ast.Subscript) else node)
    leaf = head.rpartition(".")[2].lstrip("_")
    kind = SYNONYMS.get(leaf.lower(), leaf.lower())
    if isinstance(node, ast.Subscript):
        items = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        if kind in ("optional", "union"):
            return interleaved([inner(each) for each in items])
        if kind == "literal":
            return [Value(ast.unparse(each).replace("'", '"')) for each in items]
        if kind == "type":
            return [Value(each) for each in [name_of(meaning(ast.unparse(items[0]), api))] if each]
        if kind == "tuple" and ast.unparse(items[-1]) != "...":
            pools = [inner(each) for each in items]
            template = f"({', '.join(['{}'] * len(items))}{',' * (len(items) == 1)})"
            return (
                [joined(template, *(pool[turn % len(pool)] for pool in pools)) for turn in (0, 1)] if all(pools) else []
            )
        if kind == "list" and leaf_is(items[0], "tensor"):
            return [Value(each) for each in TENSOR_LISTS]
        if kind in ("list", "tuple", "set") and not (leaf_is(items[0], "int") and by_name(name, "list")):
            pool, (start, end) = inner(items[0]), {"list": "[]", "tuple": "()", "set": ("{{", "}}")}[kind]
            pair = [joined(f"{start}{{}}, {{}}{end}", *pool[:2])] if len(pool) > 1 and not pool[1].set_up else []
            return [*pair, *(joined(f"{start}{{}}{',' * (kind == 'tuple')}{end}", each) for each in pool[:2])]
        if kind == "dict" and len(items) == 2:
            keys, values = of_type(items[0], "key", api, depth), of_type(items[1], "value", api, depth)
            return [joined("{{{}: {}}}", *pair) for pair in zip(keys[:2], itertools.cycle(values))] or [Value("{}")]
    if kind in ("optional", "union", "none", "nonetype"):
        return []
    if kind == "callable" and re.search(r"hook|callback|handler|listener", name):
        return [SPY, *map(Value, BY_TYPE[kind])]
    if kind in BY_TYPE:
        return by_name(name, kind) or [Value(each) for each in BY_TYPE[kind]]
    found = meaning(head, api)
    if inspect.isclass(found) and not hasattr(found, "__origin__"):
        # What takes a symbolic number takes a plain one too.
        plain = {"SymInt": "int", "SymBool": "bool", "SymFloat": "float"}.get(found.__name__)
        return [*instances(found, depth=depth + 1), *map(Value, BY_TYPE[plain][:2] if plain else ())]
    if type(found).__name__ == "TypeVar" or re.fullmatch(r"[A-Z]", leaf):
        return annotated("Any", name, api, depth)
    # An alias for a union or a generic.
    return annotated(str(found), name, api, depth + 1) if hasattr(found, "__args__") and depth < 3 else []


def leaf_is(node: ast.expr, kind: str) -> bool:
    leaf = ast.unparse(node).rpartition(".")[2].lstrip("_").lower()
    return SYNONYMS.get(leaf, leaf) == kind


def interleaved(pools: list[list[Value]]) -> list[Value]:
    return [each for row in itertools.zip_longest(*pools) for each in row if each]


def annotated(annotation: str, name: str, api: Api, depth: int) -> list[Value]:
    try:
        return of_type(ast.parse(annotation.replace("~", ""), mode="eval").body, name, api, depth)
    except SyntaxError:
        return []


def by_name(name: str, kind: str) -> list[Value]:
    rows = (
        values for pattern, each, values in BY_NAME if kind in (each, "any") and re.fullmatch(pattern, name.lstrip("_"))
    )
    return [Value(each) for each in next(rows, ())]


def given_by_recipe(parameter: Parameter, api: Api) -> list[Value]:
    own = [recipe for recipe in cookbook()[0] if recipe.arguments and recipe.matches(api.name)]
    for recipe in [*own, *(each for each, _ in (recipes_about(api.subject) if api.subject else ()))]:
        for key in (f"{api.leaf}.{parameter.name}", parameter.name):
            if key in recipe.arguments:
                return [Value(each, (recipe.set_up,) * bool(recipe.set_up)) for each in recipe.arguments[key]]
    return []


def candidates(parameter: Parameter, api: Api, depth: int = 0) -> list[Value]:
    name, annotation, default = parameter.name, parameter.annotation, parameter.default
    found = given_by_recipe(parameter, api)
    if not found and annotation in ("Any", "object", "Optional[Any]", "Any | None"):
        found = by_name(name, "any")
    if not found and annotation:
        found = annotated(annotation, name, api, depth)
    if not found and default not in (None, "None", "...") and not annotation:
        kind = (
            "bool"
            if default in ("True", "False")
            else "int"
            if default.lstrip("-").isdigit()
            else "float"
            if re.fullmatch(r"-?[\d.e-]+", default)
            else ""
        )
        found = annotated(kind, name, api, depth) if kind else []
    # A type that is not understood may be one that the name's usual value is not of.
    if not found and not annotation:
        found = by_name(name, "any")
        for pattern, kind in CLASS_BY_NAME:
            found = found or (annotated(kind, name, api, depth) if re.fullmatch(pattern, name.lstrip("_")) else [])
    if parameter.passing == "*" and not given_by_recipe(parameter, api):
        is_open = name == "args" and annotation in (None, "Any")
        found = [Value(each) for each in TENSORS[::2]] if is_open else found
        pair = [joined("{}, {}", *found[:2])] if len(found) > 1 else []
        # Such a constructor passes its arguments on, and mostly needs none.
        found = [Value("")] if is_open and api.kind == "class" else [*pair, *found, Value("")]
    return [each for each in dict.fromkeys(found) if each.source != default][:7]


def combinations(pools: list[list[Any]]) -> list[tuple[Any, ...]]:
    """The likeliest first."""
    choices: list[tuple[int, ...]] = [()]
    for pool in pools:
        longer = [(*choice, at) for choice in choices for at in range(len(pool))]
        choices = sorted(longer, key=lambda each: sum(each))[:100]
    return [tuple(pool[at] for pool, at in zip(pools, choice)) for choice in choices]


def unlike(pools: list[list[Value]]) -> list[list[Value]]:
    """Two parameters of one type start with different values."""
    turns = [pools[:at].count(pool) % max(len(pool), 1) for at, pool in enumerate(pools)]
    return [pool[turn:] + pool[:turn] for pool, turn in zip(pools, turns)]


def built_calls(api: Api) -> Iterator[Call]:
    """For an operator or a layer that no database or example calls."""

    def evaluated(owner: Api, limit: int) -> Iterator[Call]:
        for parameters in overloads_of(owner)[:4]:
            needed = [p for p in parameters if is_needed(p, parameters)]
            extras = [
                {p: value}
                for p in parameters
                if p not in needed and not p.passing.startswith("*")
                for value in candidates(p, owner)[:1]
            ]
            chosen = [dict(zip(needed, each)) for each in combinations([candidates(p, owner) for p in needed])[:limit]]
            for given in [*chosen, *(chosen[0] | extra for extra in extras[:4] if chosen)]:
                call = call_of("_call", given)
                try:
                    yield execute(
                        draft("", *dict.fromkeys(call.set_up), f"made = {call.source}"),
                        "cpu",
                        _call=lambda *args, **kwargs: Call(list(args), kwargs),
                    )["made"]
                except Exception:
                    continue

    if api.is_about(torch.nn.Module):
        forward = Api(f"{api.subject_name}.forward", api.subject, api.subject.forward, "method")
        for made in evaluated(Api(api.subject_name, None, api.subject, "class"), 2):
            for call in evaluated(forward, 1):
                for shape in ((3, 2), (2, 2, 4), (2, 2, 4, 4), (2, 2, 4, 4, 4)):
                    first = (
                        [torch.ones(shape)] if call.args and isinstance(call.args[0], torch.Tensor) else call.args[:1]
                    )
                    yield Call([*first, *call.args[1:]], call.kwargs, made)
        return
    for call in evaluated(api, 12):
        yield Call([torch.ones(2, 2), *call.args], call.kwargs) if api.owner else call
