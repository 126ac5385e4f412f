"""The generator: takes cases from each source for an API, best first, until its tests leave nothing out."""

from __future__ import annotations

import functools
import re
import time
from collections.abc import Iterable, Iterator
from typing import Any, Callable

from . import samples
from .agreement import agreed_part, failing
from .cases import Case
from .cookbook import cookbook, recipes_for
from .custom import custom_recording
from .names import Api, find, implemented, leave_out_what_is_lacked, uses_what_is_lacked, with_imports
from .operators import is_operator, operator_tests
from .parameters import overloads_of
from .recipe_tests import abstract_tests, instance_tests, recipe_tests
from .sandbox import NEVER_CALLED, isolated, isolated_each
from .search import searched_tests
from .selection import Selection, select
from .switches import partners
from .tidying import tidied
from .witnessed import witnessed_arguments

# What the stand-in answers about a device is no evidence of what an NPU does.
OF_DEVICE = re.compile(r"torch\.(cuda|npu|xpu|mps|mtia|accelerator)\.")
# A mutant may leave such a test's state changed, and no rank can be forked from a process that has used the device.
NEEDS_FORKS = re.compile(r"^before = |addCleanup\(torch|multiprocessing|init_process_group", re.MULTILINE)

Recording = dict[str, Any]


def is_inherited(api: Api) -> bool:
    members = ("__new__", "__init__") if api.kind == "class" else (api.leaf,)
    return api.subject is not None and not any(each in vars(api.subject) for each in members)


def as_json(found: Selection, api: Api) -> Recording:
    """See server/src/facts/recordings.ts."""
    is_value = api.kind == "value" or type(api.value).__name__ == "_ClassPropertyDescriptor"
    recording = {
        "tests": {test.name: with_imports(test.body) for test in found.tests},
        "helpers": [
            with_imports(each) for each in dict.fromkeys(each for test in found.tests for each in test.helpers)
        ],
        "dtypes": next((test.dtypes for test in found.tests if test.dtypes), ()),
        "killed": found.killed,
        "survivors": found.survivors,
        "unreached": found.unreached,
        "lines": found.lines if found.lines[1] else None,
        "isInherited": bool(found.lines[1]) and is_inherited(api),
        "isConstant": is_value or (api.kind == "class" and overloads_of(api) == [[]] and not found.lines[1]),
    }
    return {key: each for key, each in recording.items() if each}


def cases_in(recording: Recording) -> list[Case]:
    helpers, dtypes = tuple(recording.get("helpers", ())), tuple(recording.get("dtypes", ()))
    tests = recording["tests"].items()
    return [tidied(Case(name, body, helpers, dtypes if "«dtypes»" in body else ())) for name, body in tests]


def needs_forks(cases: list[Case]) -> bool:
    return any(NEEDS_FORKS.search(re.sub(r"[«»]", "", code)) for each in cases for code in (each.body, *each.helpers))


def selected(api: Api, cases: list[Case], seconds: Callable[[], float], effort: float) -> Selection | None:
    """In one process, which is fast, unless that crashes or is spoilt by a mutant."""
    for forks in (False, True)[needs_forks(cases) :]:
        if found := isolated(
            functools.partial(select, api, cases, forks, effort), seconds() * (1 if forks else 0.6), not forks
        ):
            return found
    return None


def is_worth_writing(found: Selection) -> bool:
    """Errors alone are no test, unless the API does nothing but raise."""
    return bool(
        found.tests
        and (found.killed or not found.survivors)
        and (found.returns or 0 < found.lines[0] == found.lines[1])
    )


def called(api: Api) -> Api:
    """A constructor is tested by making instances, and a context manager's methods by entering them."""
    return find(api.parent_name) or api if api.leaf in ("__init__", "__enter__", "__exit__") else implemented(api)


def generate(
    api: Api, limit: float, effort: float, test_files: list[str], upstream: dict[str, list[str]]
) -> Recording | None:
    """None if no test was found. `limit` and `effort` are a ProbeRequest's. `upstream` has tests by their files."""
    if api.name.startswith(("torch_npu.", "torch.ops.npu.")):
        return isolated(lambda: custom_recording(api.leaf), limit)
    if api.kind == "module" or NEVER_CALLED.search(api.name) or OF_DEVICE.match(api.name):
        return None

    def seconds() -> float:
        return max(0.0, deadline - time.monotonic())

    def witnessed(files: dict[str, list[str]]) -> list[Any]:
        return isolated_each(lambda: witnessed_arguments(subject, files), seconds() * 0.6) if files else []

    samples.load_databases(api)
    cookbook()
    leave_out_what_is_lacked(api)
    deadline, subject = time.monotonic() + limit, called(api)
    given = witnessed(dict.fromkeys(test_files, []))

    def usable(cases: Iterable[Case]) -> list[Case]:
        return [each for each in cases if not uses_what_is_lacked("\n".join([each.body, *each.helpers]))]

    def with_cases_from(work: Callable[[], Iterable[Case]]) -> Selection | None:
        cases = usable(isolated_each(work, seconds() * 0.6))
        return selected(api, [*(best.cases if best else ()), *cases], seconds, effort) if cases else None

    def of_operator() -> Selection | None:
        """Forks are what costs most, and an operator leaves no state behind."""
        cases = usable(operator_tests(subject, test_files))
        return select(api, cases, False, effort) if cases else None

    def selections() -> Iterator[Selection | None]:
        if recipes_for(subject) or instance_tests(subject) or any(partners(subject)):
            yield with_cases_from(lambda: recipe_tests(subject))
        if not best and is_operator(subject):
            yield isolated(of_operator, seconds() * 0.6)
        yield with_cases_from(lambda: searched_tests(subject, [*given, *witnessed_arguments(subject, {})], effort))
        if seen := witnessed(upstream):
            yield with_cases_from(lambda: searched_tests(subject, seen, effort))

    best: Selection | None = None
    for chosen in filter(None, selections()):
        if is_worth_writing(chosen) and (not best or (chosen.lines, chosen.killed) > (best.lines, best.killed)):
            best = chosen
        if best and best.is_complete:
            break
    if not best and (tests := abstract_tests(api)) and isolated(lambda: failing(tests), seconds()) == set():
        best = Selection(tests, tests)
    return as_json(best, api) if best else None


def passing(recordings: dict[str, Recording], limit: float) -> set[str]:
    """The names of those that pass as they are. Most do, so those that change no state share a fork."""
    cases = {name: cases_in(each) for name, each in recordings.items() if find(name)}
    plain = {name: each for name, each in cases.items() if not needs_forks(each)}
    return set(isolated_each(lambda: (name for name, each in plain.items() if not failing(each)), limit * len(plain)))


def agreed(recording: Recording, limit: float) -> Recording:
    """With only the tests, assertions and dtypes that pass here too."""
    cases = cases_in(recording)
    failed = isolated(lambda: failing(cases), limit)
    if failed == set():
        return recording
    parts = (
        isolated(functools.partial(agreed_part, each), limit) if not failed or each.name in failed else each
        for each in cases
    )
    tests = [tidied(each) for each in parts if each]
    failed = isolated(lambda: failing(tests), limit) if tests else None
    tests = [each for each in tests if failed is not None and each.name not in failed]
    dtypes = next((each.dtypes for each in tests if each.dtypes), ())
    return {**recording, "tests": {each.name: each.body for each in tests}, "dtypes": dtypes}


def scored(api: Api, recording: Recording, limit: float) -> Recording | None:
    """For tests that have lost some of their assertions."""
    found = selected(api, cases_in(recording), lambda: limit, limit)
    return as_json(found, api) if found and is_worth_writing(found) else None
