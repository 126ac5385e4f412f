"""Tests of an API that has no recipe: calls whose arguments fit it, and what they give or change."""

from __future__ import annotations

import contextlib
import inspect
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import torch

from . import samples
from .arguments import Value, call_of, candidates, combinations, instances, is_needed
from .cases import Case, execute, record
from .cookbook import draft
from .literals import Unwritable, literal, tensor_literal
from .names import Api
from .parameters import Parameter, overloads_of
from .switches import context_tests
from .values import TENSORS
from .writing import named

MOST_TESTS = 4
WRONG_VALUES = (
    ("True", "false", "False"),
    (r"-?[\d.]+", "negative", "-1"),
    (r'"\w*"', "unknown", '"unknown"'),
    (r"\[.+\]", "empty", "[]"),
)


@dataclass(frozen=True)
class Attempt:
    api: Api
    receiver: Value | None
    given: dict[Parameter, Value]

    def giving(self, parameter: Parameter, value: Value) -> Attempt:
        return replace(self, given={**self.given, parameter: value})

    def code(self) -> tuple[list[str], str, list[str]]:
        """The set-up, the call, and the variables that the call may change."""
        lines = list(self.receiver.set_up if self.receiver else ())
        passed = {}
        for parameter, value in self.given.items():
            lines += [each for each in value.set_up if each not in lines and not defines(lines, each)]
            variable = "x" if parameter.name in ("input", "self") else parameter.name.lstrip("_")
            is_object = (
                re.match(r"(?!lambda).*\w\(", value.source)
                and parameter.passing != "*"
                and "torch.device" not in value.source
            )
            if (
                is_object
                and not defines(lines, f"{variable} = ")
                and variable not in ("result", "type", "list", "device_type")
            ):
                lines.append(f"{variable} = {value.source}")
                value = Value(variable)
            passed[parameter] = value
        target = f"{self.receiver.source}.{self.api.leaf}" if self.receiver else self.api.name
        variables = [
            each.source for each in (self.receiver, *passed.values()) if each and defines(lines, f"{each.source} = ")
        ]
        is_called = self.api.kind not in ("property", "value")
        return lines, call_of(target, passed).source if is_called else target, list(dict.fromkeys(variables))


def defines(lines: list[str], code: str) -> bool:
    """Whether the lines assign to the variable that some code ends by assigning to."""
    variable = re.findall(r"^(\w+) = ", code, re.MULTILINE)[-1:]
    return bool(variable and re.search(rf"^{variable[0]} = ", "\n".join(lines), re.MULTILINE))


def checks_of(result: Any, call: str, variables: dict[str, Any]) -> list[str]:
    same = next((name for name, value in variables.items() if value is result), None)
    if same:
        return [f"self.assertIs({call}, {same})"]
    if isinstance(result, Iterator) or type(result).__name__.endswith(("View", "_keys", "_values", "_items", "_list")):
        if len(list(itertools.islice(result, 50))) == 50:
            raise OverflowError
        call = f"list({call})"
    elif isinstance(result, (torch.utils.data.Sampler, torch.utils.data.Dataset, torch.utils.data.DataLoader)):
        call = f"list({call})"
    elif inspect.isfunction(result) and result.__closure__:
        return [f"wrapped = {call}", f"result = wrapped({TENSORS[0]})", "record(result)"]
    return [f"result = {call}", "record(result)"]


def tried(attempt: Attempt, name: str, usual: Case | None) -> Case | None:
    lines, call, variables = attempt.code()
    try:
        after = execute(draft("", *lines, f"result = {call}"), "cpu")
        checks = checks_of(after["result"], call, {each: after[each] for each in variables})
    except Exception as error:
        print(f"{call}: {type(error).__name__}: {str(error)[:120]}")
        return None
    # What a result is made from is seldom changed too, other than in its caches.
    watched = (
        ", ".join(variables)
        if after["result"] is None
        or "assertIs" in checks[0]
        or attempt.api.leaf.endswith("_")
        or attempt.api.leaf.startswith(("pop", "add", "set", "insert", "create", "call_"))
        else ""
    )
    test = record(
        draft(name, *lines, watched and f"watch({watched})", *checks, watched and f"changed({watched})"), usual
    )
    if not test or all(key.startswith("type(") for key in test.recorded) and "assertIs" not in checks[0]:
        return None
    if "device_type" not in test.body and "cpu" not in name and any(map(torch.is_tensor, after.values())):
        test = replace(test, name=f"{name}_on_cpu")
    if after["result"] is None and len(test.recorded) > 1:
        return replace(test, body=test.body.replace(f"result = {call}\nself.assertIsNone(result)", call))
    if len(re.findall(r"\bresult\b", test.body)) == 2 and (
        line := re.search(r"^result = (.*)\n", test.body, re.MULTILINE)
    ):
        return replace(test, body=re.sub(r"\bresult\b", lambda _: line[1], test.body.replace(line[0], "")))
    return test


def refusal(attempt: Attempt, name: str) -> Case | None:
    lines, call, _ = attempt.code()
    test = record(draft(name, *lines, f"with raises():\n    {call}"))
    return test if test and re.search(r"Regex\((?!TypeError|Attrib|NotImpl)", test.recorded["error"]) else None


def variations(
    base: Attempt, receivers: list[Value | None], parameters: list[Parameter]
) -> Iterator[tuple[str, Attempt]]:
    """One change at a time, and each parameter's first other value ahead of any second one."""
    rows = [
        [(f"with_{each.label or 'another_instance'}", replace(base, receiver=each))]
        for each in receivers
        if each and each != base.receiver
    ]
    for p in (
        p
        for p in parameters
        if p.passing != "**" and base.given.get(p) != Value("device_type") and (p.passing != "*" or p in base.given)
    ):
        name = f"with_{'other_' * (p in base.given)}{re.sub(r'^arg[0-9]*$', 'argument', p.name.strip('_').lower())}"
        rows.append([(name, base.giving(p, each)) for each in candidates(p, base.api) if each != base.given.get(p)])
        if len(base.given) == 1 and p in base.given and base.given[p].source.startswith("torch.tensor("):
            rows += [
                [(f"with_{each.label}", base.giving(p, Value(each.set_up[0].partition(" = ")[2])))]
                for each in instances(torch.Tensor)
            ]
    return (each for column in itertools.zip_longest(*rows) for each in column if each)


def tests_around(base: Attempt, first: Case, others: Iterator[tuple[str, Attempt]]) -> list[Case]:
    tests, alike, errors = [first], [], {}
    for name, attempt in itertools.islice(others, 24):
        if len(tests) == MOST_TESTS:
            break
        if test := tried(attempt, name, first):
            is_new = (
                all(test.recorded != each.recorded for each in tests) and sum(each.name == name for each in tests) < 2
            )
            (tests if is_new else alike).append(test)
    for parameter, value in base.given.items():
        for pattern, label, wrong in WRONG_VALUES:
            # A check that gives nothing has its errors alone to show, so they count when its tests are judged.
            verb = "raises_for" if re.match(r"_*(check|assert|validate|verify)", base.api.leaf) else "rejects"
            name = f"{verb}_{label}_{parameter.name.strip('_').lower()}"
            if re.fullmatch(pattern, value.source) and (test := refusal(base.giving(parameter, Value(wrong)), name)):
                errors.setdefault(test.recorded["error"], test)
    # A call that only changes something shows that it works again by doing so to another object.
    return [*tests, *alike[: len(tests) == 1], *list(errors.values())[:2]]


def from_call(api: Api, call: samples.Call, parameters: list[Parameter]) -> dict[Parameter, Value]:
    def source(value: Any) -> str:
        if isinstance(value, torch.Tensor):
            if value.numel() > 12:
                raise Unwritable
            return tensor_literal(
                value.round(decimals=2) if value.dtype == torch.float32 else value, device="device_type"
            )
        return f"[{', '.join(map(source, value))}]" if type(value) is list else literal(value)

    known = {p.name: p for p in parameters}
    arguments = named(api, replace(call, args=call.args[api.kind == "method" :]))
    return {known[name]: Value(source(value)) for name, value in arguments.items()}


def attempts(
    api: Api, receivers: list[Value | None], parameters: list[Parameter], seen: list[samples.Call]
) -> Iterator[Attempt]:
    on_npu = {p: Value("device_type") for p in parameters if p.name == "device" and p.default is not None}
    for call in seen[:4]:
        with contextlib.suppress(Unwritable, KeyError):
            yield Attempt(api, receivers[0], from_call(api, call, parameters) | on_npu)
    needed = [p for p in parameters if is_needed(p, parameters)]
    for receiver, *values in combinations([receivers, *(candidates(p, api) for p in needed)])[:24]:
        yield Attempt(api, receiver, dict(zip(needed, values)) | on_npu)


def searched_tests(api: Api, test_files: list[str]) -> list[Case]:
    is_member = api.kind in ("method", "property")
    receivers: list[Value | None] = [*instances(api.owner, api.parent_name)] if api.owner and is_member else [None]
    if not receivers or (api.kind == "value" and not api.owner and isinstance(api.value, (bool, int, str))):
        return []
    is_called = api.kind not in ("property", "value")
    seen = samples.observed_calls(api, test_files) if is_called and api.owner is not torch.Tensor else []
    name = {"class": "construction", "property": "value", "value": "value"}.get(api.kind, "call")
    overloads = overloads_of(api)[:3] if is_called else [[]]
    for parameters in sorted(overloads, key=lambda each: len(each)):
        for attempt in attempts(api, receivers, parameters, seen):
            others = variations(attempt, receivers, parameters)
            if tests := context_tests(api, attempt.code, ((label, each.code) for label, each in others)):
                return tests
            if first := tried(attempt, name, None):
                return tests_around(attempt, first, variations(attempt, receivers, parameters))
    return made_tests(api) if api.kind == "class" else []


def made_tests(api: Api) -> list[Case]:
    """Of a class that a recipe knows how to make."""
    made = [each for each in instances(api.value, api.name) if f"{api.name}(" in "".join(each.set_up[-1:])]
    found = (record(draft(f"with_{each.label}", *each.set_up, f"record({each.source})")) for each in made if each.label)
    return [test for test in found if test and len(test.recorded) > 1]
