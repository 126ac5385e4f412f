"""Where an error came from, as far as the source tells. A gap excuses only an error whose origins name it."""

from __future__ import annotations

import ast
import linecache
import traceback
from collections.abc import Iterator

Function = (ast.FunctionDef, ast.AsyncFunctionDef)
Condition = (ast.If, ast.While)


def _names(node: ast.AST) -> set[str]:
    """Variables, and attributes of the test's instance or class."""
    names = set()
    for each in ast.walk(node):
        if isinstance(each, ast.Name) and each.id not in ("self", "cls", "torch", "torch_npu"):
            names.add(each.id)
        elif isinstance(each, ast.Attribute) and ast.unparse(each.value) in ("self", "cls"):
            names.add(each.attr)
    return {name for name in names if not name.startswith("assert")}


def _bound(node: ast.AST) -> set[str]:
    """The names that a statement assigns, or may change by calling a method."""
    if isinstance(node, (*Function, ast.ClassDef)):
        return {node.name}
    if isinstance(node, ast.ImportFrom):
        return {each.asname or each.name for each in node.names}
    if isinstance(node, ast.Assign):
        return {name for target in node.targets for name in _names(target)}
    if isinstance(node, (ast.AugAssign, ast.AnnAssign, ast.For)):
        return _names(node.target)
    if isinstance(node, ast.withitem):
        return _names(node.optional_vars or node.context_expr)
    return _names(node.value) if isinstance(node, ast.Expr) and "assert" not in ast.unparse(node) else set()


def _holds(node: ast.AST, line: int) -> bool:
    return getattr(node, "lineno", 0) <= line <= getattr(node, "end_lineno", 0)


def _reachable(node: ast.AST, line: int) -> Iterator[ast.AST]:
    """The file, less its other tests and what this one had yet to run."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, Function) and child.name.startswith("test"):
            inner = ast.walk(child) if _holds(child, line) else ()
            yield from (each for each in inner if each is not child and getattr(each, "lineno", 0) <= line)
        else:
            yield child
            yield from _reachable(child, line)


def _slice(file: str, line: int) -> list[str]:
    """The statement at a line, the conditions and loops over it, and all that gave their variables a value."""
    try:
        nodes = list(_reachable(ast.parse("".join(linecache.getlines(file))), line))
    except SyntaxError:
        return []
    around = [each for each in nodes if isinstance(each, ast.stmt) and _holds(each, line)]
    found: list[ast.AST] = [*around[-1:], *(each.test for each in around if isinstance(each, Condition))]
    found.extend(each.iter for each in around if isinstance(each, ast.For))
    rest = [(each, _bound(each)) for each in nodes if each not in around]
    for node in found:
        used = _names(node)
        found.extend(each for each, bound in rest if bound & used)
        rest = [(each, bound) for each, bound in rest if bound and not bound & used]
    return [ast.unparse(each) for each in found]


def origins_of(error: BaseException) -> str:
    """The messages of an error and its causes, and the test's code that led to each."""
    chain, parts = [error], []
    for each in chain:
        chain.extend(cause for cause in (each.__cause__, each.__context__) if cause and cause not in chain)
        # PyTorch adds a command that names the test and its file.
        parts.append(f"{type(each).__name__}: {each}".partition("To execute this test")[0])
        for frame, line in traceback.walk_tb(each.__traceback__):
            if frame.f_code.co_name.startswith(("test", "setUp", "tearDown", "<module>")):
                parts.extend(_slice(frame.f_code.co_filename, line))
    return "\n".join(parts)
