"""The generator: tries each source of tests for an API, best first, until what it has is proven."""

from __future__ import annotations

import functools
import re
import time
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Callable

from . import samples
from .cases import Case
from .cookbook import cookbook
from .kernel_errors import without_cpu_wording
from .names import Api, find, with_imports
from .operators import operator_tests
from .parameters import overloads_of
from .recipe_tests import recipe_tests
from .sandbox import NEVER_CALLED, isolated
from .search import searched_tests
from .verify import trial


def without_unused(test: Case) -> Case:
    """A shared set-up may make more than one of its tests needs."""
    body = test.body
    for match in list(re.finditer(r"^(\w+) = (.*)\n", body, re.MULTILINE))[::-1]:
        if len(re.findall(rf"(?<![\w.]){match[1]}\b", body)) == 1:
            # A method may be called for what it does to its object.
            body = body.replace(match[0], "" if match[2].startswith("torch.") else f"{match[2]}\n")
    return replace(test, body=body)


def distinct(tests: Iterable[Case]) -> list[Case]:
    named: dict[str, Case] = {}
    for test in dict.fromkeys(map(without_unused, tests)):
        if all(test.body != other.body for other in named.values()):
            names = (test.name + (f"_{count}" if count > 1 else "") for count in range(1, 99))
            name = next(each for each in names if each not in named)
            named[name] = replace(test, name=name)
    return list(named.values())


def proven(api: Api, tests: list[Case], seconds: Callable[[], float]) -> tuple[list[Case], str | None]:
    """Drops tests until the rest pass together. They are `real` if they catch both broken APIs."""
    while tests and (found := trial(tests, api, seconds)):
        if not found.failures:
            return tests, None if not found.catches[0] else "real" if found.catches[1] else "one answer"
        print(*(f"{name}: {why.strip()[-400:]}" for name, why in found.failures.items()), sep="\n")
        tests = [test for test in tests if test.name not in found.failures]
    return [], None


def as_json(tests: list[Case], verdict: str) -> dict[str, Any]:
    helpers = dict.fromkeys(helper for test in tests for helper in test.helpers)
    dtypes = next((test.dtypes for test in tests if test.dtypes), ())
    return {
        "verdict": verdict,
        "tests": {test.name: with_imports(test.body) for test in tests},
        **({"helpers": [with_imports(helper) for helper in helpers]} if helpers else {}),
        **({"dtypes": dtypes} if dtypes else {}),
    }


def is_constant(api: Api) -> bool:
    """Whether there is nothing that a test could vary."""
    is_value = api.kind == "value" or type(api.value).__name__ == "_ClassPropertyDescriptor"
    return is_value or (api.kind == "class" and overloads_of(api) == [[]])


def generate(api: Api, limit: float, test_files: list[str]) -> dict[str, Any] | None:
    """A Recording (see server/src/facts/recordings.ts), or None if no test was found. `limit` is in seconds."""
    # What the stand-in answers about a device is no evidence of what an NPU does.
    if (
        api.kind == "module"
        or NEVER_CALLED.search(api.name)
        or re.match(r"torch\.(cuda|npu|xpu|mps|mtia|accelerator)\.", api.name)
    ):
        return None

    def seconds() -> float:
        return max(0.0, deadline - time.monotonic())

    samples.load_databases(api)
    cookbook()
    deadline = time.monotonic() + limit
    # A constructor is tested by making instances.
    called = find(api.parent_name) or api if api.leaf == "__init__" else api
    sources = [
        lambda: recipe_tests(called),
        lambda: operator_tests(called, test_files),
        lambda: searched_tests(called, test_files),
    ]

    def first_to_give_tests(start: int) -> tuple[int, list[Case]]:
        given = ((at, distinct(map(without_cpu_wording, sources[at]()))) for at in range(start, len(sources)))
        return next((each for each in given if each[1]), (len(sources), []))

    best, at = None, -1
    while at + 1 < len(sources):
        # Forks are what costs most, so the sources that give nothing share one.
        at, found = isolated(functools.partial(first_to_give_tests, at + 1), seconds() * 0.7) or (at + 1, [])
        tests, verdict = proven(api, found, seconds)
        if verdict == "real":
            return as_json(tests, verdict)
        # The only answer of a function may be this machine's, as with `is_available()`.
        if verdict and (at == 0 or api.subject or api.kind == "value"):
            best = best or as_json(tests, "constant" if is_constant(api) else verdict)
    return best
