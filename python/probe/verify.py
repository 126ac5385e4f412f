"""Whether tests pass on the stand-in, and fail once their API is broken."""

from __future__ import annotations

import contextlib
import functools
import inspect
import os
import shutil
import sys
import tempfile
import textwrap
import types
import unittest.mock
from dataclasses import dataclass
from typing import Any, Callable

import torch

from npukit_standin import Observer

from .cases import PRECISION, Case, registered
from .names import MISSING, Api, runnable, scope
from .sandbox import isolated

Mutant = Callable[[Callable[..., Any]], Callable[..., Any]]


def does_nothing(real: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *args, **kwargs: None


def same_answer(real: Callable[..., Any]) -> Callable[..., Any]:
    """It works once, so that its answer is a plausible one."""
    answers: list[Any] = []

    def frozen(*args: Any, **kwargs: Any) -> Any:
        if not answers:
            answers.append(real(*args, **kwargs))
        return answers[0]

    return frozen


def broken(api: Api, mutant: Mutant) -> tuple[Any, str, Any]:
    """What to assign to which attribute of what."""
    parent, leaf, real = api.parent, api.leaf, api.value
    if api.kind == "class" and issubclass(real, torch.nn.Module) and real.forward is not torch.nn.Module.forward:
        return real, "forward", mutant(real.forward)
    if api.kind == "class":
        # Still a class, or a test would fail merely for naming it in isinstance.
        call = mutant(real)
        meta = type(
            "Broken",
            (type,),
            {
                "__call__": lambda _, *args, **kwargs: call(*args, **kwargs),
                "__instancecheck__": lambda _, value: isinstance(value, real),
                "__getattr__": lambda _, name: getattr(real, name),
            },
        )
        return parent, leaf, meta(leaf, (), {})
    if api.kind == "value" or isinstance(real, torch._utils._ClassPropertyDescriptor):
        return parent, leaf, mutant(lambda: getattr(parent, leaf))()
    if api.kind == "property":
        stored = real is MISSING or not hasattr(real, "__get__")
        read = mutant(lambda self: vars(self)[leaf] if stored else real.__get__(self, type(self)))
        return (
            parent,
            leaf,
            property(read, getattr(real, "__set__", lambda self, value: vars(self).update({leaf: value}))),
        )
    function = functools.update_wrapper(mutant(api.function), api.function, updated=())
    return parent, leaf, staticmethod(function) if api.kind == "static method" else function


def source_of(tests: list[Case]) -> str:
    helpers = dict.fromkeys(helper for test in tests for helper in test.helpers)
    methods = [
        f"def test_{test.name}(self):\n"
        + textwrap.indent(
            test.body.replace("«dtypes»", f"({''.join(f'torch.{each}, ' for each in test.dtypes)})"), "    "
        )
        for test in tests
    ]
    members = textwrap.indent("\n".join([f"precision = rel_tol = {PRECISION}", *methods]), "    ")
    return runnable("\n".join([*helpers, "class Test(torch.testing._internal.common_utils.TestCase):", members]))


def left_behind() -> list[str]:
    names = os.listdir()
    for name in names:
        shutil.rmtree(name) if os.path.isdir(name) else os.remove(name)
    return [f"it leaves {name} behind" for name in names]


def failures(source: str, fails_fast: bool = False) -> dict[str, str]:
    """Runs a file, and gives why each test did not pass."""
    module = sys.modules["recorded"] = types.ModuleType("recorded")
    file = registered(source)
    vars(module).update(scope("npu"), __file__=file)
    # A fork has the stand-in and the broken API already, and need not import PyTorch again.
    vars(torch.multiprocessing)["spawn"] = functools.partial(torch.multiprocessing.start_processes, start_method="fork")
    observer = Observer(os.path.join(tempfile.gettempdir(), "journal"))
    exec(compile(source, file, "exec"), vars(module))
    result = unittest.TestResult()
    found = {}
    for each in list(vars(module).values()):
        if inspect.isclass(each) and issubclass(each, unittest.TestCase) and each.__module__ == "recorded":
            for test in unittest.defaultTestLoader.loadTestsFromTestCase(each):
                unittest.TestSuite([test]).run(result)
                reasons = [why for _, why in [*result.failures, *result.errors, *result.skipped]]
                result = unittest.TestResult()
                if reasons := [*reasons, *observer.take().not_modelled, *left_behind()]:
                    found[vars(test)["_testMethodName"].removeprefix("test_")] = reasons[0]
                    if fails_fast:
                        return found
    return found


def catches(source: str, api: Api, mutant: Mutant) -> bool:
    with contextlib.ExitStack() as patches:
        try:
            patches.enter_context(unittest.mock.patch.object(*broken(api, mutant), create=True))
        except (AttributeError, TypeError):  # A class written in C cannot be patched.
            return False
        return bool(failures(source, fails_fast=True))


@dataclass(frozen=True)
class Trial:
    failures: dict[str, str]
    # Whether the tests fail when the API does nothing, and when it always gives the same answer.
    catches: tuple[bool, ...] = ()


def trial(tests: list[Case], api: Api, seconds: Callable[[], float]) -> Trial | None:
    """None if the tests crash or hang."""
    whole = source_of(tests)
    # Any broken operator stops raising, which shows nothing about its values.
    telling = source_of([test for test in tests if not test.name.startswith("rejects_")])
    mutants = (does_nothing, same_answer)

    def in_one_process() -> Trial:
        if failed := failures(whole):
            return Trial(failed)
        # As on an NPU, no rank can be forked from a process that has used the device.
        if "multiprocessing.spawn" in whole.replace('").', "."):
            return Trial({})
        caught = tuple(catches(telling, api, each) for each in mutants)
        # Tests that fail for what an earlier run left behind have caught nothing.
        return Trial({}, () if failures(telling, fails_fast=True) else caught)

    found = isolated(in_one_process, seconds())
    if found is None or found.failures or found.catches:
        return found
    return Trial(
        {}, tuple(bool(isolated(functools.partial(catches, telling, api, each), seconds())) for each in mutants)
    )
