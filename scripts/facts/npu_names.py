"""The names on torch_npu.npu, read from source: importing torch_npu needs Ascend's libraries."""
import ast
import functools
from pathlib import Path

MODULE_ATTRIBUTES = {"__builtins__", "__dict__", "__doc__", "__file__", "__loader__", "__name__", "__package__",
                     "__path__", "__spec__"}
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def parse(file: Path) -> ast.Module:
    return ast.parse(file.read_bytes(), str(file))


def module_file(path: Path) -> Path:
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


def declared_exports(file: Path) -> list[str] | None:
    for node in parse(file).body:
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "__all__":
            return ast.literal_eval(node.value)
    return None


def star_imported(file: Path, statement: ast.ImportFrom) -> set[str]:
    if statement.level == 0:
        raise ValueError(f"{file}:{statement.lineno}: cannot follow an absolute star import")
    source = module_file(file.parents[statement.level - 1].joinpath(*statement.module.split(".")))
    exports = declared_exports(source)
    return set(exports) if exports is not None else {n for n in bound_names(source) if not n.startswith("_")}


def scope_names(file: Path, scope: ast.AST) -> set[str]:
    names: set[str] = set()

    def visit(node: ast.AST) -> None:
        if isinstance(node, DEFINITIONS):
            names.add(node.name)
        elif isinstance(node, (ast.Import, ast.ImportFrom)):
            for alias in node.names:
                bound = alias.asname or alias.name.split(".")[0]
                names.update(star_imported(file, node) if bound == "*" else [bound])
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Del):
            names.discard(node.id)
        else:
            for child in ast.iter_child_nodes(node):
                visit(child)

    for statement in scope.body:
        visit(statement)
    return names


def bound_names(file: Path) -> set[str]:
    tree = parse(file)
    set_later = {name for node in ast.walk(tree) if isinstance(node, ast.Global) for name in node.names}
    # __all__ also lists what the C++ extension attaches, such as the legacy tensor types.
    return scope_names(file, tree) | set_later | set(declared_exports(file) or ())


def namesake_members(file: Path) -> set[str]:
    """`from .mstx import mstx` hides the module behind its class, so one dotted path can reach either."""
    namesakes = [node for node in parse(file).body if isinstance(node, ast.ClassDef) and node.name == file.stem]
    return {name for node in namesakes for name in scope_names(file, node)}


@functools.cache
def attached_by(source: bytes) -> set[str]:
    """Kept by content, since most files are the same in many releases."""
    targets = (ast.unparse(node).partition(".npu.") for node in ast.walk(ast.parse(source))
               if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store))
    return {path for root, found, path in targets if found and root in ("torch", "torch_npu")}


def attached_from_outside(package: Path) -> set[str]:
    """Dotted paths below torch.npu that any module of torch_npu assigns to."""
    sources = (file.read_bytes() for file in package.rglob("*.py"))
    return {path for source in sources if b".npu." in source for path in attached_by(source)}


def npu_names(checkout: Path) -> dict[str, set[str]]:
    """By submodule; the key of the package itself is the empty string."""
    root = checkout / "torch_npu" / "npu"
    modules = {}
    for file in sorted(root.rglob("*.py")):
        path = file.parent if file.name == "__init__.py" else file.with_suffix("")
        modules[".".join(path.relative_to(root).parts)] = bound_names(file) | namesake_members(file) | MODULE_ATTRIBUTES
    for path in filter(None, [*modules, *attached_from_outside(root.parent)]):
        parent, _, name = path.rpartition(".")
        modules.get(parent, set()).add(name)
    return modules
