"""The attempts that a search makes: its first ones, and those that differ from another in one thing."""

from __future__ import annotations

import inspect
import itertools
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import torch

from .arguments import Value, combinations, instances, is_needed, label_of, unlike
from .attempts import Attempt
from .branches import functions_of, needs_of, of_constants, patches_for, signatures_of, values_for, wrong_values
from .effects import relatives, shared_state
from .names import Api, instance_attributes
from .outcomes import PLAIN, Outcome, written
from .parameters import Parameter, overloads_of

# For what has no signature anywhere.
UNKNOWN = [[Parameter(name, "Any", passing="position") for name in ("value", "other")[:count]] for count in range(3)]
ALWAYS = {"device": "device_type", "backend": '"eager"'}


def moved_to_cpu(attempt: Attempt) -> Attempt | None:
    def moved(value: Value) -> Value:
        source, *set_up = (
            re.sub(r", device=device_type|\.to\(device_type\)", "", each) for each in (value.source, *value.set_up)
        )
        return replace(value, source=source, set_up=tuple(set_up))

    given = {p: moved(value) for p, value in attempt.given.items()}
    found = replace(attempt, receiver=attempt.receiver and moved(attempt.receiver), given=given)
    return found if found != attempt else None


def word_for(parameter: Parameter) -> str:
    return re.sub(r"^arg\d*$", "argument", parameter.name.strip("_").lower())


def label_for(parameter: Parameter, value: Value) -> str:
    word, label = word_for(parameter), label_of(value)
    if label == "itself":
        return "with_itself"
    if label in ("true", "false", "none"):
        return f"with_{word}" if label == "true" else f"with_{word}_{label}"
    is_open = label == "other" or (
        parameter.default is not None and not value.source.startswith('"') and not value.label
    )
    return f"with_{'other_' * (parameter.default is None)}{word}" if is_open else f"with_{word}_{label}"


class Variations:
    def __init__(self, api: Api, seen: list[dict[Parameter, Value]]) -> None:
        self.api, self.seen = api, seen
        is_stored = api.owner and api.kind == "value" and api.leaf in instance_attributes(api.owner)
        is_member = api.owner and (api.kind in ("method", "property") or is_stored)
        self.receivers: list[Value | None] = [*instances(api.owner, api.parent_name)] if is_member else [None]
        is_read = api.kind in ("property", "value")
        self.overloads = [[]] if is_read else sorted(signatures_of(api)[:3], key=lambda each: len(each)) or UNKNOWN
        self.shared, self.relatives = shared_state(api), relatives(api)

    def first_calls(self, api: Api, receivers: list[Value | None], most: int) -> Iterator[Attempt]:
        for parameters in self.overloads if api is self.api else overloads_of(api)[:1]:
            fixed = {p: Value(source) for p in parameters if (source := ALWAYS.get(p.name)) and p.default is not None}
            for given in self.seen if api is self.api else ():
                yield Attempt(api, receivers[0], given | fixed)
            needed = [p for p in parameters if is_needed(p, parameters)]
            # One that defaults to None may be needed all the same.
            extras = [{p: each} for p in parameters if p.default == "None" for each in values_for(p, api)[:1]][:2]
            pools = unlike([values_for(p, api) for p in needed])
            for at, (receiver, *values) in enumerate(combinations([receivers, *pools])[:most]):
                for extra in [{}, *extras] if at == 0 and api is self.api else [{}]:
                    yield Attempt(api, receiver, dict(zip(needed, values)) | extra | fixed)

    def calls_of_relatives(self, attempt: Attempt) -> Iterator[Attempt]:
        """With the attempt's own value for a parameter of the same name."""
        own = {p.name: value for p, value in attempt.given.items()}
        for api in self.relatives:
            made = Value("result") if self.api.kind == "class" else attempt.receiver
            receiver = made if api.kind == "method" else None
            made_by = functions_of(api)[:1]
            for call in self.first_calls(api, [receiver], 2) if receiver or api.kind != "method" else ():
                given = {p: own.get(p.name, value) for p, value in call.given.items()}
                is_context = any(map(inspect.isgeneratorfunction, made_by)) and made_by[0] is not api.function
                yield replace(call, given=given, is_context=is_context)

    def other_receivers(self, receiver: Value | None) -> Iterator[tuple[str, Value | None]]:
        yield from ((f"of_{each.label or 'another_instance'}", each) for each in self.receivers if each)
        made = re.search(r"^\w+ = torch[\w.]+\(.*(?=\)$)", "\n".join(receiver.set_up if receiver else ()), re.M)
        if not receiver or not made or not self.api.owner:
            return
        # What a branch asks of the receiver, its constructor may take.
        constructor = Api(self.api.parent_name, None, self.api.owner, "class")
        for p in (p for each in overloads_of(constructor)[:1] for p in each if p.default is not None):
            needs = needs_of(self.api).get(f"self.{p.name}") or needs_of(self.api).get(f"self._{p.name}")
            is_read = needs or {p.name, f"_{p.name}"} & getattr(needs_of(self.api).get("self"), "attributes", set())
            for value in (
                [*of_constants(needs.constants if needs else []), *values_for(p, constructor)][:3] if is_read else ()
            ):
                added = f"{made[0]}{', ' * (not made[0].endswith('('))}{p.name}={value.source}"
                set_up = (*value.set_up, "\n".join(receiver.set_up).replace(made[0], added))
                yield label_for(p, value), replace(receiver, set_up=set_up)

    def with_other_flags(self, base: Attempt, outcome: Outcome) -> Iterator[Attempt]:
        """The receiver's flags that the source reads. A private one only if its class declares it, as a setting."""
        receiver, needs = base.receiver, needs_of(self.api).get("self")
        instance = receiver and outcome.variables.get(receiver.source)
        for name in sorted(needs.attributes) if needs and instance is not None else ():
            flag = inspect.getattr_static(instance, name, None)
            if receiver and type(flag) is bool and (name[0] != "_" or hasattr(type(instance), name)):
                set_up = (*receiver.set_up, f"{receiver.source}.{name} = {not flag}")
                label = f"{'unless' if flag else 'when'}_{name.strip('_')}"
                yield base.changed(label, receiver=replace(receiver, set_up=set_up))

    def all_changed(self, base: Attempt) -> Attempt:
        """Values that belong together, as a plan and its planner do, may give another answer only together."""

        def other(pool: list[Any], value: Any) -> Any:
            return next((each for each in pool if each != value), value)

        given = {
            p: value if p.name in ALWAYS else other(values_for(p, self.api), value) for p, value in base.given.items()
        }
        return base.changed("with_other_arguments", receiver=other(self.receivers, base.receiver), given=given)

    def of(self, base: Attempt, outcome: Outcome) -> Iterator[Attempt]:
        """One change at a time, and each parameter's first other value ahead of any second one."""
        parameters = next((each for each in self.overloads if set(base.given) <= set(each)), [])
        rows = [[base.changed(label, receiver=each) for label, each in self.other_receivers(base.receiver)]]
        if "device_type" not in str(written(base, PLAIN)):
            rows.append(list(filter(None, map(moved_to_cpu, rows[0][:3]))))
        rows.append(list(self.with_other_flags(base, outcome)))
        wrong = []
        for p in parameters:
            is_hidden = p.name.startswith("_") and p.default is not None and not self.api.is_private
            if is_hidden or p.passing == "**" or (p.passing == "*" and p not in base.given) or p.name == "backend":
                continue
            values = [each for each in values_for(p, self.api) if each != base.given.get(p)]
            if base.receiver and self.api.owner is torch.Tensor and p.annotation == "Tensor":
                values.insert(1, Value(base.receiver.source, label="itself"))
            rows.append([base.changed(label_for(p, each), given=base.given | {p: each}) for each in values])
            for each in wrong_values(p, self.api, base.given.get(p)):
                wrong.append(base.changed(f"rejects_{each.label}_{word_for(p)}", given=base.given | {p: each}))
        if not base.changes and len(base.given) + bool(base.receiver) > 1:
            rows.append([self.all_changed(base)])
        rows.append([base.changed(each.label, patch=each) for each in patches_for(self.api) if not base.patch])
        rows.append([base.changed("with_other_input", sample=1)] * ("SAMPLE" in outcome.form and not base.sample))
        related = list(self.calls_of_relatives(base))
        if not base.earlier and functions_of(self.api) and (self.shared or base.receiver):
            twice = [base.changed("a_second_time", earlier=replace(base, later=None))] * (self.api.kind != "property")
            rows.append(
                [*twice, *(base.changed(f"after_{each.api.leaf.strip('_')}", earlier=each) for each in related)]
            )
        if not base.later and not outcome.error and (outcome.is_void or outcome.enters or self.api.kind == "class"):
            rows.append(
                [
                    base.changed(f"affects_{each.api.leaf.strip('_')}", later=each)
                    for each in related
                    if not each.is_context
                ]
            )
        yield from (each for column in itertools.zip_longest(*rows) for each in column if each)
        yield from wrong if not outcome.error else ()
