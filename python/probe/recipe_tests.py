"""Tests that the cookbook has for an API, with their expectations recorded."""

from __future__ import annotations

import re
import textwrap
from dataclasses import replace

from .arguments import instances, recipe_instances
from .cases import Case, record
from .cookbook import draft, recipes_for
from .literals import literal
from .names import Api
from .operators import is_operator
from .switches import switch_tests


def filled_in(api: Api, code: str) -> str | None:
    """None if the code asks for an instance that there is no way to make."""
    made = instances(api.subject, api.subject_name) if api.subject and "made(" in code else []
    for match in list(re.finditer(r"^( *)(?:(\w+)[\w, ]* = )?made\((\d)?\)$", code, re.MULTILINE))[::-1]:
        index = int(match[3] or 1) - 1
        if index >= len(made):
            return None
        making = "\n".join(made[index].set_up)
        # An instance that no recipe makes is named after its class.
        if match[2] and not re.search(rf"\b{match[2]}\b", making):
            making = re.sub(rf"^{re.escape(made[index].source)}(?= = )", match[2], making, flags=re.MULTILINE)
        code = code[: match.start()] + textwrap.indent(making, match[1]) + code[match.end() :]
    names = {"API": api.name, "CLASS": api.subject_name, "MEMBER": api.leaf}
    return re.sub(r"\b(API|CLASS)\b|MEMBER\b", lambda match: names[match[0]], code)


def abstract_tests(api: Api) -> list[Case]:
    """An abstract member does nothing but oblige subclasses to have it."""
    required = getattr(api.owner, "__abstractmethods__", ())
    if api.leaf not in required:
        return []
    others = sorted(set(required) - {api.leaf})
    members = f"dict.fromkeys({literal(others)}, lambda self: None)" if others else "{}"
    return [
        draft(
            "must_be_overridden",
            f'incomplete = type("Incomplete", ({api.parent_name},), {members})',
            f'with self.assertRaisesRegex(TypeError, "abstract.*{api.leaf}"):\n    incomplete()',
            f'complete = type("Complete", (incomplete,), {{"{api.leaf}": lambda self: None}})',
            "self.assertEqual(complete.__abstractmethods__, frozenset())",
        )
    ]


def instance_tests(api: Api) -> list[Case]:
    """A recipe's instances show how a class is made, where its signature may not."""
    made = recipe_instances(api.value, api.name) if api.kind == "class" and not is_operator(api) else []
    own = [each for each in made if f"{each.source} = {api.name}(" in each.set_up[0]]
    return [draft(f"makes_{each.label}", *each.set_up, f"record({each.source})") for each in own]


def recipe_tests(api: Api) -> list[Case]:
    recipes = recipes_for(api)
    bodies = [
        (name, filled_in(api, "\n".join(filter(None, [recipe.set_up, body]))))
        for recipe in recipes
        for name, body in recipe.tests.items()
    ]
    drafts = [draft(name, body) for name, body in bodies if body] or instance_tests(api)
    recorded = (
        record(replace(each, helpers=tuple(filled_in(api, text) or "" for text in each.helpers))) for each in drafts
    )
    return [test for test in recorded if test] or switch_tests(api)
