"""Reads recipes/*.txt: what APIs need around them before they can be tested. docs/apis.md gives the format."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from .cases import Case, block
from .names import Api, name_of


@dataclass
class Recipe:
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


def sections(text: str) -> Iterator[tuple[str, str]]:
    """Each line that is not indented, with the indented lines below it."""
    for part in re.split(r"\n(?=\S)", text):
        head, _, body = part.partition("\n")
        if head and not head.startswith("#"):
            yield head, body


def parse_recipe(head: str, body: str) -> Recipe:
    def pattern(text: str) -> str:
        return text.replace(".", r"\.").replace("*", r"[\w.]*").replace("{", "(").replace("}", ")").replace(",", "|")

    recipe = Recipe(re.compile("|".join(map(pattern, head.removeprefix("for ").removesuffix(":").split()))))
    for line, code in sections(block(body)):
        (verb, *words), values = line.partition(":")[0].split(), line.partition(":")[2]
        if verb == "setup":
            recipe.set_up = block(code)
        elif verb == "test":
            recipe.tests[words[0]] = block(code)
        elif verb == "make":
            recipe.variable, recipe.instances[words[1]] = words[0], block(code)
        elif verb == "give":
            recipe.arguments.update(dict.fromkeys(words, [each.strip() for each in values.split(" | ")]))
        else:
            raise ValueError(f"no such part of a recipe: {line}")
    return recipe


@functools.cache
def cookbook() -> tuple[list[Recipe], dict[str, str]]:
    """The recipes, and by name the helpers that they share."""
    recipes, helpers = [], {}
    for file in sorted(Path(__file__).with_name("recipes").glob("*.txt")):
        for head, body in sections(file.read_text(encoding="utf-8")):
            if head.startswith("for "):
                recipes.append(parse_recipe(head, body))
            else:
                helpers[re.findall(r"\w+", head)[1]] = f"{head}\n{body.rstrip()}"
    return recipes, helpers


def helpers_in(code: str) -> tuple[str, ...]:
    """In the order of the cookbook, which defines each before those that use it."""
    helpers = cookbook()[1]
    used: set[str] = set()
    while new := {name for name in re.findall(r"(?<![\w.\"])\w+\b(?![=\"])", code) if name in helpers} - used:
        used |= new
        code = "\n".join(helpers[name] for name in new)
    return tuple(text for name, text in helpers.items() if name in used)


def draft(name: str, *parts: str) -> Case:
    body = "\n".join(part for part in parts if part)
    return Case(name, body, helpers_in(body))


def class_names(cls: type) -> list[str]:
    return [name_of(cls) or "", f"{cls.__module__}.{cls.__name__}"]


def recipes_about(cls: type) -> Iterator[tuple[Recipe, bool]]:
    """Those of a class and then of its bases, each with whether it is the class's own."""
    for base in cls.__mro__:
        yield from ((each, base is cls) for each in cookbook()[0] if each.matches(*class_names(base)))


def recipes_for(api: Api) -> list[Recipe]:
    """The nearest with tests: an API's own hide those of the member that it overrides."""
    suffix = f".{api.leaf}" if api.kind != "class" else ""
    levels = [[api.name, name_of(api.value) or ""]]
    levels += [[name + suffix for name in class_names(base)] for base in (api.subject.__mro__ if api.subject else ())]
    found = ([each for each in cookbook()[0] if each.tests and each.matches(*names)] for names in levels)
    return next(filter(None, found), [])
