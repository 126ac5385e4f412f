"""The outermost run of tests in a process, whichever framework drives it."""

from __future__ import annotations

import os
import re
import sys
import traceback
from types import TracebackType
from typing import TYPE_CHECKING, Any

from . import escapes, events, failures, host, imports, lazy_body
from .plan import FOLDER, PLAN

if TYPE_CHECKING:
    from npukit_standin import Observer

PLUGIN = "npukit_reporter.pytest_plugin"
# How a test comes to hear that a worker has died.
OF_WORKER = re.compile(r"ChildDied|Process(Raised|Exited)Exception|exit_?code|exited with|queue\.Empty|EOFError")
_observer: Observer | None = None
_is_subject = False
_told: dict[str, str] = {}


def is_subject() -> bool:
    """Whether this Python was asked to run the file. A wrapper may start others for its own ends."""
    return _is_subject or any(os.path.basename(each) == os.path.basename(PLAN.file) for each in sys.argv)


def prepare() -> None:
    global _is_subject
    os.environ["PYTEST_PLUGINS"] = ",".join(dict.fromkeys([*split("PYTEST_PLUGINS", ","), PLUGIN]))
    if FOLDER not in split("PYTHONPATH", os.pathsep):
        os.environ["PYTHONPATH"] = os.pathsep.join([FOLDER, *split("PYTHONPATH", os.pathsep)])
    _is_subject = is_subject()
    if not _is_subject:
        return
    events.connect()
    events.send("ready")
    observe()
    usual, pid = sys.excepthook, os.getpid()

    def report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        if os.getpid() == pid:
            crash(error, trace)
        usual(kind, error, trace)

    sys.excepthook = report


def observe() -> None:
    global _observer
    if not PLAN.standin:
        events.send("seen", private=host.private_names(imports.ROOT))
        tell_what_was_seen()
    elif _observer is None:
        from npukit_standin import Observer

        _observer = Observer(os.path.join(FOLDER, f"journal-{os.getpid()}"))


def tell_what_was_seen(is_over: bool = False) -> None:
    """Whatever is new, and as early as it is known, since the process may die at any time."""
    if PLAN.standin:
        return
    if is_over:
        imports.note_loaded()
    facts = {name: value for name, value in host.describe(is_over).items() if _told.get(name) != value}
    _told.update(facts)
    files = imports.take()
    if facts or files:
        events.send("seen", host=facts, **files)


def split(variable: str, separator: str) -> list[str]:
    return [each for each in os.environ.get(variable, "").split(separator) if each]


def gaps_behind(error: BaseException, of_worker: str = "") -> list[str]:
    if _observer is None:
        return []
    return _observer.explain(error, Session.current.class_partial if Session.current else (), of_worker)


def crash(error: BaseException, trace: TracebackType | None) -> None:
    # A file may import a name that is not modelled and never use it, so only the error's own gap excuses it.
    gaps = [each for each in gaps_behind(error) if each.rpartition(".")[2] in str(error)]
    tell_what_was_seen()
    files = [frame.f_code.co_filename for frame, _ in traceback.walk_tb(trace)] + [getattr(error, "filename", None)]
    conftests = [each for each in files if isinstance(each, str) and os.path.basename(each) == "conftest.py"]
    events.send(
        "crash",
        failure=failures.describe(error, trace),
        notModelled=gaps[-1:],
        missing=error.name if isinstance(error, ModuleNotFoundError) else None,
        conftest=os.path.relpath(conftests[0], imports.ROOT) if conftests else None,
    )


class Outcome:
    """Gathers what a framework says of one test, or of a fixture that kept tests from running."""

    def __init__(self, class_name: str, name: str, method: str | None = None, function: object = None) -> None:
        self.function = function
        self.identity = {"className": class_name, "name": name, "method": method}
        self.statuses: set[str] = set()
        self.failures: list[dict[str, object]] = []
        self.skip_reason: str | None = None
        self.skipped_subtests: list[dict[str, str]] = []
        self.has_passed_subtest = False

    def fail(self, status: str, failure: dict[str, object], subtest: str | None = None) -> None:
        self.statuses.add(status)
        self.failures.append({**failure, "subtest": subtest})

    def raised(
        self, status: str, error: BaseException, trace: TracebackType | None, subtest: str | None = None
    ) -> None:
        failure = failures.describe(error, trace)
        # The first to die is the cause: the other ranks only lose their connections to it.
        deaths = [each["failure"] for each in escapes.peek() if each["kind"] == "process"]
        cause = deaths[0] if deaths and OF_WORKER.search(str(failure["traceback"])) else None
        if cause:
            both = f"{cause['traceback']}\n\n{failure['traceback']}"
            failure = {**cause, "traceback": both, "lines": cause["lines"] or failure["lines"]}
        # An error that came from a gap says nothing of the test.
        if not gaps_behind(error, cause["traceback"] if cause else ""):
            self.fail(status, failure, subtest)

    def skip(self, reason: str, subtest: str | None = None) -> None:
        if subtest is None:
            self.statuses.add("skipped")
            self.skip_reason = reason
        else:
            self.skipped_subtests.append({"subtest": subtest, "reason": reason})

    def status(self, has_gap: bool) -> str:
        found = self.statuses | ({"not-modelled"} if has_gap else set())
        if self.skipped_subtests:
            found.add("passed" if self.has_passed_subtest else "skipped")
        worst_first = ("errored", "failed", "not-modelled", "skipped", "expected-failure", "passed")
        return next((each for each in worst_first if each in found), "errored")


class Session:
    current: Session | None = None

    def __init__(self) -> None:
        self.pid = os.getpid()
        self.class_name: str | None = None
        self.class_partial: list[str] = []
        self.activity: tuple[int, int] | None = None
        # A test may only look at a tensor that its file or its class has put on the device.
        seen = _observer.take() if _observer else None
        self.file_used_device = self.class_used_device = bool(seen and seen.npu_operators)
        self.file_made_up = self.class_made_up = seen.made_up if seen else []
        self.watch = lazy_body.Watch(None)

    @classmethod
    def begin(cls, is_worker: bool = False) -> Session | None:
        """None for a suite that a test runs for its own ends. A worker of xdist was not given the file's name."""
        if cls.current is not None or os.environ.get(events.OWNER_VARIABLE, str(os.getpid())) != str(os.getpid()):
            return None
        if not (is_worker or is_subject()):
            return None
        os.environ[events.OWNER_VARIABLE] = str(os.getpid())
        os.environ["PYTEST_PLUGINS"] = ",".join(each for each in split("PYTEST_PLUGINS", ",") if each != PLUGIN)
        if not os.environ["PYTEST_PLUGINS"]:
            del os.environ["PYTEST_PLUGINS"]
        events.connect()
        events.send("begin")
        observe()
        cls.current = Session()
        return cls.current

    def send(self, kind: str, **fields: object) -> None:
        # A child that a test forks may come back through the framework.
        if os.getpid() == self.pid:
            events.send(kind, **fields)

    def end(self) -> None:
        Session.current = None
        if os.getpid() == self.pid:
            tell_what_was_seen(is_over=True)
        self.send("end")

    def start_test(self, outcome: Outcome) -> None:
        if _observer:
            fixtures = _observer.take()
            if self.class_name != outcome.identity["className"]:
                self.class_name = outcome.identity["className"]
                self.class_used_device = self.file_used_device or bool(fixtures.npu_operators)
                self.class_partial = fixtures.partial
                self.class_made_up = [*self.file_made_up, *fixtures.made_up]
            _observer.inherit(self.class_made_up)
        else:
            self.activity = host.activity()
        self.send("start", **outcome.identity)
        self.watch = lazy_body.Watch(outcome.function)

    def doubts(self, of_device: list[str], status: str) -> list[dict[str, Any]]:
        unstarted, self.watch = self.watch.end(), lazy_body.Watch(None)
        escaped = escapes.take_unnoticed() if os.getpid() == self.pid else []
        found = [each.partition(" ")[::2] for each in of_device]
        # A gap ends a worker too, and a failure says more than a doubt.
        if status == "passed":
            found.extend((each["kind"], each["failure"]["message"].partition("\n")[0]) for each in escaped)
            found.extend([(unstarted, "")] if unstarted else [])
        is_undecided = status in ("passed", "not-modelled")
        return [{"kind": kind, "subject": subject} for kind, subject in dict.fromkeys(found) if is_undecided]

    def finish_test(self, outcome: Outcome) -> None:
        seen = _observer.take() if _observer else None
        status = outcome.status(bool(seen and seen.not_modelled))
        reasons = [outcome.skip_reason, *(each["reason"] for each in outcome.skipped_subtests)]
        device = None
        if seen:
            device = {
                "npuOperators": seen.npu_operators,
                "cpuFallbacks": seen.cpu_fallbacks,
                "notModelled": seen.not_modelled,
                "shapesChecked": seen.shapes_checked,
                "touchedNpu": seen.touched_npu or self.class_used_device,
            }
        elif os.getpid() == self.pid:
            tell_what_was_seen()
            before, self.activity = self.activity, host.activity()
            device = self.activity and {"touchedNpu": self.activity != (before or (0, 0))}
        self.send(
            "result",
            **outcome.identity,
            status=status,
            failures=outcome.failures,
            skipReason=next((each for each in reasons if each is not None), None) if status == "skipped" else None,
            skippedSubtests=outcome.skipped_subtests,
            device=device,
            doubts=self.doubts(seen.doubts if seen else [], status),
        )
