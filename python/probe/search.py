"""Tests of an API that has no recipe. It changes one thing at a time, and goes on from each call that runs new code."""

from __future__ import annotations

import collections
import contextlib
import itertools
import re
import traceback
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from .arguments import Value
from .attempts import Attempt
from .branches import functions_of, needs_of
from .cases import Case, is_deliberate, is_raised_in_python
from .drafts import contrast, recorded
from .effects import WAITS
from .names import Api
from .observe import Viewpoint
from .outcomes import CONTEXT, ENTERS, ITEMS, PLAIN, Outcome, Runner
from .parameters import Parameter, overloads_of
from .variations import Variations, moved_to_cpu

MOST_SEEDS, MOST_CASES = 60, 40
# What has no input and speaks of these has the answer of this machine.
OF_HOST = re.compile(
    r"(?i)avail(?!able_device_type)|built|support|_has_|count|version|cuda|cudnn|mkl|mps|xpu|nccl|gloo|mpi|ucc|cpu"
    r"|thread|config|info|dir|path|time|name$|seed|capab|engine|compiled|platform"
)


class Search:
    def __init__(self, api: Api, seen: list[dict[Parameter, Value]], effort: float) -> None:
        self.api, self.seen = api, seen
        # Before the runner taps the API, whose source this reads.
        self.variations = Variations(api, seen)
        needs_of(api)
        self.runner = Runner(api, effort)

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
            return is_raised_in_python(error) or not functions_of(self.api)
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
        seeds = list(
            itertools.islice(
                self.variations.first_calls(self.api, self.variations.receivers, MOST_SEEDS), MOST_SEEDS + 20
            )
        )
        on_cpu = [each for each in map(moved_to_cpu, seeds) if each]
        queue: collections.deque[Iterator[Attempt]] = collections.deque([iter(seeds)])
        reached: set[Any] = set()
        shown: set[Any] = set()
        digests: set[Any] = set()
        repeats: collections.Counter[Any] = collections.Counter()
        first, start, count = None, None, 0
        while (queue or (on_cpu and not first)) and count < MOST_CASES and not self.runner.is_spent:
            if not queue:
                queue, on_cpu = collections.deque([iter(on_cpu)]), []
            attempt = next(queue[0], None)
            if attempt is None:
                queue.popleft()
                continue
            outcome = self.runner.run(attempt)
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
                    test = recorded(attempt, replace(outcome, warning=None), first)
                    # A warning may be given only once, so the test without it stays a candidate.
                    if test and outcome.warning and (warns := recorded(attempt, outcome, first)):
                        yield replace(warns, name=f"{warns.name}_warns".replace("call_", ""), is_searched=True)
            elif self.is_refusal(attempt, outcome, is_new) and (is_new or not repeats["error"]):
                test = recorded(attempt, outcome, None)
                repeats["error"] += bool(test)
            if start and (pair := contrast(start[0], attempt, [start[1], outcome.variables.get("result")])):
                start = None
                yield pair
            is_first = bool(test and not outcome.error and not first)
            if test:
                count, first = count + 1, test if is_first else first
                repeats[kind] += not is_new
                shown |= outcome.path
                body = re.sub(r"\bwrapped\b", "instance", test.body) if self.api.kind == "class" else test.body
                yield replace(test, body=body, is_searched=not is_first)
            if is_first:
                start = (attempt, outcome.variables.get("result"))
                # The other seeds are mostly variations of this one.
                queue = collections.deque(
                    [self.variations.of(attempt, outcome), *map(iter, [seeds[: len(self.seen) + 4]]), *list(queue)[1:]]
                )
            elif (test and is_new) or not outcome.path <= reached:
                queue.insert(len(queue) if outcome.error and first else 1, self.variations.of(attempt, outcome))
            elif test and not outcome.error and len(attempt.changes) < 2:
                queue.append(self.variations.of(attempt, outcome))
            reached |= outcome.path


def searched_tests(api: Api, seen: list[dict[Parameter, Value]], effort: float) -> Iterator[Case]:
    """`effort` is in seconds of the processor."""
    is_constant = api.kind == "value" and not api.owner and isinstance(api.value, (bool, int, str))
    has_no_input = api.kind in ("function", "static method") and overloads_of(api) == [[]]
    if is_constant or (has_no_input and OF_HOST.search(api.name)):
        return
    if api.kind != "class" and not functions_of(api) and WAITS.search(api.leaf):
        return
    yield from Search(api, seen, effort).cases()
