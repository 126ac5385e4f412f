"""Reads recipes/*.py: what families of APIs need around them before they can be tested. See docs/apis.md."""

from __future__ import annotations

import ast
import functools
import io
import re
import textwrap
import tokenize
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

from .cases import Case, block
from .names import Api, name_of


@dataclass
class Recipe:
    name: str
    pattern: re.Pattern[str]
    set_up: str = ""
    tests: dict[str, str] = field(default_factory=dict)
    # By label: code that leaves an instance in `variable`.
    instances: dict[str, str] = field(default_factory=dict)
    variable: str = ""
    # By `parameter` or `member.parameter`: values for it.
    arguments: dict[str, list[str]] = field(default_factory=dict)

    def matches(self, *names: str) -> bool:
        return any(self.pattern.fullmatch(name) for name in names)


def plain(source: str) -> str:
    """With each statement on one line, and without what is there for Ruff and ty."""
    lines, depth = source.split("\n"), 0
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        row = token.start[0] - 1
        depth += token.type == tokenize.OP and (token.string in "([{") - (token.string in ")]}")
        if token.type == tokenize.COMMENT:
            lines[row] = lines[row][: token.start[1]].rstrip()
        elif token.type == tokenize.NL and depth:
            lines[row] += "\0"
    text = re.sub(r"(?<=[([{])\0\n *|,?\0\n *(?=[)\]}])", "", "\n".join(lines))
    text = re.sub(r": Any(?: (=) |(?=[,)]))| -> \w+(?=:)", lambda match: match[1] or "", re.sub(r"\0\n *", " ", text))
    return re.sub(r"(?<![\w.])npu\.", "torch.npu.", text)


def parse_recipe(node: ast.ClassDef, lines: list[str]) -> Recipe:
    def pattern(text: str) -> str:
        return text.replace(".", r"\.").replace("*", r"[\w.]*").replace("{", "(").replace("}", ")").replace(",", "|")

    def written(each: ast.expr) -> str:
        return lines[each.lineno - 1][each.col_offset : each.end_col_offset]

    about = ast.literal_eval(next(each.value for each in node.body if isinstance(each, ast.Assign)))
    recipe = Recipe(node.name, re.compile("|".join(map(pattern, [about] if isinstance(about, str) else about))))
    for method in (each for each in node.body if isinstance(each, ast.FunctionDef)):
        (verb, _, name), last = method.name.partition("_"), method.body[-1]
        returned = last.value if isinstance(last, ast.Return) else None
        code = block("\n".join(lines[method.lineno : last.lineno - 1 if returned else last.end_lineno]))
        if method.name == "set_up":
            recipe.set_up = code
        elif verb == "test":
            recipe.tests[name] = code
        elif verb == "make" and returned:
            recipe.variable, recipe.instances[name] = written(returned).partition(",")[0], code
        elif verb == "give" and isinstance(returned, ast.Dict):
            for keys, values in zip(returned.keys, returned.values):
                given = [written(each) for each in cast(ast.List, values).elts]
                recipe.arguments.update(dict.fromkeys(ast.literal_eval(keys or "").split(), given))
        else:
            raise ValueError(f"no such part of a recipe: {node.name}.{method.name}")
    return recipe


@functools.cache
def cookbook() -> tuple[list[Recipe], dict[str, str]]:
    """The recipes, and by name the helpers that they share."""
    recipes, helpers = [], {}
    for file in sorted(Path(__file__).with_name("recipes").glob("*.py")):
        source = plain(file.read_text(encoding="utf-8")) if file.stem != "kit" else ""
        lines = source.split("\n")
        for node in ast.parse(source).body:
            if isinstance(node, ast.ClassDef) and [ast.unparse(each) for each in node.bases] == ["Recipe"]:
                recipes.append(parse_recipe(node, lines))
            elif isinstance(node, (ast.ClassDef, ast.FunctionDef)):
                helpers[node.name] = textwrap.dedent("\n".join(lines[node.lineno - 1 : node.end_lineno]))
    return recipes, helpers


def names_in(code: str) -> set[str]:
    return set(re.findall(r"(?<![\w.\"])\w+\b(?![=\"])", code))


def helpers_in(code: str) -> tuple[str, ...]:
    helpers = cookbook()[1]
    used: set[str] = set()
    while new := (names_in(code) & helpers.keys()) - used:
        used |= new
        code = "\n".join(helpers[name] for name in new)
    return tuple(text for name, text in helpers.items() if name in used)


def draft(name: str, *parts: str) -> Case:
    body = "\n".join(part for part in parts if part)
    return Case(name, body, helpers_in(body))


def class_names(cls: type) -> list[str]:
    return [name_of(cls) or "", f"{cls.__module__}.{cls.__name__}"]


@functools.cache
def own_recipes(cls: type) -> list[Recipe]:
    names = class_names(cls)
    return [each for each in cookbook()[0] if each.matches(*names)]


def recipes_about(cls: type) -> Iterator[tuple[Recipe, bool]]:
    """Those of a class and then of its bases, each with whether it is the class's own."""
    return ((each, base is cls) for base in cls.__mro__ for each in own_recipes(base))


def recipes_for(api: Api) -> list[Recipe]:
    """The nearest with tests: an API's own hide those of the member that it overrides."""
    suffix = f".{api.leaf}" if api.kind != "class" else ""
    levels = [[api.name, name_of(api.value) or "", f"shared_dict{suffix}" * isinstance(api.parent, dict)]]
    levels += [[name + suffix for name in class_names(base)] for base in (api.subject.__mro__ if api.subject else ())]
    found = ([each for each in cookbook()[0] if each.tests and each.matches(*names)] for names in levels)
    return next(filter(None, found), [])
