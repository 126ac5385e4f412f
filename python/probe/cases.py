"""A test in the making, and how its expectations are recorded.

A case is the body of a test method, in which these lines stand for assertions that are not known yet:

    record(EXPRESSION)   what the value is
    spare(EXPRESSION)    the same, for use only against a mutant that would survive without it
    watch(A; B)          nothing; but `changed(A; B)` further down stands for what has changed in them since
    with raises():       the error that the block raises

It runs twice, on the CPU and then on the stand-in with another seed. Only what both runs agree on is asserted.
"""

from __future__ import annotations

import contextlib
import functools
import linecache
import re
import signal
import textwrap
import traceback
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from types import CodeType
from typing import Any

import torch
from torch.testing._internal.common_utils import TestCase

from .literals import error_pattern
from .names import name_of, runnable, scope
from .observe import MINOR, Facts, Viewpoint, agreed

PLACEHOLDER = re.compile(r"( *)(?:(record|spare|watch|changed)\((.*)\)|with raises\(\):)")
# Ends an assertion that is left out unless it kills a mutant.
SPARE = "  # spare"
PRECISION = 1e-4
MOST_ASSERTIONS, MOST_SPARES = 5, 40
# Of the processor, for one run of a case. The first may import much of PyTorch.
MOST_SECONDS = 8


@dataclass(frozen=True)
class Case:
    name: str
    body: str
    # Functions and classes that go above the test class.
    helpers: tuple[str, ...] = ()
    # Those for which the body's `«dtypes»` may stand.
    dtypes: tuple[str, ...] = ()
    # Whether it is a variation that a search found. It then gives way to any better one.
    is_searched: bool = False
    # Of a recorded case: the assertions that the recording gave, by what they look at.
    recorded: dict[str, str] = field(default_factory=dict, compare=False)

    def with_dtypes(self, dtypes: tuple[str, ...]) -> Case:
        return replace(self, body=self.body.replace("«dtypes»", f"({''.join(f'torch.{each}, ' for each in dtypes)})"))

    def with_line(self, index: int, *instead: str) -> Case:
        lines = self.body.split("\n")
        return replace(self, body="\n".join([*lines[:index], *instead, *lines[index + 1 :]]))


def block(text: str) -> str:
    return textwrap.dedent(text).strip("\n").rstrip()


def case(name: str, *parts: str) -> Case:
    return Case(name, "\n".join(block(part) for part in parts if part))


class Host(TestCase):
    precision = rel_tol = PRECISION

    def runTest(self) -> None:
        """unittest wants a method to name an instance by."""


class OutOfTime(BaseException):
    """No `except Exception` in a loop can swallow it."""


def give_up(*_: object) -> None:
    raise OutOfTime


def registered(source: str) -> str:
    """A file name under which TorchScript finds the source of what it compiles."""
    file = f"<case {hash(source)}>"
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    return file


@functools.lru_cache(2000)
def compiled(code: str) -> CodeType:
    source = runnable(code)
    return compile(source, registered(source), "exec", dont_inherit=True)


def execute(test: Case, device: str, seed: int = 0, seconds: float = MOST_SECONDS, **names: Any) -> dict[str, Any]:
    """Runs a body that has no placeholder, and gives its variables."""
    host = Host()
    variables = scope(device) | names | {"self": host}
    *helpers, body = map(compiled, [*test.helpers, test.body])
    torch.default_generator.manual_seed(seed)
    signal.signal(signal.SIGPROF, give_up)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        for code in (*helpers, body):
            exec(code, variables)
    except (OutOfTime, SystemExit) as error:
        raise TimeoutError from error
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        host.doCleanups()
    return variables


def failing_line(test: Case, error: BaseException) -> int | None:
    """Its index in the body."""
    with contextlib.suppress(SyntaxError):
        frames = traceback.walk_tb(error.__traceback__)
        return next((line - 1 for frame, line in frames if frame.f_code is compiled(test.body)), None)


def passes(test: Case, seed: int = 0) -> bool:
    try:
        execute(test, "npu", seed)
    except Exception as error:
        print(f"{test.name}: {type(error).__name__}: {str(error)[:200]}")
        return False
    return True


def is_raised_in_python(error: BaseException) -> bool:
    if error.__traceback__ is None:
        return False
    *_, (frame, line) = traceback.walk_tb(error.__traceback__)
    file = frame.f_code.co_filename
    return "/torch/" in file and bool(re.match(r"\s*(raise|assert)\b", linecache.getline(file, line)))


def is_deliberate(error: BaseException) -> bool:
    """Whether PyTorch checked for it, as against stumbling over an argument that makes no sense."""
    is_internal = "INTERNAL ASSERT" in str(error) or "[stand-in]" in str(error) or isinstance(error, PermissionError)
    is_checked = is_raised_in_python(error) or isinstance(error, (RuntimeError, LookupError, TypeError, ValueError))
    return not is_internal and is_checked


def observations(draft: Case, device: str, seed: int, sees_private: bool) -> dict[int, Facts]:
    seen: dict[int, Facts] = {}
    before: Facts = {}
    viewpoint = Viewpoint(device, sees_private)

    def look(line: int, verb: str, values: dict[str, Any]) -> None:
        facts = {key: lines for text, value in values.items() for key, lines in viewpoint.facts(text, value).items()}
        if verb == "watch":
            before.update(facts)
            viewpoint.know(values)
        seen[line] = {key: lines for key, lines in facts.items() if verb != "changed" or before.get(key) != lines}

    @contextlib.contextmanager
    def raises(line: int) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            kind, pattern = name_of(type(error)), error_pattern(error)
            if not kind or not is_deliberate(error):
                raise
            # What an assertion says differs from release to release.
            exact = [f"with self.assertRaisesRegex({kind}, {pattern}):"] if pattern and kind != "AssertionError" else []
            seen[line] = {"error": [*exact, f"with self.assertRaises({kind}):"]}
        else:
            raise AssertionError("it did not raise")

    def instrumented(index: int, line: str) -> str:
        match = PLACEHOLDER.fullmatch(line)
        if not match or not match[2]:
            return f"{match[1]}with _raises({index}):" if match else line
        expressions = match[3].split("; ")
        values = ", ".join(f"_texts[{len(texts) + at}]: {each}" for at, each in enumerate(expressions))
        texts.extend(expressions)
        return f'{match[1]}_look({index}, "{match[2]}", {{{values}}})'

    texts: list[str] = []
    body = "\n".join(instrumented(index, line) for index, line in enumerate(draft.body.split("\n")))
    execute(replace(draft, body=body), device, seed, _look=look, _raises=raises, _texts=texts)
    return seen


def telling(facts: dict[str, str], usual: dict[str, str]) -> list[str]:
    """The keys of the few assertions that say most: what differs from the usual case, and then what is not empty."""

    def rank(key: str) -> tuple[bool, bool]:
        return usual.get(key) == facts[key], bool(re.search(r"IsNone|, (\[\]|\{\}|\(\)|set\(\))\)$", facts[key]))

    major = [key for key in facts if not key.startswith(MINOR)]
    major = [key for key in major if not facts[key].endswith(".state_dict()), [])")] or major
    chosen = sorted(major, key=rank)[:MOST_ASSERTIONS]
    if usual and len(major) > 3:
        chosen = [key for key in chosen if usual.get(key) != facts[key]] or chosen
    return [key for key in major if key in chosen]


def has_answer(recorded: dict[str, str]) -> bool:
    lines = [line for key, line in recorded.items() if re.search(r"\bresult\b", key)]
    return bool(lines) and not any(re.search(r"assertIs(None)?\(result(, [a-z_]+)?\)|Handle\)", each) for each in lines)


def record(
    draft: Case, usual: Case | None = None, first_device: str = "cpu", sees_private: bool = False
) -> Case | None:
    """None if the case fails, or if something that it must record differs between runs."""
    lines = draft.body.split("\n")
    if not any(PLACEHOLDER.fullmatch(line) for line in lines):
        return draft
    try:
        first = observations(draft, first_device, 1, sees_private)
        second = observations(draft, "npu", 2, sees_private)
    except Exception as error:
        print(f"{draft.name}: {type(error).__name__}: {str(error)[:200]}")
        return None
    body: list[str] = []
    recorded: dict[str, str] = {}
    for index, line in enumerate(lines):
        match = PLACEHOLDER.fullmatch(line)
        if not match:
            body.append(line)
            continue
        facts = {} if match[2] == "watch" else agreed(first.get(index, {}), second.get(index, {}))
        # Beside an answer, what else changed is mostly bookkeeping, which the next release does otherwise.
        is_spare = match[2] == "spare" or (match[2] == "changed" and has_answer(recorded))
        chosen = [] if is_spare else telling(facts, usual.recorded if usual else {})
        if not chosen and match[2] in ("record", None):
            return None
        recorded |= facts
        spares = [f"{each}{SPARE}" for key, each in facts.items() if key not in chosen]
        checks = [*map(facts.__getitem__, chosen), *spares[:MOST_SPARES]]
        # A call is made once, however much is asserted of it.
        if match[2] == "record" and "(" in match[3] and len(checks) > 1:
            checks = [f"actual = {match[3]}", *(each.replace(match[3], "actual") for each in checks)]
        body += [match[1] + each for each in checks]
    return replace(draft, body="\n".join(body), recorded=recorded)
