"""Listens to the outermost pytest session. Being in PYTEST_PLUGINS, it also hears a file that calls `pytest.main`."""

from __future__ import annotations

import os
from collections.abc import Generator
from typing import Any

import pytest

from . import failures, imports, session, substitute
from .plan import PLAN
from .selection import is_selected, method_of
from .session import Outcome, Session


def outcome_for(node_id: str, function: object = None) -> Outcome:
    path, bracket, parameters = node_id.partition("[")
    _, *owners, name = path.split("::") if "::" in path else ("", "setUpModule")
    return Outcome(".".join(owners), name + bracket + parameters, method_of(name, function), function)


def reason_of(report: Any) -> str:
    return str(report.longrepr[2] if isinstance(report.longrepr, tuple) else report.longrepr).removeprefix("Skipped: ")


def subtest_of(report: Any) -> str | None:
    if not hasattr(report, "context"):
        return None
    return report._sub_test_description() if hasattr(report, "_sub_test_description") else report.sub_test_description()


class Listener:
    def __init__(self, current: Session) -> None:
        self.session = current
        self.functions: dict[str, object] = {}
        self.running: dict[str, Outcome] = {}
        # The exception of each phase. A plugin may hold the reports back until the test has ended.
        self.raised: dict[str, Any] = {}
        # The tests that pytest-rerunfailures will try again. Only the last try counts.
        self.retried: set[str] = set()

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        self.functions = {item.nodeid: getattr(item, "function", None) for item in items}

        def is_kept(item: Any) -> bool:
            identity = outcome_for(item.nodeid, self.functions[item.nodeid]).identity
            names = {str(identity["name"]), str(identity["name"]).partition("[")[0]}
            return any(is_selected(str(identity["className"]), name, identity["method"]) for name in names)

        items[:] = filter(is_kept, items)
        if not PLAN.standin:
            imports.note_loaded()

    def pytest_exception_interact(self, call: Any, report: Any) -> None:
        if report.when == "collect":
            error = failures.chain_of(call.excinfo.value)[-1]
            session.crash(error, error.__traceback__)

    def pytest_collectreport(self, report: Any) -> None:
        # Each worker of xdist collects the file.
        if report.skipped and os.environ.get("PYTEST_XDIST_WORKER", "gw0") == "gw0":
            outcome = outcome_for(report.nodeid)
            outcome.skip(reason_of(report))
            self.session.finish_test(outcome)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.retried.discard(nodeid)
        self.running[nodeid] = outcome_for(nodeid, self.functions.get(nodeid))
        self.session.start_test(self.running[nodeid])

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, call: Any) -> Generator[None, None, None]:
        yield
        self.raised[call.when] = call.excinfo

    def pytest_runtest_logreport(self, report: Any) -> None:
        outcome, subtest = self.running.get(report.nodeid), subtest_of(report)
        raised = self.raised.pop(report.when, None)
        if outcome is None:
            return
        if report.outcome == "rerun":
            self.retried.add(report.nodeid)
        elif report.failed and raised is not None:
            is_check = report.when == "call" and isinstance(raised.value, (AssertionError, pytest.fail.Exception))
            outcome.raised("failed" if is_check else "errored", raised.value, raised.tb, subtest)
        elif report.failed:
            # pytest fails a test once more for having failed subtests.
            if not outcome.failures and "failed subtest" not in report.longreprtext:
                outcome.fail("failed", failures.plain(report.longreprtext), subtest)
        elif report.skipped and hasattr(report, "wasxfail"):
            outcome.statuses.add("expected-failure")
        elif report.skipped:
            outcome.skip(reason_of(report), subtest)
        elif report.passed and subtest is not None:
            outcome.has_passed_subtest = True
        elif report.passed and report.when == "call":
            outcome.statuses.add("passed")

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        if nodeid in self.running and nodeid not in self.retried:
            self.session.finish_test(self.running.pop(nodeid))

    def pytest_sessionfinish(self, exitstatus: int) -> None:
        if exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED):
            self.session.end()


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests() -> Generator[None, Any, None]:
    """pytest gives up before it has a session if one of them cannot be imported."""
    raised = (yield).excinfo
    if raised and raised[0].__name__ == "ConftestImportFailure" and Session.current is None and session.is_subject():
        error = failures.chain_of(raised[1])[-1]
        session.crash(error, error.__traceback__)


def pytest_configure(config: Any) -> None:
    substitute.install_in_pytest()
    # Under xdist the workers collect and run the tests, so each reports for itself.
    is_worker = hasattr(config, "workerinput")
    if not is_worker and config.getoption("dist", "no") != "no" and config.getoption("tx", None):
        return
    current = Session.begin(is_worker)
    if current is not None:
        if not PLAN.standin:
            imports.note_conftests()
        config.pluginmanager.register(Listener(current))
