"""Whether an error may have come from made-up values. They pass into NumPy, so only the source can tell."""

from __future__ import annotations

import ast
import linecache
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from types import CodeType, FrameType, TracebackType

from . import journal
from .gaps import LOOKERS

FRAMEWORKS = {*LOOKERS, "unittest", "pluggy", "npukit_reporter"}
# No value can cause these.
MISTAKE = re.compile(
    r"^(Name|UnboundLocal|Attribute|Type|Import|ModuleNotFound)Error: |values to unpack|on the same device"
    r"|(Could not run '|Declaration: |Schema: )(npu|atb)::|match any schema",
    re.MULTILINE,
)
# The test waited for an error, which the kernel that did not run may raise.
UNRAISED = re.compile(r"not raised|DID NOT RAISE|not triggered|DID NOT WARN")
# How torch_npu's, PyTorch's and NumPy's comparisons say that they did not get as far as the values.
UNLIKE = re.compile(
    r"^(shape|dtype) error\b|.*attribute '(shape|dtype)' do not match.*|shapes .* mismatch", re.MULTILINE
)
METADATA = {"shape", "size", "dim", "ndim", "numel", "dtype", "device", "is_npu"}
Function = (ast.FunctionDef, ast.AsyncFunctionDef)

# For each function that was running when values were made up: the line and the instruction of each such call.
_calls: dict[CodeType, set[tuple[int, int]]] = defaultdict(set)


def note_call(name: str) -> None:
    journal.write("shaped", name)
    frame: FrameType | None = sys._getframe()
    while frame:
        if frame.f_globals.get("__name__", "").partition(".")[0] not in FRAMEWORKS:
            _calls[frame.f_code].add((frame.f_lineno, frame.f_lasti))
        frame = frame.f_back


def forget_calls() -> None:
    _calls.clear()


def _parts(statement: ast.stmt) -> list[ast.AST]:
    """What a statement evaluates itself, without the statements in it."""
    return [each for each in ast.iter_child_nodes(statement) if not isinstance(each, (ast.stmt, ast.ExceptHandler))]


def _covers(statement: ast.stmt, line: int) -> bool:
    ends = (getattr(each, "end_lineno", 0) for part in _parts(statement) for each in ast.walk(part))
    return statement.lineno <= line <= max([statement.lineno, *ends])


def _names(node: ast.AST, without_metadata_of: frozenset[str] = frozenset()) -> Iterator[str]:
    if isinstance(node, ast.Attribute):
        owner = re.sub(r"(\[-?\d+\])+$", "", ast.unparse(node.value))
        if node.attr in METADATA and owner in without_metadata_of:
            return
        if owner in ("self", "cls"):
            yield f"self.{node.attr}"
            return
    if isinstance(node, ast.Name):
        yield node.id
    for child in ast.iter_child_nodes(node):
        yield from _names(child, without_metadata_of)


def _changed(statement: ast.stmt, with_arguments: bool) -> set[str]:
    """The names that it assigns, and those that a call in it may change."""
    nodes = [each for part in _parts(statement) for each in ast.walk(part)]
    changed: list[ast.AST] = [each for each in nodes if isinstance(getattr(each, "ctx", None), ast.Store)]
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        function = statement.value.func
        if "assert" not in ast.unparse(function):
            changed.append(function.value if isinstance(function, ast.Attribute) else function)
            with_arguments = True
    if with_arguments:
        calls = [each for each in nodes if isinstance(each, ast.Call)]
        changed.extend(each for call in calls for each in (*call.args, *call.keywords))
    return {name for each in changed for name in _names(each)} - {"self", "torch", "torch_npu", "np"}


def _statements(code: CodeType) -> list[ast.stmt]:
    try:
        scope: ast.AST = ast.parse("".join(linecache.getlines(code.co_filename)))
    except SyntaxError:
        return []
    for each in ast.walk(scope):
        if isinstance(each, Function) and code.co_firstlineno in (node.lineno for node in (each, *each.decorator_list)):
            scope = each
    return [each for each in ast.walk(scope) if isinstance(each, ast.stmt) and each is not scope]


def _depends(trace: TracebackType, is_assertion: bool) -> bool:
    """Whether the statement that a frame had reached uses what a call with made-up results gave, in that frame."""
    code = trace.tb_frame.f_code
    calls = {line for line, instruction in _calls.get(code, ()) if instruction != trace.tb_lasti}
    statements = _statements(code) if calls else []
    current = next((each for each in reversed(statements) if _covers(each, trace.tb_lineno)), None)
    if current is None:
        return bool(calls)
    sources = [each for each in statements if any(_covers(each, line) for line in calls)]
    if current in sources:
        return True
    # The shapes of results are not made up, though those of what is computed from them may be.
    results = frozenset(name for each in sources for name in _changed(each, with_arguments=False))
    # A kernel may write to an argument that its schema does not mark.
    tainted = {name for each in sources for name in _changed(each, with_arguments=is_assertion)}
    dependent: set[ast.stmt] = set()
    while True:
        users = [
            each
            for each in statements
            if each not in dependent and any(tainted.intersection(_names(part, results)) for part in _parts(each))
        ]
        if not users:
            return current in dependent
        # Whether the statements under a condition run depends on it.
        dependent.update(inner for each in users for inner in ast.walk(each) if isinstance(inner, ast.stmt))
        tainted.update(name for each in dependent for name in _changed(each, with_arguments=False))


def _shares_state() -> bool:
    """A helper that made values up may have left them in the test's instance or in a global."""
    return any(
        isinstance(statement, ast.Global) or any(name.startswith("self.") for name in _changed(statement, False))
        for code in _calls
        if not code.co_name.startswith(("test", "<module>"))
        for statement in _statements(code)
    )


def is_check(error: BaseException) -> bool:
    # pytest's own failures are no Exception.
    return isinstance(error, AssertionError) or not isinstance(error, Exception)


def may_have_caused(error: BaseException, were_read: bool, of_worker: str = "") -> bool:
    """For an error of a test in which values were made up."""
    said = f"{type(error).__name__}: {error}\n{of_worker}"
    if MISTAKE.search(said):
        return False
    if UNRAISED.search(said):
        return True
    is_assertion = is_check(error)
    if not (were_read or is_assertion):
        return False
    # With no calls here, a worker or a fixture made them.
    if were_read and (not _calls or _shares_state()):
        return True
    trace = error.__traceback__
    while trace:
        if _depends(trace, is_assertion):
            return True
        trace = trace.tb_next
    cause = error.__cause__ or error.__context__
    return cause is not None and may_have_caused(cause, were_read)
