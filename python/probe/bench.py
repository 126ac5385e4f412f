"""Runs cases against an API and its mutants, with the audit's own taps."""

from __future__ import annotations

import functools
import inspect
import json
import os
import shutil
import sys
import tempfile
import textwrap
import time
import types
import unittest
from collections.abc import Sequence
from typing import Any, Callable, NamedTuple, TypeVar

import torch

from npukit_standin import Observer

from .audit.mutants import Mutant
from .audit.tap import Fact, Stage
from .audit.watch import Watch
from .cases import PRECISION, Case, execute, failing_line, registered
from .names import Api, runnable, scope
from .sandbox import isolated

T = TypeVar("T")


class Failure(NamedTuple):
    # The index of the test, and of the line in its body.
    test: int
    line: int | None
    message: str


def spawn_by_forking() -> None:
    """A fork has the stand-in and the mutant already, and need not import PyTorch again."""
    vars(torch.multiprocessing)["spawn"] = functools.partial(torch.multiprocessing.start_processes, start_method="fork")


def first_failure(tests: Sequence[Case], seconds: float = 8) -> Failure | None:
    """A loop over dtypes has only its first, since the file that is written may have no other."""
    spawn_by_forking()
    for index, test in enumerate(tests):
        test = test.with_dtypes(test.dtypes[:1])
        try:
            execute(test, "npu", 1234, seconds)
        except Exception as error:
            return Failure(index, failing_line(test, error), f"{type(error).__name__}: {error}"[:300])
    return None


class Bench:
    """It taps the API for the rest of the process's life. With `forks`, each run has a process of its own."""

    def __init__(self, api: Api, forks: bool = False) -> None:
        self.forks, self.pid = forks, os.getpid()
        self.facts: dict[Fact, None] = {}
        self.journal = ""
        self.watch = Watch(api, Stage(lambda file: file.startswith("<case"), self.note, lambda: ""))
        self.slowest = 0.0

    def note(self, fact: Fact) -> None:
        if fact not in self.facts and os.getpid() != self.pid and self.journal:
            with open(self.journal, "a") as file:
                print(json.dumps(fact), file=file)
        self.facts[fact] = None

    def take(self) -> list[Fact]:
        facts, self.facts = list(self.facts), {}
        return facts

    def statements(self, facts: list[Fact]) -> list[str]:
        """The source of those that ran."""
        sites = {tap.member: tap.source.sites for tap in self.watch.taps if tap.source}
        return [sites[each.member][int(each.detail)].text for each in facts if each.kind == "ran"]

    def run(self, work: Callable[[], T], seconds: float, otherwise: T) -> T:
        return (isolated(lambda: [work()], seconds) or [otherwise])[0] if self.forks else work()

    def observe(self, test: Case) -> tuple[Failure | None, list[Fact]]:
        def work() -> tuple[Failure | None, list[Fact]]:
            self.watch.become(None)
            self.watch.stage.observes, self.pid = True, os.getpid()
            self.take()
            # The ranks that a test starts write here.
            with tempfile.NamedTemporaryFile("r") as journal:
                self.journal = journal.name
                failure = first_failure([test])
                return failure, [*self.take(), *(Fact(*json.loads(line)) for line in journal)]

        started = time.monotonic()
        found = self.run(work, 20, (Failure(0, None, "it crashed"), []))
        self.slowest = max(self.slowest, time.monotonic() - started)
        return found

    def failure(self, tests: Sequence[Case], mutant: Mutant) -> Failure | None:
        seconds = 1 + 2 * self.slowest * len(tests)

        def work() -> Failure | None:
            self.watch.become(mutant)
            try:
                return first_failure(tests, seconds)
            finally:
                self.watch.become(None)

        # On a busy machine, a slow start must not pass for a mutant that hangs.
        return self.run(work, seconds + 3, Failure(0, None, "it crashed"))

    def verify(self, tests: list[Case]) -> dict[str, str]:
        """Runs them as the file that will be written, and gives why each did not pass."""
        self.watch.become(None)
        return self.run(lambda: failures(source_of(tests)), 20, {each.name: "it crashed" for each in tests})


def source_of(tests: list[Case]) -> str:
    helpers = dict.fromkeys(helper for test in tests for helper in test.helpers)
    bodies = {test.name: test.with_dtypes(test.dtypes).body for test in tests}
    methods = [f"def test_{name}(self):\n{textwrap.indent(body, '    ')}" for name, body in bodies.items()]
    members = textwrap.indent("\n".join([f"precision = rel_tol = {PRECISION}", *methods]), "    ")
    return runnable("\n".join([*helpers, "class Test(torch.testing._internal.common_utils.TestCase):", members]))


def left_behind() -> list[str]:
    names = os.listdir()
    for name in names:
        shutil.rmtree(name) if os.path.isdir(name) else os.remove(name)
    return [f"it leaves {name} behind" for name in names]


def failures(source: str) -> dict[str, str]:
    """Runs a file in a guarded fork's own folder, and gives why each test did not pass."""
    module: Any = types.ModuleType("recorded")
    sys.modules["recorded"] = module
    file = registered(source)
    vars(module).update(scope("npu"), __file__=file)
    spawn_by_forking()
    left_behind()
    observer = Observer(os.path.join(tempfile.gettempdir(), "journal"))
    exec(compile(source, file, "exec", dont_inherit=True), vars(module))
    found = {}
    for each in list(vars(module).values()):
        if inspect.isclass(each) and issubclass(each, unittest.TestCase) and each.__module__ == "recorded":
            for test in unittest.defaultTestLoader.loadTestsFromTestCase(each):
                result = unittest.TestResult()
                unittest.TestSuite([test]).run(result)
                reasons = [why for _, why in [*result.failures, *result.errors, *result.skipped]]
                if reasons := [*reasons, *observer.take().not_modelled, *left_behind()]:
                    found[vars(test)["_testMethodName"].removeprefix("test_")] = reasons[0]
    return found
