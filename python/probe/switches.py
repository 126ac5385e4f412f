"""Global state: a setter with its getter, and a context manager with whichever getter shows its effect."""

from __future__ import annotations

import contextlib
import inspect
import itertools
import re
import sys
from collections.abc import Iterable
from typing import Any, Callable

from .arguments import candidates
from .cases import Case, execute, passes, record
from .cookbook import draft
from .literals import short_literal
from .names import Api, find
from .parameters import overloads_of
from .sandbox import NEVER_CALLED

SETS = {"set", "enable", "use", "override", "allow"}
GETS = {"get", "is", "are", "enabled", "current"}
GETTERS = (
    "torch.is_grad_enabled()",
    "torch.is_inference_mode_enabled()",
    "torch.is_anomaly_enabled()",
    "torch.is_autocast_enabled(device_type)",
    'torch.is_autocast_enabled("cpu")',
    "torch.get_default_dtype()",
    "torch._C._is_multithreading_enabled()",
    "torch._C._is_fwd_grad_enabled()",
    "torch._C._is_torch_function_enabled()",
    "torch.sparse.check_sparse_tensor_invariants.is_enabled()",
    "torch.autograd._profiler_enabled()",
    "torch.backends.cuda.flash_sdp_enabled()",
    "torch._C._len_torch_dispatch_stack()",
    "torch._C._len_torch_function_stack()",
    "torch._C._get_graph_executor_optimize()",
)
VALUES = {bool: ("True", "False"), int: ("1", "2"), float: ("0.5", "0.25")}

Code = Callable[[], "tuple[list[str], str, list[str]]"]


def words(leaf: str) -> set[str]:
    return set(leaf.lower().strip("_").split("_"))


def is_setter(name: set[str]) -> bool:
    return bool(name & SETS) and not name & {"get", "is", "are", "enabled"} or "set" in name


def partners(api: Api) -> Iterable[tuple[str, str]]:
    """Setters and getters, one of them the API, whose names differ by such words alone."""
    own = words(api.leaf)
    for leaf in sorted(dir(api.parent), key=lambda leaf: leaf.startswith("_") != api.leaf.startswith("_")):
        other = words(leaf)
        if other - SETS - GETS == own - SETS - GETS and is_setter(own) != is_setter(other):
            pair = (api.name, f"{api.parent_name}.{leaf}")
            yield pair if is_setter(own) else pair[::-1]


def switch_tests(api: Api) -> list[Case]:
    for setter, getter in partners(api) if api.kind in ("function", "static method") else ():
        found = find(setter)
        if not found or NEVER_CALLED.search(setter + getter):
            continue
        try:
            state = execute(draft("", f"state = {getter}()"), "npu")["state"]
            given = [
                each.source
                for parameters in overloads_of(found)[:1]
                for p in parameters[:1]
                for each in candidates(p, found)
            ]
        except Exception:
            continue
        restore = f"self.addCleanup({setter}, {getter}())"
        check = f"self.assert{'Is' if isinstance(state, bool) else 'Equal'}({getter}(), value)"
        values = [
            each
            for each in dict.fromkeys([*VALUES.get(type(state), ()), *given])
            if passes(draft("", restore, f"value = {each}", f"{setter}(value)", check))
        ][:3]
        if len(values) < 2:
            continue
        loop = f"for value in ({', '.join([*values, values[0]])}):\n    with self.subTest(value=value):"
        tests = [draft("round_trip", restore, loop, f"        {setter}(value)", f"        {check}")]
        wrong = record(draft("rejects_an_invalid_value", restore, f'with raises():\n    {setter}("invalid")'))
        return tests + ([wrong] if wrong and setter == api.name else [])
    return []


def getters_near(api: Api) -> list[str]:
    home = sys.modules.get(getattr(api.value, "__module__", None) or "")
    near = (
        [
            f"{home.__name__}.{name}()"
            for name, value in vars(home).items()
            if re.match(r"_?(is|in|get|current|active)_|\w+_enabled$", name)
            and inspect.isfunction(value)
            and value.__module__ == home.__name__
            and not inspect.signature(value).parameters
        ]
        if home
        else []
    )
    return [*GETTERS, *(each for each in near if not NEVER_CALLED.search(each))]


def getter_that_shows(code: Code, getters: list[str]) -> str | None:
    lines, call, _ = code()

    def states() -> dict[str, str | None]:
        found = {}
        for getter in getters:
            with contextlib.suppress(Exception):
                found[getter] = short_literal(execute(draft("", f"state = {getter}"), "npu")["state"])
        return found

    try:
        body = draft("", *lines, "before = _states()", f"with {call}:\n    inside = _states()")
        seen: dict[str, Any] = execute(body, "npu", _states=states)
    except Exception:
        return None
    return next((each for each, state in seen["inside"].items() if state != seen["before"].get(each)), None)


def context_tests(api: Api, code: Code, others: Iterable[tuple[str, Code]]) -> list[Case]:
    made_by = inspect.unwrap(api.function) if api.kind in ("function", "method", "static method") else None
    if not (inspect.isgeneratorfunction(made_by) or (api.kind == "class" and hasattr(api.value, "__enter__"))):
        return []
    getters = getters_near(api)
    forms = [("applies_inside_the_block", code), *itertools.islice(others, 3)]
    getter = next(filter(None, (getter_that_shows(each, getters) for _, each in forms)), None)
    if not getter:
        return []

    def around(name: str, form: Code, block: str) -> Case | None:
        lines, call, _ = form()
        restored = f"self.assertEqual({getter}, before)"
        return record(draft(name, *lines, f"before = {getter}", block.replace("CALL", call), restored))

    tests = filter(None, (around(name, each, f"with CALL:\n    record({getter})") for name, each in forms))
    different = {str(test.recorded): test for test in reversed(list(tests))}
    raising = 'with self.assertRaisesRegex(ValueError, "inside"), CALL:\n    raise ValueError("inside")'
    return [*reversed(different.values()), *filter(None, [around("restores_after_an_error", code, raising)])]
