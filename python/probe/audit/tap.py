"""Stands between one function and its callers, either to note what they do or to be a mutant of it."""

from __future__ import annotations

import functools
import inspect
import os
import re
import sys
import threading
from dataclasses import dataclass
from types import FrameType
from typing import Any, Callable, NamedTuple

import torch
from torch.compiler import is_dynamo_compiling

from ..parameters import Parameter
from .binding import Arguments
from .calls import Call, kind_of, looking, observed
from .mutants import BEHAVIOURS, Mutant
from .source import Source, listen_to
from .tensors import place_of

OWN = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__)))) + os.sep
TORCH = os.path.dirname(torch.__file__) + os.sep
# A mutant that broke assertEqual would be caught by any test.
TEST_KIT = re.compile(
    r"/torch(_npu)?/(testing/(_comparison|_creation|testcase|(_internal/)?common_utils)|_tensor_str)\.py$"
)
PASSES_ON = re.compile(r"/(torch/nn/modules/module|contextlib|unittest/case)\.py$")
# A negated condition may keep a loop going, and the loop may fill the memory.
MOST_STEPS = 2_000_000
# Two names of one function put one tap around another. The inner one must know who called the outer.
_handed_on = threading.local()


class Fact(NamedTuple):
    # Empty outside a test, as in setUpClass.
    test: str
    member: str
    place: str
    kind: str
    detail: str


@dataclass
class Stage:
    """What the taps of one API share."""

    is_test_file: Callable[[str], bool]
    note: Callable[[Fact], None]
    test: Callable[[], str]
    mutant: Mutant | None = None
    # False while another API's mutant is tried.
    observes: bool = True


class Tap:
    def __init__(
        self, stage: Stage, leaf: str, member: str, overloads: list[list[Parameter]], receivers: int, source: Any
    ) -> None:
        self.stage, self.leaf, self.member, self.overloads, self.receivers = stage, leaf, member, overloads, receivers
        self.memory: dict[str, Any] = {}
        self.steps = 0
        # Of the call that is running, or whose generator, context or closure may still run.
        self.place: str | None = None
        self.thread = threading.local()
        source = inspect.unwrap(source) if inspect.isfunction(source) else source
        # The stand-in's source is not torch_npu's.
        is_own = getattr(getattr(source, "__code__", None), "co_filename", "").startswith(OWN)
        self.source: Source | None = None if is_own else listen_to(source, self)
        self.is_pending = bool(self.source and self.source.has_closure)

    def note(self, place: str, kind: str, detail: str) -> None:
        self.stage.note(Fact(self.stage.test(), self.member, place, kind, detail))

    def mutant_at(self, place: str | None) -> Mutant | None:
        mutant = self.stage.mutant
        return mutant if mutant and mutant.member == self.member and place in mutant.places else None

    def is_mutated(self, site: int, *kinds: str) -> bool:
        mutant = self.mutant_at(self.place)
        self.steps += mutant is not None
        if self.steps > MOST_STEPS:
            raise RuntimeError("this mutant of the API does not end")
        return mutant is not None and mutant.kind in kinds and mutant.subject == str(site)

    def runs(self, site: int) -> bool:
        if is_dynamo_compiling():
            return True
        if self.place and self.stage.observes:
            self.note(self.place, "ran", str(site))
        return not self.is_mutated(site, "dropped-statement")

    def holds(self, site: int, value: Any) -> bool:
        outcome = bool(value)
        if is_dynamo_compiling():
            return outcome
        if self.place and self.stage.observes:
            self.note(self.place, "branch", f"{site} {outcome}")
        return self.is_mutated(site, "dropped-assertion") or outcome != self.is_mutated(site, "negated-condition")

    def origin(self, caller: FrameType | None) -> tuple[bool, str]:
        """Whether the test's own code calls, and the line and function of the test's file that led to the call."""
        frames = []
        frame = caller
        while frame and not self.stage.is_test_file(frame.f_code.co_filename):
            frames.append(frame.f_code.co_filename)
            frame = frame.f_back
        between = (each for each in frames if not (PASSES_ON.search(each) or TEST_KIT.search(each)))
        is_direct = caller is not None and not any(each.startswith(TORCH) for each in between)
        return is_direct, f"{frame.f_lineno} {frame.f_code.co_name}" if frame else "0 "

    def call(self, function: Any, caller: FrameType | None, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """A hook that one of PyTorch's native threads calls has no caller."""
        file, name = (caller.f_code.co_filename, caller.f_code.co_name) if caller else ("", "")
        is_kit = TEST_KIT.search(file) and not name.startswith(("assertRaises", "assertWarns"))
        if getattr(self.thread, "is_inside", False) or is_kit or file.startswith(OWN):
            return function(*args, **kwargs)
        self.thread.is_inside, result = True, None
        try:
            arguments = Arguments(args[self.receivers :], kwargs)
            call = Call(function, args[: self.receivers], arguments, self.overloads, not self.member, self.memory)
            place = "none"
            with looking():
                place = place_of(call.values())
            self.place, self.steps = place, 0
            if (mutant := self.mutant_at(place)) and mutant.kind in BEHAVIOURS:
                result = BEHAVIOURS[mutant.kind](call, mutant)
            elif self.stage.observes:
                is_direct, site = self.origin(caller)
                self.note(place, "direct" if is_direct else "indirect", site)
                result = observed(call, self.leaf, place, is_direct, functools.partial(self.note, place))
            else:
                result = function(*args, **kwargs)
            return result
        finally:
            self.thread.is_inside = False
            self.is_pending = self.is_pending or kind_of(result) not in ("none", "data")
            self.place = self.place if self.is_pending else None

    def around(self, function: Any) -> Callable[..., Any]:
        def compiled(*devices: str) -> bool:
            """torch.compile runs this once, in place of tracing it. Its graph then calls the API past the tap."""
            place = next((each for each in ("npu", "cpu") if each in devices), "none")
            if self.stage.observes:
                self.note(place, "indirect", self.origin(sys._getframe().f_back)[1])
                self.note(place, "compiled", "")
            return True

        # What torch.compiler.assume_constant_result sets, without its slow import.
        vars(compiled)["_dynamo_marked_constant"] = True

        def tapped(*args: Any, **kwargs: Any) -> Any:
            if is_dynamo_compiling():
                compiled(*[each.device.type for each in args if isinstance(each, torch.Tensor)])
                return function(*args, **kwargs)
            outer = getattr(_handed_on, "call", None)
            caller = outer[1] if outer and outer[0] is tapped else sys._getframe().f_back
            _handed_on.call = function, caller
            try:
                return self.call(function, caller, args, kwargs)
            finally:
                _handed_on.call = outer

        return functools.update_wrapper(tapped, function)
