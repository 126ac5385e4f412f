"""The generator: tries each source of tests for an API, best first, until what it has is proven."""
from __future__ import annotations

import re
import time
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Callable

from . import samples
from .cases import Case
from .names import Api, with_imports
from .operators import operator_tests
from .parameters import overloads_of
from .recipe_tests import recipe_tests
from .sandbox import NEVER_CALLED, isolated
from .search import searched_tests
from .verify import does_nothing, failures, same_answer, source_of


def distinct(tests: Iterable[Case]) -> list[Case]:
    named: dict[str, Case] = {}
    for test in dict.fromkeys(tests):
        if all(test.body != other.body for other in named.values()):
            names = (test.name + (f"_{count}" if count > 1 else "") for count in range(1, 99))
            name = next(each for each in names if each not in named)
            named[name] = replace(test, name=name)
    return list(named.values())


def passing(api: Api, tests: list[Case], seconds: Callable[[], float]) -> list[Case]:
    """Drops tests until the rest pass together."""
    while tests:
        failed = isolated(lambda: failures(source_of(tests), api), seconds())
        if not failed:
            return [] if failed is None else tests
        print(*(f"{name}: {why.strip()[-400:]}" for name, why in failed.items()), sep="\n")
        tests = [test for test in tests if test.name not in failed]
    return []


def verdict_on(api: Api, tests: list[Case], seconds: Callable[[], float]) -> str | None:
    """`real` if the tests catch both broken APIs, `one answer` if only the one that does nothing."""
    # Any broken operator stops raising, which shows nothing about its values.
    telling = [test for test in tests if not test.name.startswith("rejects_")]
    source = source_of(telling)
    if not telling or not isolated(lambda: failures(source, api, does_nothing), seconds()):
        return None
    return "real" if isolated(lambda: failures(source, api, same_answer), seconds()) else "one answer"


def as_json(tests: list[Case], verdict: str) -> dict[str, Any]:
    helpers = dict.fromkeys(helper for test in tests for helper in test.helpers)
    dtypes = next((test.dtypes for test in tests if test.dtypes), ())
    return {"verdict": verdict, "tests": {test.name: with_imports(test.body) for test in tests},
            **({"helpers": [with_imports(helper) for helper in helpers]} if helpers else {}),
            **({"dtypes": dtypes} if dtypes else {})}


def generate(api: Api, limit: float, test_files: list[str]) -> dict[str, Any] | None:
    """A Recording (see server/src/facts/recordings.ts), or None if no test was found. `limit` is in seconds."""
    if api.kind == "module" or NEVER_CALLED.search(api.name) or re.match(r"torch\.(cuda|npu|xpu|mps|mtia)\.", api.name):
        return None

    def seconds() -> float:
        return max(0.0, deadline - time.monotonic())

    samples.load_databases(api)
    deadline = time.monotonic() + limit
    sources: list[Callable[[], Iterable[Case]]] = [
        lambda: recipe_tests(api), lambda: operator_tests(api, test_files), lambda: searched_tests(api, test_files)]
    best = None
    for source in sources:
        tests = passing(api, isolated(lambda: distinct(source()), seconds() * 0.7) or [], seconds)
        verdict = verdict_on(api, tests, seconds) if tests else None
        if verdict == "real":
            return as_json(tests, verdict)
        takes_nothing = api.kind == "value" or (api.kind == "class" and overloads_of(api) == [[]])
        if verdict and (source is sources[0] or takes_nothing):
            best = best or as_json(tests, "constant")
        # The only answer of a function may be this machine's, as with `is_available()`.
        elif verdict and api.subject:
            best = best or as_json(tests, verdict)
    return best
