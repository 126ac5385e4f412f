"""Listens to the result object of the outermost suite, whichever runner made it."""

from __future__ import annotations

import functools
import re
import unittest
from collections.abc import Callable
from typing import Any

from . import failures
from .plan import PLAN
from .selection import is_selected, method_of
from .session import Outcome, Session


def outcome_for(test: Any) -> Outcome:
    # A fixture that fails or skips is reported as `setUpClass (module.Class)` or `setUpModule (module)`.
    fixture = re.fullmatch(r"(\w+(Class|Module)) \((?:.*\.)?(.*)\)", getattr(test, "description", None) or "")
    if fixture and not isinstance(test, unittest.TestCase):
        return Outcome(fixture[3] if fixture[2] == "Class" else "", fixture[1])
    name = getattr(test, "_testMethodName", None) or str(test)
    function = getattr(type(test), name, None)
    return Outcome(type(test).__name__, name, method_of(name, function), function)


class Listener:
    """Has a method for each of unittest.TestResult's that tells of a test."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.running: dict[int, Outcome] = {}

    def tell(self, test: Any, record: Callable[[Outcome], object]) -> None:
        outcome = self.running.get(id(test)) or outcome_for(test)
        record(outcome)
        if id(test) not in self.running:
            self.session.finish_test(outcome)

    def startTest(self, test: Any) -> None:
        self.running[id(test)] = outcome_for(test)
        self.session.start_test(self.running[id(test)])

    def stopTest(self, test: Any) -> None:
        if id(test) in self.running:
            self.session.finish_test(self.running.pop(id(test)))

    def addSuccess(self, test: Any) -> None:
        self.tell(test, lambda outcome: outcome.statuses.add("passed"))

    def addFailure(self, test: Any, err: Any) -> None:
        self.tell(test, lambda outcome: outcome.raised("failed", err[1], err[2]))

    def addError(self, test: Any, err: Any) -> None:
        self.tell(test, lambda outcome: outcome.raised("errored", err[1], err[2]))

    def addExpectedFailure(self, test: Any, err: Any) -> None:
        self.tell(test, lambda outcome: outcome.statuses.add("expected-failure"))

    def addUnexpectedSuccess(self, test: Any) -> None:
        self.tell(test, lambda outcome: outcome.fail("failed", failures.plain("unexpected success")))

    def addSkip(self, test: Any, reason: object) -> None:
        subtest = test._subDescription() if hasattr(test, "_subDescription") else None
        self.tell(test if subtest is None else test.test_case, lambda outcome: outcome.skip(str(reason), subtest))

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        def record(outcome: Outcome) -> None:
            if err is None:
                outcome.has_passed_subtest = True
            else:
                status = "failed" if isinstance(err[1], test.failureException) else "errored"
                outcome.raised(status, err[1], err[2], subtest._subDescription())

        self.tell(test, record)


def listen(result: object, listener: Listener) -> Callable[[], None]:
    """Gives the way to stop."""
    before = dict(vars(result))
    names = [name for name in vars(Listener) if hasattr(unittest.TestResult, name) and not name.startswith("_")]
    is_inside = False

    def call(name: str, original: Callable[..., object], *args: Any, **kwargs: Any) -> object:
        nonlocal is_inside
        # A result class may report a subtest by calling its own addFailure.
        if is_inside:
            return original(*args, **kwargs)
        is_inside = True
        try:
            return original(*args, **kwargs)
        finally:
            is_inside = False
            getattr(listener, name)(*args, **kwargs)

    for name in names:
        if hasattr(result, name):
            setattr(result, name, functools.partial(call, name, getattr(result, name)))

    def stop() -> None:
        for name in names:
            vars(result).pop(name, None)
        vars(result).update({name: before[name] for name in names if name in before})

    return stop


def deselect(suite: Any) -> None:
    def is_kept(test: Any) -> bool:
        if isinstance(test, unittest.BaseTestSuite):
            deselect(test)
            return True
        identity = outcome_for(test).identity
        return is_selected(str(identity["className"]), str(identity["name"]), identity["method"])

    suite._tests[:] = filter(is_kept, suite._tests)


def reporting(run: Callable[..., object]) -> Callable[..., object]:
    @functools.wraps(run)
    def wrapper(self: object, result: Any = None, *args: object, **kwargs: object) -> object:
        is_suite = isinstance(self, unittest.TestSuite)
        session = Session.begin() if is_suite or isinstance(result, unittest.TextTestResult) else None
        if session is None:
            return run(self, result, *args, **kwargs)
        if is_suite and PLAN.select:
            deselect(self)
        stop = listen(result, Listener(session))
        try:
            returned = run(self, result, *args, **kwargs)
        finally:
            stop()
        session.end()
        return returned

    return wrapper


def install() -> None:
    for owner in (unittest.TestSuite, unittest.TestCase):
        setattr(owner, "run", reporting(owner.run))  # noqa: B010
