"""Runs an attempt, and notes what it ran, gave and changed."""

from __future__ import annotations

import contextlib
import inspect
import itertools
import re
import sys
import textwrap
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import torch

from .attempts import Attempt, SetUp
from .audit.calls import is_context
from .bench import Bench, left_behind
from .branches import functions_of
from .cases import execute, is_raised_in_python
from .cookbook import draft
from .effects import answers_of, getters_of, shared_state
from .names import Api, name_of
from .values import TENSORS

# How a test gets at what a call gives, which stands for CALL.
PLAIN, ITEMS, CONTEXT = "result = CALL", "result = list(CALL)", "with CALL as result:"
USES = [
    f"wrapped = CALL\nresult = wrapped{each}" for each in ("(SAMPLE)", "(polynomial)(SAMPLE)", "()", "(SAMPLE, SAMPLE)")
]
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
            or isinstance(result, torch.utils.hooks.RemovableHandle)
            or any(
                result is each for name, each in self.variables.items() if name != "result" and not name.startswith("_")
            )
        )


def forms_for(result: Any) -> list[str]:
    is_view = type(result).__name__.endswith(("View", "_keys", "_values", "_items", "_list"))
    data = torch.utils.data
    if isinstance(result, (Iterator, data.Sampler, data.Dataset, data.DataLoader)) or is_view:
        return [ITEMS] if len(list(itertools.islice(result, 50))) < 50 else []
    if is_context(result) and not hasattr(result, "remove"):
        return [CONTEXT if type(result).__module__ == "contextlib" else ENTERS, PLAIN]
    # A proxy answers to any call and any attribute.
    is_callable = callable(result) and not isinstance(result, (type, torch.fx.Proxy)) and not inspect.isbuiltin(result)
    first = next(iter(result.__code__.co_varnames), "") if inspect.isfunction(result) else ""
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


MOST_RUNS = 400


class Runner:
    def __init__(self, api: Api, effort: float) -> None:
        self.api = api
        self.getters, self.shared = getters_of(api), shared_state(api)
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
        # The next release may not give these.
        warned = [each for each in warned if not issubclass(each.category, (DeprecationWarning, FutureWarning))]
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
