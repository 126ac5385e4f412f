"""One way to call an API, as code: its receiver and its arguments, with what comes before and after."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from .arguments import Value, call_of
from .names import Api
from .parameters import Parameter

# Names that a test needs for something else.
RESERVED = {
    "result",
    "later",
    "before",
    "wrapped",
    "device_type",
    "self",
    "torch",
    "type",
    "list",
    "dict",
    "str",
    "len",
}
RESERVED |= {"sorted", "tuple", "set", "object", "range", "int", "float", "io", "os", "copy", "record", "operator"}


def assigned(code: str) -> set[str]:
    return {name for names in re.findall(r"^\(?([\w, ]+)\)? = ", code, re.M) for name in re.findall(r"\w+", names)}


class SetUp:
    """The lines that make some values. Two values share what both make under one name, such as a graph."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.made: dict[Value, str] = {}
        # Those that a call may change.
        self.variables: list[str] = []

    @property
    def taken(self) -> set[str]:
        return assigned("\n".join(self.lines))

    def add(self, value: Value, name: str = "") -> str:
        """Gives the value's source. With a name, an object gets a variable."""
        name = {"input": "x", "self": "x"}.get(name, name.lstrip("_"))
        key, taken = replace(value, label=name), self.taken
        if key in self.made:
            return self.made[key]
        name = f"{name}_arg" if name in RESERVED or name in taken else name
        statements, source = re.split(r"\n(?=\S)", "\n".join(value.set_up)) if value.set_up else [], value.source
        is_new = not all(each in self.lines for each in statements)
        if name and is_new and source in taken and source in assigned("\n".join(statements)):
            statements, source = [re.sub(rf'(?<![\w."]){source}\b(?!=)', name, each) for each in statements], name
        self.lines += [each for each in statements if each not in self.lines and not assigned(each) & taken]
        is_object = re.match(r"(?!lambda|torch\.device|object\().*\w\(|[\[{]", source) and not source.startswith("**")
        if name and is_object and name not in self.taken:
            self.lines.append(f"{name} = {source}")
            source = name
        used = [source] if source in self.taken else re.findall(r"\bcalls\b", source)
        self.variables += [each for each in used if each not in self.variables]
        self.made[key] = source
        return source


@dataclass(frozen=True)
class Attempt:
    api: Api
    receiver: Value | None
    given: dict[Parameter, Value]
    # What sets it apart from the first call that worked.
    changes: tuple[str, ...] = ()
    # Calls of related APIs, on the same receiver. A context manager that comes earlier stays entered.
    earlier: Attempt | None = None
    later: Attempt | None = None
    is_context: bool = False
    # A mock that is in force during the call.
    patch: Value | None = None
    # Which tensor a function or a layer that the call gives is then called with.
    sample: int = 0

    def changed(self, label: str, **fields: object) -> Attempt:
        return replace(self, changes=(*self.changes, label), **fields)

    def call(self, set_up: SetUp) -> str:
        target = f"{set_up.add(self.receiver)}.{self.api.leaf}" if self.receiver else self.api.name
        names = {p: "" if p.passing.startswith("*") else p.name for p in self.given}
        passed = {p: Value(set_up.add(value, names[p])) for p, value in self.given.items()}
        return target if self.api.kind in ("property", "value") else call_of(target, passed).source
