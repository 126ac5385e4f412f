"""Global state that has a setter and a getter."""

from __future__ import annotations

from collections.abc import Iterable

from .branches import values_for
from .cases import Case, execute, passes, record
from .cookbook import draft
from .names import Api, find
from .parameters import overloads_of
from .sandbox import NEVER_CALLED

SETS = {"set", "enable", "use", "override", "allow"}
GETS = {"get", "is", "are", "enabled", "current"}
VALUES = {bool: ("True", "False"), int: ("1", "2"), float: ("0.5", "0.25")}


def words(leaf: str) -> set[str]:
    return set(leaf.lower().strip("_").split("_"))


def is_setter(name: set[str]) -> bool:
    return bool(name & SETS) and not name & {"get", "is", "are", "enabled"} or "set" in name


def partners(api: Api) -> Iterable[tuple[str, str]]:
    """Setters and getters, one of them the API, whose names differ by such words alone."""
    own = words(api.leaf)
    leaves = dir(api.parent) if api.kind in ("function", "static method") else []
    for leaf in sorted(leaves, key=lambda leaf: leaf.startswith("_") != api.leaf.startswith("_")):
        other = words(leaf)
        if other - SETS - GETS == own - SETS - GETS and is_setter(own) != is_setter(other):
            pair = (api.name, f"{api.parent_name}.{leaf}")
            yield pair if is_setter(own) else pair[::-1]


def switch_tests(api: Api) -> list[Case]:
    for setter, getter in partners(api):
        found = find(setter)
        if not found or NEVER_CALLED.search(setter + getter):
            continue
        try:
            state = execute(draft("", f"state = {getter}()"), "npu")["state"]
            given = [
                each.source
                for parameters in overloads_of(found)[:1]
                for p in parameters[:1]
                for each in values_for(p, found)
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
