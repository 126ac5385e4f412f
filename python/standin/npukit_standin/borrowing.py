"""Runs the pure Python of a torch_npu checkout in the stand-in's modules, at the first use of a name that it lacks.

That code reaches the card only through `torch_npu._C` and the operators, where it meets a model or a gap.
"""

from __future__ import annotations

import ast
import functools
import re
import sys
from pathlib import Path
from types import ModuleType

from .checkouts import checkout, file_in

# These are native, or patch PyTorch for all the tests that follow.
NEVER = re.compile(r"torch_npu(\.(_C|_inductor|_init|dynamo|op_plugin|onnx)\b.*)?")
_tried: set[tuple[str, str]] = set()


@functools.cache
def _tree(file: Path) -> ast.Module:
    return ast.parse(file.read_bytes(), str(file))


def _run(module: ModuleType, file: Path, statements: list[ast.stmt]) -> None:
    """All of it or none, and what the stand-in or the test has put in the module stays."""
    vars(module).setdefault("__file__", str(file))
    before = dict(vars(module))
    try:
        exec(compile(ast.Module(statements, []), str(file), "exec", dont_inherit=True), vars(module))
    except Exception:
        for name in vars(module).keys() - before.keys():
            if f"{module.__name__}.{name}" not in sys.modules:
                del vars(module)[name]
    vars(module).update(before)


def _binding(module: ModuleType, statement: ast.stmt, name: str) -> ast.stmt | None:
    """As much of a statement as binds the name."""
    if isinstance(statement, (ast.FunctionDef, ast.ClassDef)):
        return statement if statement.name == name else None
    if isinstance(statement, ast.Assign):
        return statement if ast.unparse(statement.targets[0]) == name else None
    if not isinstance(statement, (ast.Import, ast.ImportFrom)):
        return None
    names = [each for each in statement.names if (each.asname or each.name.partition(".")[0]) == name]
    if isinstance(statement, ast.ImportFrom) and statement.names[0].name == "*":
        source = file_in(checkout(), f"{module.__name__}.{statement.module}")
        body = _tree(source).body if source and source.is_file() else []
        if any(_binding(module, each, name) for each in body if not isinstance(each, (ast.Import, ast.ImportFrom))):
            names = [ast.copy_location(ast.alias(name), statement)]
        elif not any(_binding(module, each, "__all__") for each in body if isinstance(each, ast.Assign)):
            # The modules that it imports come along, and torch_npu relies on that for `warnings`.
            imports = (_binding(module, each, name) for each in body if isinstance(each, ast.Import))
            return next(filter(None, imports), None)
    return type(statement)(**{**vars(statement), "names": names}) if names else None


def _borrow_name(module: ModuleType, file: Path, name: str) -> None:
    """A package's `__init__` imports much and starts the device, so only what one name needs is run."""
    tree = _tree(file)
    state = {each for node in ast.walk(tree) if isinstance(node, ast.Global) for each in node.names}
    bindings = [binding for each in tree.body if (binding := _binding(module, each, name))]
    used = {each.id for binding in bindings[-1:] for each in ast.walk(binding) if isinstance(each, ast.Name)}
    # Such variables follow the real device's state.
    if bindings and not used & state:
        for each in used - {name}:
            borrow(module, each)
            if each not in vars(module) and any(_binding(module, statement, each) for statement in tree.body):
                vars(module)[each] = getattr(module, each, None)
        _run(module, file, bindings[-1:])


def borrow(module: ModuleType, name: str) -> None:
    """Puts the name into the module, if the checkout has it and its code loads."""
    file = file_in(checkout(), module.__name__)
    if name in vars(module) or file is None or not file.is_file() or NEVER.fullmatch(module.__name__):
        return
    is_package = file.name == "__init__.py"
    attempt = module.__name__, name if is_package else ""
    if attempt in _tried:
        return
    _tried.add(attempt)
    if is_package:
        return _borrow_name(module, file, name)
    _run(module, file, _tree(file).body)
    # torch_npu gathers the names of a package's modules in the package, and the stand-in models them there.
    for each, value in vars(sys.modules[module.__name__.rpartition(".")[0]]).items():
        if getattr(vars(module).get(each), "__module__", None) == module.__name__ and not isinstance(value, ModuleType):
            vars(module)[each] = value
