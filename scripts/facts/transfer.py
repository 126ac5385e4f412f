"""What importing transfer_to_npu changes, read from its source."""
import ast
import pkgutil
from pathlib import Path

from npu_names import bound_names, declared_exports, module_file, parse

CONSTRUCTORS = (".__init__", ".__new__")


def aliases_of_class(name: str) -> set[str]:
    """A patched class is patched under every name that a package above it gives it."""
    patched = pkgutil.resolve_name(name)
    *packages, leaf = name.split(".")
    parents = (".".join(packages[:length]) for length in range(1, len(packages) + 1))
    return {f"{parent}.{leaf}" for parent in parents if getattr(pkgutil.resolve_name(parent), leaf, None) is patched}


def assignments(tree: ast.Module) -> list[tuple[str, ast.expr]]:
    """Each dotted name below torch that is given a value, in any of the three ways that the file does it."""
    found = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "patches":
            found += [(f"torch.{pair.elts[0].value}", pair.elts[1]) for pair in node.value.elts]
        elif isinstance(node, ast.Assign):
            found.append((ast.unparse(node.targets[0]), node.value))
        elif is_call_of(node, "setattr") and isinstance(node.args[1], ast.Constant):
            found.append((f"{ast.unparse(node.args[0])}.{node.args[1].value}", node.args[2]))
    return [(target, value) for target, value in found if target.startswith("torch.")]


def is_call_of(node: ast.AST, name: str) -> bool:
    return isinstance(node, ast.Call) and ast.unparse(node.func) == name


def wrapped_names(tree: ast.Module) -> set[str]:
    lists = {ast.unparse(node.targets[0]): node.value for node in tree.body if isinstance(node, ast.Assign)}
    imported = {alias.name: f"{node.module}.{alias.name}"
                for node in tree.body if isinstance(node, ast.ImportFrom) for alias in node.names}
    names = set()
    for node in ast.walk(tree):
        if is_call_of(node, "_device_wrapper"):
            owner, members = node.args
            names |= {f"{ast.unparse(owner)}.{m}" for m in ast.literal_eval(lists.get(ast.unparse(members), members))}
        elif is_call_of(node, "_patch_nametuple"):
            names.add(imported[ast.unparse(node.args[0])])
    for target, value in assignments(tree):
        if "_wrapper_cuda" in ast.unparse(value) or ast.unparse(value).endswith("Proxy"):
            names.add(target)
    classes = {name for name in names if name.endswith(CONSTRUCTORS)}
    return names - classes | {alias for name in classes for alias in aliases_of_class(name.rpartition(".")[0])}


def transfer_facts(checkout: Path) -> dict:
    tree = parse(checkout / "torch_npu/contrib/transfer_to_npu.py")
    wrapped = wrapped_names(tree)
    copied: dict[str, set[str]] = {}
    replaced = {}
    for target, value in assignments(tree):
        source = ast.unparse(value)
        file = module_file(checkout.joinpath(*source.split("."))) if source.startswith("torch_npu.npu") else None
        path = target.removeprefix("torch.cuda").lstrip(".")
        if file and file.is_file():
            # A module with __all__ is copied name by name; one without it takes the other's place.
            copied.setdefault(path, set()).update(declared_exports(file) or bound_names(file))
        elif source.startswith(("torch.", "torch_npu.")):
            replaced[target] = source
            if target.startswith("torch.cuda."):
                parent, _, name = path.rpartition(".")
                copied.setdefault(parent, set()).add(name)
    return {"copied": copied, "wrapped": wrapped, "replaced": replaced}
