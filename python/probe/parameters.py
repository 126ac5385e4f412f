"""What a callable takes: from its signature, or for one written in C++, from its schema, stub or docstring."""

from __future__ import annotations

import ast
import contextlib
import functools
import inspect
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import torch

from .literals import short_literal
from .names import Api


@dataclass(frozen=True)
class Parameter:
    name: str
    annotation: str | None = None
    # As source, or "..." for one that has no literal. None if the parameter is required.
    default: str | None = None
    # "*" for *args, "**" for **kwargs, "keyword" for keyword-only, "position" for positional-only.
    passing: str = ""


def annotation_text(annotation: Any) -> str | None:
    if annotation is inspect.Parameter.empty:
        return None
    text = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
    return re.sub(r"ForwardRef\('([^']*)'\)", r"\1", text).replace("typing.", "").replace("~", "")


def from_signature(function: Any) -> list[Parameter] | None:
    try:
        found = inspect.signature(function).parameters.values()
    except (ValueError, TypeError):
        return None
    documentation = inspect.getdoc(function) or ""

    def documented(name: str) -> str | None:
        match = re.search(rf"^\s*{name} ?\(([^()]*)\):", documentation, re.MULTILINE)
        return match and re.sub(r",? or |, ", " | ", re.sub(r":\w+:|[`~]|,? optional", "", match[1]))

    passing = {0: "position", 2: "*", 3: "keyword", 4: "**"}
    return [
        Parameter(
            p.name,
            annotation_text(p.annotation) or documented(p.name),
            None if p.default is p.empty else short_literal(p.default) or "...",
            passing.get(p.kind, ""),
        )
        for p in found
    ]


def from_definition(text: str) -> list[Parameter] | None:
    """`text` is a parameter list in its brackets."""
    try:
        module = ast.parse(f"def f{re.sub(r'<[^<>]*>', '...', text)}: pass")
    except SyntaxError:
        return None
    arguments = cast(ast.FunctionDef, module.body[0]).args

    def parameter(node: ast.arg, default: ast.expr | None, passing: str) -> Parameter:
        is_unnamed = re.fullmatch(r"arg\d*", node.arg)
        return Parameter(
            node.arg,
            ast.unparse(node.annotation) if node.annotation else None,
            ast.unparse(default) if default else None,
            "position" if is_unnamed else passing,
        )

    positional = arguments.posonlyargs + arguments.args
    defaults = [None] * (len(positional) - len(arguments.defaults)) + arguments.defaults
    return [
        *(parameter(node, default, "") for node, default in zip(positional, defaults)),
        *([parameter(arguments.vararg, None, "*")] if arguments.vararg else []),
        *(parameter(node, default, "keyword") for node, default in zip(arguments.kwonlyargs, arguments.kw_defaults)),
    ]


@functools.cache
def stub(module: str) -> str:
    file = Path(torch.__file__).parent.joinpath(*module.split(".")[1:])
    found = [each for each in (file.with_suffix(".pyi"), file / "__init__.pyi") if each.is_file()]
    return found[0].read_text(encoding="utf-8") if found else ""


def from_text(function: Any, leaf: str, trusts_stub: bool = True) -> list[Parameter] | None:
    documented = re.search(
        rf"^(?:1\. )?(?:[\w.]+\.)?{leaf}(\(.*?\))(?: ?-> .*)?$", inspect.getdoc(function) or "", re.M
    )
    declared = re.search(
        rf"^def {leaf}(\(.*?\)) ->", stub(getattr(function, "__module__", None) or "torch"), re.M | re.S
    )
    found = (from_definition(match[1].replace("\\*", "*")) for match in (trusts_stub and declared, documented) if match)
    return next((each for each in found if each is not None), None)


def from_schemas(leaf: str) -> list[list[Parameter]]:
    packet = None if leaf.startswith("__") else getattr(torch.ops.aten, leaf, None)
    operators = [getattr(packet, name) for name in packet.overloads()] if hasattr(packet, "overloads") else []
    return [
        [
            Parameter(
                "input" if a.name == "self" else a.name,
                str(a.real_type).replace("SymInt", "int"),
                (short_literal(a.default_value) or "...") if a.has_default_value() else None,
                "keyword" if a.kwarg_only else "",
            )
            for a in op._schema.arguments
        ]
        for op in operators
        if torch._C._dispatch_has_kernel(op.name()) and not any(a.is_out for a in op._schema.arguments)
    ]


def overloads_of(api: Api) -> list[list[Parameter]]:
    """Without `self`. Empty where nothing says what the API takes."""
    function = api.function if api.kind != "class" else api.value
    found = from_signature(function)
    is_opaque = not found or all(p.passing in ("*", "**") for p in found if p.name != "self")
    if is_opaque and not inspect.isfunction(function):
        if (
            api.kind != "class"
            and (api.owner is torch.Tensor or not api.owner)
            and (schemas := from_schemas(getattr(function, "__name__", api.leaf)))
        ):
            return [each[api.kind == "method" :] for each in schemas]
        written = from_text(function.__init__, "__init__") if api.kind == "class" else None
        written = from_text(function, api.leaf) if written is None else written
        if written is not None:
            return [[p for p in written if p.name != "self"]]
    if is_opaque and api.kind == "class":
        with contextlib.suppress(StopIteration):
            inherited = (from_signature(vars(base).get("__init__")) for base in api.value.__mro__[:-1])
            return [next(each[1:] for each in inherited if each and any(not p.passing for p in each[1:]))]
    return [] if found is None else [found[api.kind == "method" :]]
