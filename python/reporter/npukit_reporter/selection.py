"""Which method a test was generated from. Names cannot say: `test_add_n_1` may be of `test_add` or of `test_add_n`."""

from __future__ import annotations

from fnmatch import fnmatchcase

from .plan import PLAN


def method_of(name: str, function: object) -> str | None:
    """Decorators that generate tests keep the method's name on the function, or on the one that it wraps."""
    for _ in range(20):
        written = getattr(function, "__name__", None)
        function = getattr(function, "__wrapped__", None) or getattr(function, "func", None)
        if isinstance(written, str) and written in PLAN.methods and name.startswith(written):
            return written
    # Of a name's prefixes, the longest sorts last.
    return max((each for each in PLAN.methods if f"{name}_".startswith(f"{each}_")), default=None)


def is_selected(class_name: str, name: str, method: str | None) -> bool:
    matches = not PLAN.select or any(fnmatchcase(f"module.{class_name}.{name}", each) for each in PLAN.select)
    return matches and not any(fnmatchcase(f"module.{class_name}.{method}", each) for each in PLAN.reject)
