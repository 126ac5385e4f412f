"""Tests of an API that has no recipe. It changes one thing at a time, and goes on from each call that runs new code."""

from __future__ import annotations

import collections
import contextlib
import inspect
import itertools
import re
import sys
import textwrap
import time
import traceback
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import torch

from .arguments import Value, combinations, instances, is_needed, label_of, unlike
from .attempts import Attempt, SetUp
from .bench import Bench, left_behind
from .branches import functions_of, needs_of, of_constants, patches_for, signatures_of, values_for, wrong_values
from .cases import SPARE, Case, execute, is_deliberate, is_raised_in_python, record
from .cookbook import draft
from .effects import WAITS, answers_of, getters_of, relatives, shared_state
from .literals import error_pattern
from .names import Api, instance_attributes, name_of
from .observe import Viewpoint
from .parameters import Parameter, overloads_of
from .values import TENSORS

MOST_RUNS, MOST_SEEDS, MOST_CASES = 400, 60, 40
# What has no input and speaks of these has the answer of this machine.
OF_HOST = re.compile(
    r"(?i)avail(?!able_device_type)|built|support|_has_|count|version|cuda|cudnn|mkl|mps|xpu|nccl|gloo|mpi|ucc|cpu|thread|config|info|dir|path"
    r"|time|name$|seed|capab|engine|compiled|platform"
)
# How a test gets at what a call gives, which stands for CALL.
PLAIN, ITEMS, CONTEXT = "result = CALL", "result = list(CALL)", "with CALL as result:"
USES = [f"wrapped = CALL\nresult = wrapped{each}" for each in ("(SAMPLE)", "(polynomial)(SAMPLE)", "()")]
DECORATES = "result = CALL(polynomial)"
# An object that is a context manager has a state of its own to look at.
ENTERS = "wrapped = CALL\nwith wrapped as result:"


@dataclass
class Outcome:
    form: str = PLAIN
    error: Exception | None = None
    variables: dict[str, Any] = field(default_factory=dict)
    # The statements and branches that ran.
    path: frozenset[Any] = frozenset()
    # Lines that put shared state back, and expressions that show what changed.
    clean_ups: list[str] = field(default_factory=list)
    views: list[str] = field(default_factory=list)
    leaks: bool = False
    # The class of a warning that the API's own source gives.
    warning: str | None = None

    @property
    def enters(self) -> bool:
        return self.form in (CONTEXT, ENTERS)

    @property
    def is_void(self) -> bool:
        result = self.variables.get("result")
        return (
            result is None
            or hasattr(result, "remove")
            and hasattr(result, "id")
            or any(
                result is each for name, each in self.variables.items() if name != "result" and not name.startswith("_")
            )
        )


def forms_for(result: Any) -> list[str]:
    is_view = type(result).__name__.endswith(("View", "_keys", "_values", "_items", "_list"))
    data = torch.utils.data
    if isinstance(result, (Iterator, data.Sampler, data.Dataset, data.DataLoader)) or is_view:
        return [ITEMS] if len(list(itertools.islice(result, 50))) < 50 else []
    if hasattr(type(result), "__enter__") and not hasattr(result, "remove"):
        return [CONTEXT if type(result).__module__ == "contextlib" else ENTERS, PLAIN]
    is_callable = callable(result) and not inspect.isclass(result) and not inspect.isbuiltin(result)
    first = next(iter(getattr(getattr(result, "__code__", None), "co_varnames", ())), "")
    if re.fullmatch(r"f|fn|func|function|\w+_(fn|func)", first):
        return [USES[1], DECORATES, PLAIN]
    return [*USES, DECORATES, PLAIN] if is_callable else [PLAIN]


def written(attempt: Attempt, form: str, checks: str = "", watched: str = "") -> tuple[list[str], str, list[str]]:
    """The set-up, the rest of a test, and the variables that its call may change."""
    set_up = SetUp()
    call = attempt.call(set_up)
    earlier = attempt.earlier.call(set_up) if attempt.earlier else ""
    later = f"later = {attempt.later.call(set_up)}" if attempt.later else ""
    inner = "\n".join(filter(None, [later, checks])) or "pass"
    code = form.replace("SAMPLE", TENSORS[attempt.sample]).replace("CALL", call)
    code += "\n" + textwrap.indent(inner, "    " * form.endswith(":"))
    code = "\n".join(filter(None, [watched, code]))
    if attempt.patch:
        code = f"with {attempt.patch.source}:\n{textwrap.indent(code, '    ')}"
    if attempt.earlier and attempt.earlier.is_context:
        return set_up.lines, f"with {earlier}:\n{textwrap.indent(code, '    ')}", set_up.variables
    return [*set_up.lines, *filter(None, [earlier])], code, set_up.variables


class Search:
    def __init__(self, api: Api, seen: list[dict[Parameter, Value]], effort: float) -> None:
        self.api, self.seen = api, seen
        is_stored = api.owner and api.kind == "value" and api.leaf in instance_attributes(api.owner)
        is_member = api.owner and (api.kind in ("method", "property") or is_stored)
        self.receivers: list[Value | None] = [*instances(api.owner, api.parent_name)] if is_member else [None]
        is_read = api.kind in ("property", "value")
        self.overloads = [[]] if is_read else sorted(signatures_of(api)[:3], key=lambda each: len(each)) or UNKNOWN
        self.getters, self.shared, self.relatives = getters_of(api), shared_state(api), relatives(api)
        needs_of(api)
        self.bench = Bench(api) if functions_of(api) else None
        self.tried: set[str] = set()
        self.deadline = time.process_time() + effort

    @property
    def is_spent(self) -> bool:
        return len(self.tried) > MOST_RUNS or time.process_time() > self.deadline

    def run_as(self, attempt: Attempt, form: str) -> Outcome:
        outcome = Outcome(form)
        lines, code, _ = written(attempt, form, "_look()", "_start()")
        snapshots = [each.snapshot() for each in self.shared]
        usual, before = answers_of(self.getters), {}

        def start() -> None:
            before.update(answers_of(self.getters) if attempt.earlier else usual)
            if self.bench:
                self.bench.take()

        def look() -> None:
            outcome.views += [each for each, answer in answers_of(self.getters).items() if before.get(each) != answer]

        known = len(sys.modules)
        started = time.process_time()
        with warnings.catch_warnings(record=True) as warned:
            warnings.simplefilter("always")
            try:
                outcome.variables = execute(draft("", *lines, code), "npu", _start=start, _look=look)
            except Exception as error:
                outcome.error = error
        # Importing is no part of the search.
        self.deadline += (time.process_time() - started) * (len(sys.modules) > known)
        facts = self.bench.take() if self.bench and before else []
        outcome.path = frozenset(each[1:] for each in facts if each.kind in ("ran", "branch"))
        if warned and self.bench and any(each.startswith("warnings.warn") for each in self.bench.statements(facts)):
            outcome.warning = name_of(warned[-1].category)
        for change in filter(None, (each.restore(*snapshot) for each, snapshot in zip(self.shared, snapshots))):
            outcome.clean_ups.append(change[0])
            outcome.views += [each for each in change[1] if self.api.is_private or "._" not in each]
        outcome.leaks = bool(left_behind()) or answers_of(self.getters) != usual
        return outcome

    def run(self, attempt: Attempt) -> Outcome | None:
        """None for one that has been tried."""
        key = str(written(attempt, PLAIN))
        if key in self.tried:
            return None
        self.tried.add(key)
        plain = self.run_as(attempt, PLAIN)
        result = plain.variables.get("result")
        is_given = any(result is each for name, each in plain.variables.items() if name != "result")
        with contextlib.suppress(Exception):
            forms = [PLAIN] if plain.error or is_given else forms_for(result)
            outcomes = list(self.until_one_works(attempt, forms, plain))
            # An error on entering is the API's own, and one from a made-up call of its result is not.
            error = outcomes[0].error
            is_refused = forms[0] == CONTEXT or (forms[0] == ENTERS and error and is_raised_in_python(error))
            return outcomes[0] if is_refused else outcomes[-1]
        return replace(plain, error=OverflowError())

    def until_one_works(self, attempt: Attempt, forms: list[str], plain: Outcome) -> Iterator[Outcome]:
        for form in forms:
            outcome = plain if form == PLAIN else self.run_as(attempt, form)
            yield outcome
            if not outcome.error:
                return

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
            receiver = attempt.receiver if api.kind == "method" else None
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

    def variations(self, base: Attempt, outcome: Outcome) -> Iterator[Attempt]:
        """One change at a time, and each parameter's first other value ahead of any second one."""
        parameters = next((each for each in self.overloads if set(base.given) <= set(each)), [])
        rows = [[base.changed(label, receiver=each) for label, each in self.other_receivers(base.receiver)]]
        if "device_type" not in str(written(base, PLAIN)):
            rows.append(list(filter(None, map(moved_to_cpu, rows[0][:3]))))
        wrong = []
        for p in parameters:
            is_hidden = p.name.startswith("_") and p.default is not None and not self.api.is_private
            if is_hidden or p.passing == "**" or (p.passing == "*" and p not in base.given) or p.name == "backend":
                continue
            values = [each for each in values_for(p, self.api) if each != base.given.get(p)]
            rows.append([base.changed(label_for(p, each), given=base.given | {p: each}) for each in values])
            for each in wrong_values(p, self.api, base.given.get(p)):
                wrong.append(base.changed(f"rejects_{each.label}_{word_for(p)}", given=base.given | {p: each}))
        rows.append([base.changed(each.label, patch=each) for each in patches_for(self.api) if not base.patch])
        rows.append([base.changed("with_other_input", sample=1)] * (outcome.form in USES[:2] and not base.sample))
        related = list(self.calls_of_relatives(base))
        if not base.earlier and functions_of(self.api) and (self.shared or base.receiver):
            twice = [base.changed("a_second_time", earlier=replace(base, later=None))] * (self.api.kind != "property")
            rows.append(
                [*twice, *(base.changed(f"after_{each.api.leaf.strip('_')}", earlier=each) for each in related)]
            )
        if not base.later and not outcome.error and (outcome.is_void or outcome.enters):
            rows.append(
                [
                    base.changed(f"affects_{each.api.leaf.strip('_')}", later=each)
                    for each in related
                    if not each.is_context
                ]
            )
        yield from (each for column in itertools.zip_longest(*rows) for each in column if each)
        yield from wrong if not outcome.error else ()

    def refusal(self, attempt: Attempt, outcome: Outcome, name: str) -> Case | None:
        call = "with CALL:\n    pass" if outcome.enters else outcome.form.removeprefix("result = ")
        lines, code, _ = written(attempt, f"with raises():\n{textwrap.indent(call, '    ')}")
        test = draft(name, *outcome.clean_ups, *lines, code.rpartition("\n")[0])
        # Where the CPU takes the call, the refusal must be PyTorch's own of any other device.
        is_of_device = re.search(
            r"only \w+ (on|for) CPU|can't convert npu|to be on (the )?cpu", str(outcome.error), re.I
        )
        return record(replace(test, name="raises_on_npu"), first_device="npu") if is_of_device else record(test)

    def case_of(self, attempt: Attempt, outcome: Outcome, usual: Case | None) -> Case | None:
        base = {"class": "construction", "property": "value", "value": "value"}.get(self.api.kind, "call")
        changes = [each if outcome.error else each.replace("rejects_", "with_") for each in attempt.changes[-2:]]
        name = changes[0] + "".join(re.sub(r"^(with_)?", "_and_", each) for each in changes[1:]) if changes else base
        if outcome.error:
            words = (
                "_".join(re.findall(r"\b[a-z]{2,}\b", (error_pattern(outcome.error) or "").lower())[:5]) or "an_error"
            )
            last = re.sub(r"^(with|of)_", "rejects_", changes[-1]) if changes else "raises"
            is_vague = "_other_" in last or not changes
            return self.refusal(
                attempt,
                outcome,
                f"raises_{words}" if is_vague else last if last.startswith(("rej", "rai")) else f"raises_{last}",
            )
        variables = written(attempt, PLAIN)[2]
        watched = "; ".join([*variables, *dict.fromkeys(outcome.views)])
        result, later = outcome.variables.get("result"), outcome.variables.get("later")
        later = f"record({'list(later)' if isinstance(later, Iterator) else 'later'})" * (later is not None)
        is_itself = outcome.form == ENTERS and result is outcome.variables["wrapped"]
        has_values = not is_itself and bool(Viewpoint("npu", self.api.is_private).facts("result", result))
        checks = [
            ("record(wrapped)" if self.api.kind == "class" else "spare(wrapped)") * outcome.form.startswith("wrapped"),
            ("spare(result)" if result is None else "record(result)") * has_values,
            later,
            watched and f"changed({watched})",
        ]
        form = outcome.form.replace("\nwith wrapped", "\nspare(wrapped)\nwith wrapped")
        if outcome.warning and form == PLAIN:
            form = f"with self.assertWarns({outcome.warning}):\n    {form}"
        lines, code, _ = written(attempt, form, "\n".join(filter(None, checks)), watched and f"watch({watched})")
        restored = outcome.views[:1] if outcome.enters and not attempt.earlier else []
        saved, after = (
            [shape.format(each) for each in restored] for shape in ("before = {}", "self.assertEqual({}, before)")
        )
        after += ["spare(wrapped)"] * (outcome.form == ENTERS)
        test = draft(name, *outcome.clean_ups, *lines, *saved, code, *after)
        # PyTorch's own Python may ask for an accelerator, and then the stand-in alone can run it.
        devices = ["cpu", "npu"] if self.bench and "device_type" in test.body else ["cpu"]
        test = next(filter(None, (record(test, usual, each, self.api.is_private) for each in devices)), None)
        if not test or outcome.enters or attempt.earlier and attempt.earlier.is_context:
            return test
        copied = [each for each in variables if type(outcome.variables[each]) is type(result) and not outcome.is_void]
        return replace(
            test, body="\n".join([test.body, *(f"self.assertIsNot(result, {each}){SPARE}" for each in copied)])
        )

    def recorded(self, attempt: Attempt, outcome: Outcome, usual: Case | None) -> Case | None:
        """An object that was made from guesses may raise when it is merely looked at."""
        with contextlib.suppress(Exception):
            return self.case_of(attempt, outcome, usual)

    def is_refusal(self, attempt: Attempt, outcome: Outcome, is_new: bool) -> bool:
        """An error is worth a test if the API's own source raises it, or if the call was meant to be refused."""
        error = outcome.error
        if (
            not error
            or not is_deliberate(error)
            or attempt.later
            or outcome.form not in (PLAIN, CONTEXT, ENTERS, ITEMS)
        ):
            return False
        if attempt.changes and attempt.changes[-1].startswith("rejects_") and not isinstance(error, TypeError):
            return is_raised_in_python(error) or not self.bench
        *_, (frame, _) = traceback.walk_tb(error.__traceback__)
        is_own = any(frame.f_code.co_filename == each.__code__.co_filename for each in functions_of(self.api))
        return is_new and is_own and is_raised_in_python(error) or "CPU" in str(error).upper() and not attempt.changes

    def digest(self, outcome: Outcome) -> str:
        with contextlib.suppress(Exception):
            viewpoint = Viewpoint("npu", self.api.is_private)
            names = [
                name
                for name in outcome.variables
                if name in ("result", "later", "calls")
                or outcome.is_void
                and name[0] != "_"
                and name not in ("torch", "self")
            ]
            return str([viewpoint.facts(name, outcome.variables[name], 1) for name in names])
        return ""

    def cases(self) -> Iterator[Case]:
        seeds = list(itertools.islice(self.first_calls(self.api, self.receivers, MOST_SEEDS), MOST_SEEDS + 20))
        on_cpu = [each for each in map(moved_to_cpu, seeds) if each]
        queue: collections.deque[Iterator[Attempt]] = collections.deque([iter(seeds)])
        reached: set[Any] = set()
        shown: set[Any] = set()
        digests: set[Any] = set()
        repeats: collections.Counter[Any] = collections.Counter()
        first, count = None, 0
        while (queue or (on_cpu and not first)) and count < MOST_CASES and not self.is_spent:
            if not queue:
                queue, on_cpu = collections.deque([iter(on_cpu)]), []
            attempt = next(queue[0], None)
            if attempt is None:
                queue.popleft()
                continue
            outcome = self.run(attempt)
            if outcome is None:
                continue
            is_new = not outcome.path <= shown
            # A few calls that run nothing new are kept too, for the mutants that only another answer shows.
            kind = (
                re.sub(r"^(with|without)_(other_)?([a-z]+).*", r"\3", attempt.changes[-1]) if attempt.changes else "",
                bool(outcome.error),
            )
            test = None
            if outcome.leaks:
                pass
            elif not outcome.error:
                attempt = attempt if first else replace(attempt, changes=())
                attempt = attempt if attempt.changes or not first else attempt.changed("with_other_arguments")
                digest = (outcome.path, self.digest(outcome))
                if is_new or (digest not in digests and repeats[kind] < 6):
                    digests.add(digest)
                    test = self.recorded(attempt, replace(outcome, warning=None), first)
                    # A warning may be given only once, so the test without it stays a candidate.
                    if test and outcome.warning and (warns := self.recorded(attempt, outcome, first)):
                        yield replace(warns, name=f"{warns.name}_warns".replace("call_", ""), is_searched=True)
            elif self.is_refusal(attempt, outcome, is_new) and (is_new or not repeats["error"]):
                test = self.recorded(attempt, outcome, None)
                repeats["error"] += bool(test)
            is_first = bool(test and not outcome.error and not first)
            if test:
                count, first = count + 1, test if is_first else first
                repeats[kind] += not is_new
                shown |= outcome.path
                body = re.sub(r"\bwrapped\b", "instance", test.body) if self.api.kind == "class" else test.body
                yield replace(test, body=body, is_searched=not is_first)
            if is_first:
                # The other seeds are mostly variations of this one.
                queue = collections.deque(
                    [self.variations(attempt, outcome), *map(iter, [seeds[: len(self.seen) + 4]]), *list(queue)[1:]]
                )
            elif (test and is_new) or not outcome.path <= reached:
                queue.insert(len(queue) if outcome.error and first else 1, self.variations(attempt, outcome))
            elif test and not outcome.error and len(attempt.changes) < 2:
                queue.append(self.variations(attempt, outcome))
            reached |= outcome.path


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
    if label in ("true", "false", "none"):
        return f"with_{word}" if label == "true" else f"with_{word}_{label}"
    is_open = label == "other" or (
        parameter.default is not None and not value.source.startswith('"') and not value.label
    )
    return f"with_{'other_' * (parameter.default is None)}{word}" if is_open else f"with_{word}_{label}"


def searched_tests(api: Api, seen: list[dict[Parameter, Value]], effort: float) -> Iterator[Case]:
    """`effort` is in seconds of the processor."""
    is_constant = api.kind == "value" and not api.owner and isinstance(api.value, (bool, int, str))
    has_no_input = api.kind in ("function", "static method") and overloads_of(api) == [[]]
    if is_constant or (has_no_input and OF_HOST.search(api.name)):
        return
    if api.kind != "class" and not functions_of(api) and WAITS.search(api.leaf):
        return
    yield from Search(api, seen, effort).cases()
