"""Rewrites a Python function so that each statement and condition asks a listener first.

One rewriting serves both to see what runs and to be each mutant of the source, so nothing is compiled twice.
"""

from __future__ import annotations
import __future__

import ast
import collections
import inspect
import itertools
import re
import types
from dataclasses import dataclass
from typing import Any, Protocol, cast

# Behind these is what only tensor subclasses, compilers and type checkers run.
NOT_EAGER = re.compile(r"has_torch_function|is_scripting|is_tracing|is_compiling|is_dynamo_compiling|TYPE_CHECKING")
# No test is expected to see these. A private helper that warns mostly does so once in a process,
# and a deprecation holds for some releases alone.
UNSEEN = re.compile(
    r"(_?log(ger|ging)?|LOG(GER)?)\.|[\w.]*_log_api_usage|[\w.]+ = (typing\.)?cast\(|gc\."
    r"|super\(\)\.__init__\(\)|([\w.]+\.)?(_warn_\w+|warn(ing)?_once)\(|warnings\.warn\(.*(Deprecation|Future)Warning"
)
_names = (f"__npukit_{count}__" for count in itertools.count())


@dataclass(frozen=True)
class Site:
    # `statement`, `condition`, or `assertion` for the condition of an assert.
    kind: str
    line: int
    text: str
    # Whether dropping or negating it is a mistake that someone could make and a test could see.
    has_mutant: bool = True


class Listener(Protocol):
    def runs(self, site: int) -> bool: ...
    def holds(self, site: int, value: Any) -> bool: ...


class Rewriter(ast.NodeTransformer):
    def __init__(self, function: ast.AST, listener: str) -> None:
        self.listener = listener
        self.sites: list[Site] = []
        nodes = list(ast.walk(function))
        stored = [each.id for each in nodes if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)]
        shared = [name for each in nodes if isinstance(each, (ast.Global, ast.Nonlocal)) for name in each.names]
        self.bindings = collections.Counter([*stored, *shared, *(n.arg for n in nodes if isinstance(n, ast.arg))])

    def ask(self, method: str, site: Site, at: ast.AST, *args: ast.expr) -> ast.expr:
        self.sites.append(site)
        callee = ast.Attribute(ast.Name(self.listener, ast.Load()), method, ast.Load())
        return ast.copy_location(ast.Call(callee, [ast.Constant(len(self.sites) - 1), *args], []), at)

    def can_drop(self, node: ast.stmt) -> bool:
        """Nobody forgets a name's only binding."""
        if isinstance(node, (ast.Assign, ast.AnnAssign)):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            parts = [part for each in targets for part in (each.elts if isinstance(each, ast.Tuple) else [each])]
            return any(not isinstance(each, ast.Name) or self.bindings[each.id] > 1 for each in parts)
        if isinstance(node, ast.Expr):
            return not isinstance(node.value, (ast.Yield, ast.YieldFrom))
        return isinstance(node, (ast.AugAssign, ast.Raise, ast.Break, ast.Continue))

    def condition(self, test: ast.expr, owner: ast.AST) -> ast.expr:
        if isinstance(test, ast.Constant):
            return test
        kind = "assertion" if isinstance(owner, ast.Assert) else "condition"
        is_unseen = isinstance(owner, ast.If) and all(
            UNSEEN.match(ast.unparse(each)) for each in owner.body + owner.orelse
        )
        return self.ask("holds", Site(kind, test.lineno, ast.unparse(test), not is_unseen), test, self.visit(test))

    def block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        return [self.statement(each) for each in statements]

    def statement(self, node: ast.stmt) -> ast.stmt:
        is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        is_declaration = isinstance(node, ast.AnnAssign) and node.value is None
        if is_text or is_declaration or isinstance(node, (ast.Pass, ast.Global, ast.Nonlocal)):
            return node
        if isinstance(node, ast.If) and NOT_EAGER.search(test := ast.unparse(node.test)):
            eager = "body" if test.startswith("not ") else "orelse"
            setattr(node, eager, self.block(getattr(node, eager)))
            return node
        text = ast.unparse(node).partition("\n")[0]
        site = Site("statement", node.lineno, text, self.can_drop(node) and not UNSEEN.match(text))
        return ast.copy_location(ast.If(self.ask("runs", site, node), [self.visit(node)], []), node)

    def generic_visit(self, node: ast.AST) -> ast.AST:
        for name, value in ast.iter_fields(node):
            if name == "test":
                setattr(node, name, self.condition(value, node))
            elif name == "ifs":
                setattr(node, name, [self.condition(each, node) for each in value])
            elif isinstance(value, list) and value and isinstance(value[0], ast.stmt):
                setattr(node, name, self.block(value))
            elif name not in ("decorator_list", "returns", "annotation") and not isinstance(value, ast.arguments):
                for child in value if isinstance(value, list) else [value]:
                    if isinstance(child, ast.AST):
                        self.visit(child)
        return node


@dataclass(frozen=True)
class Source:
    file: str
    sites: list[Site]
    # The names that its body reads.
    reads: frozenset[str]
    # Whether it defines a function, which may run after it has returned.
    has_closure: bool


@dataclass(frozen=True)
class Both:
    """Two APIs may share a function, as classes share a constructor that they inherit."""

    first: Listener
    second: Listener

    def runs(self, site: int) -> bool:
        return self.first.runs(site) & self.second.runs(site)

    def holds(self, site: int, value: Any) -> bool:
        return self.second.holds(site, self.first.holds(site, value))


# Each rewritten function's source, and the global name of its listener.
_rewritten: dict[types.FunctionType, tuple[Source, str]] = {}


def code_named(code: types.CodeType, name: str) -> types.CodeType | None:
    inner = [each for each in code.co_consts if isinstance(each, types.CodeType)]
    own = (each for each in inner if each.co_name == name and each.co_flags & inspect.CO_OPTIMIZED)
    return next(own, None) or next(filter(None, (code_named(each, name) for each in inner)), None)


def listen_to(function: Any, listener: Listener) -> Source | None:
    """Changes the function itself, under all its names. None if it has no Python source."""
    if not inspect.isfunction(function):
        return None
    if function in _rewritten:
        source, name = _rewritten[function]
        function.__globals__[name] = Both(function.__globals__[name], listener)
        return source
    code = function.__code__
    try:
        lines, first = inspect.getsourcelines(code)
        # Dedenting would change a string of several lines.
        is_indented = lines[0][:1].isspace()
        tree = ast.parse("if 1:\n" * is_indented + "".join(lines))
    except (OSError, SyntaxError):
        return None
    node = next((each for each in ast.walk(tree) if isinstance(each, ast.FunctionDef)), None)
    if node is None or node.name != code.co_name:
        return None
    ast.increment_lineno(node, first - 1 - is_indented)
    names = (each for statement in node.body for each in ast.walk(statement) if isinstance(each, ast.Name))
    reads = frozenset(each.id for each in names if isinstance(each.ctx, ast.Load))
    has_closure = any(isinstance(each, (ast.FunctionDef, ast.Lambda)) for each in ast.walk(node) if each is not node)
    rewriter = Rewriter(node, next(_names))
    rewriter.visit(node)

    # Its surroundings are made up again, for its free variables, `super()` and private names.
    owner = ["", *function.__qualname__.split(".")][-2]
    head = owner if owner.isidentifier() else node.name
    free = [each for each in code.co_freevars if each != "__class__" or head != owner]
    outer = ast.parse(
        f"def outer({', '.join(free)}):\n {'pass' if head in free else f'global {head}'}\n class {head}: pass"
    )
    holder = cast(Any, outer.body[0])
    (holder.body[-1] if head == owner else holder).body[-1] = node
    flags = code.co_flags & __future__.annotations.compiler_flag
    compiled = compile(ast.fix_missing_locations(outer), code.co_filename, "exec", flags, dont_inherit=True)
    rewritten = code_named(compiled.co_consts[0], node.name)
    if rewritten is None or rewritten.co_freevars != code.co_freevars:
        return None
    function.__globals__[rewriter.listener] = listener
    function.__code__ = rewritten
    source = Source(code.co_filename, rewriter.sites, reads, has_closure)
    _rewritten[function] = source, rewriter.listener
    return source
