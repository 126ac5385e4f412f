"""A test in the making, and how its expectations are recorded.

A case is the body of a test method, in which these lines stand for assertions that are not known yet:

    record(EXPRESSION)   what the value is
    watch(VARIABLES)     nothing; but `changed(VARIABLES)` further down stands for what has changed in them since
    with raises():       the error that the block raises

It runs twice, on the CPU and then on the stand-in with another seed. Only what both runs agree on is asserted.
"""

from __future__ import annotations

import contextlib
import linecache
import re
import textwrap
import traceback
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import torch
from torch.testing._internal.common_utils import TestCase

from .literals import error_pattern
from .names import name_of, runnable, scope
from .observe import Facts, agreed, observe

PLACEHOLDER = re.compile(r"( *)(?:(record|watch|changed)\((.*)\)|with raises\(\):)")
PRECISION = 1e-4
MOST_ASSERTIONS = 6


@dataclass(frozen=True)
class Case:
    name: str
    body: str
    # Functions and classes that go above the test class.
    helpers: tuple[str, ...] = ()
    # Those for which the body's `«dtypes»` may stand.
    dtypes: tuple[str, ...] = ()
    # Of a recorded case: the assertions that the recording gave, by what they look at.
    recorded: dict[str, str] = field(default_factory=dict, compare=False)


def block(text: str) -> str:
    return textwrap.dedent(text).strip("\n").rstrip()


def case(name: str, *parts: str, helpers: tuple[str, ...] = ()) -> Case:
    return Case(name, "\n".join(block(part) for part in parts if part), tuple(map(block, helpers)))


class Host(TestCase):
    precision = rel_tol = PRECISION

    def runTest(self) -> None:
        """unittest wants a method to name an instance by."""


def registered(source: str) -> str:
    """A file name under which TorchScript finds the source of what it compiles."""
    file = f"<case {hash(source)}>"
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    return file


def execute(test: Case, device: str, seed: int = 0, **names: Any) -> dict[str, Any]:
    """Runs a body that has no placeholder, and gives its variables."""
    host = Host()
    variables = scope(device) | names | {"self": host}
    source = runnable("\n".join([*test.helpers, test.body]))
    torch.default_generator.manual_seed(seed)
    try:
        exec(compile(source, registered(source), "exec"), variables)
    finally:
        host.doCleanups()
    return variables


def passes(test: Case, seed: int = 0) -> bool:
    try:
        execute(test, "npu", seed)
    except Exception as error:
        print(f"{test.name}: {type(error).__name__}: {str(error)[:200]}")
        return False
    return True


def is_deliberate(error: BaseException) -> bool:
    """Whether PyTorch checked for it, as against stumbling over an argument that makes no sense."""
    last = traceback.extract_tb(error.__traceback__)[-1]
    in_python = not last.filename.startswith("<case") and re.match(
        r"\s*(raise|assert)\b", linecache.getline(last.filename, last.lineno or 0)
    )
    is_internal = "INTERNAL ASSERT" in str(error) or "[stand-in]" in str(error) or isinstance(error, PermissionError)
    return not is_internal and bool(in_python or isinstance(error, (RuntimeError, IndexError, KeyError, TypeError)))


def observations(draft: Case, device: str, seed: int) -> dict[int, Facts]:
    seen: dict[int, Facts] = {}
    before: Facts = {}

    def look(line: int, verb: str, values: dict[str, Any]) -> None:
        facts = {key: lines for text, value in values.items() for key, lines in observe(text, value, device).items()}
        if verb == "watch":
            before.update(facts)
        seen[line] = {key: lines for key, lines in facts.items() if verb == "record" or before.get(key) != lines}

    @contextlib.contextmanager
    def raises(line: int) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            kind, pattern = name_of(type(error)), error_pattern(error)
            if not kind or not is_deliberate(error):
                raise
            exact = [f"with self.assertRaisesRegex({kind}, {pattern}):"] if pattern else []
            seen[line] = {"error": [*exact, f"with self.assertRaises({kind}):"]}
        else:
            raise AssertionError("it did not raise")

    def instrumented(index: int, line: str) -> str:
        match = PLACEHOLDER.fullmatch(line)
        if not match or not match[2]:
            return f"{match[1]}with _raises({index}):" if match else line
        expressions = [match[3]] if match[2] == "record" else match[3].split(", ")
        values = ", ".join(f"_texts[{len(texts) + at}]: {each}" for at, each in enumerate(expressions))
        texts.extend(expressions)
        return f'{match[1]}_look({index}, "{match[2]}", {{{values}}})'

    texts: list[str] = []
    body = "\n".join(instrumented(index, line) for index, line in enumerate(draft.body.split("\n")))
    execute(replace(draft, body=body), device, seed, _look=look, _raises=raises, _texts=texts)
    return seen


def telling(facts: dict[str, str], usual: dict[str, str]) -> list[str]:
    """The few assertions that say most: what differs from the usual case, and then what is not empty."""

    def rank(key: str) -> tuple[bool, bool]:
        return usual.get(key) == facts[key], bool(re.search(r"IsNone|, (\[\]|\{\}|\(\)|set\(\))\)$", facts[key]))

    chosen = sorted(facts, key=rank)[:MOST_ASSERTIONS]
    if usual and len(facts) > 3:
        chosen = [key for key in chosen if usual.get(key) != facts[key]] or chosen
    return [line for key, line in facts.items() if key in chosen]


def record(draft: Case, usual: Case | None = None) -> Case | None:
    """None if the case fails, or if something that it must record differs between runs."""
    lines = draft.body.split("\n")
    if not any(PLACEHOLDER.fullmatch(line) for line in lines):
        return draft
    try:
        first, second = observations(draft, "cpu", 1), observations(draft, "npu", 2)
    except Exception as error:
        print(f"{draft.name}: {type(error).__name__}: {str(error)[:200]}")
        return None
    body: list[str] = []
    recorded: dict[str, str] = {}
    for index, line in enumerate(lines):
        match = PLACEHOLDER.fullmatch(line)
        facts = agreed(first.get(index, {}), second.get(index, {}))
        if match and not facts and match[2] in ("record", None):
            return None
        recorded |= facts
        checks = telling(facts, usual.recorded if usual else {})
        # A call is made once, however much is asserted of it.
        if match and match[2] == "record" and "(" in match[3] and len(checks) > 1:
            checks = [f"actual = {match[3]}", *(each.replace(match[3], "actual") for each in checks)]
        body += [match[1] + each for each in checks] if match else [line]
    return replace(draft, body="\n".join(body), recorded=recorded)
