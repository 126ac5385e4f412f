"""Whether tests pass on the stand-in, and fail once their API is broken."""
from __future__ import annotations

import functools
import inspect
import os
import sys
import textwrap
import types
import unittest
from typing import Any, Callable

import torch
from npukit_standin import Observer

from .cases import PRECISION, Case
from .names import MISSING, Api, runnable, scope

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


def break_api(api: Api, mutant: Mutant) -> None:
    parent, leaf, real = api.parent, api.leaf, api.value
    if api.kind == "class" and issubclass(real, torch.nn.Module) and real.forward is not torch.nn.Module.forward:
        real.forward = mutant(real.forward)
    elif api.kind == "class":
        # Still a class, or a test would fail merely for naming it in isinstance.
        call = mutant(real)
        meta = type("Broken", (type,), {"__call__": lambda _, *args, **kwargs: call(*args, **kwargs),
                                        "__instancecheck__": lambda _, value: isinstance(value, real),
                                        "__getattr__": lambda _, name: getattr(real, name)})
        setattr(parent, leaf, meta(leaf, (), {}))
    elif isinstance(real, torch._utils._ClassPropertyDescriptor):
        setattr(parent, leaf, mutant(lambda: getattr(parent, leaf))())
    elif api.kind == "property":
        stored = real is MISSING or not hasattr(real, "__get__")
        read = mutant(lambda self: vars(self)[leaf] if stored else real.__get__(self, type(self)))
        write = getattr(real, "__set__", lambda self, value: vars(self).__setitem__(leaf, value))
        setattr(parent, leaf, property(read, write))
    elif api.kind == "value":
        setattr(parent, leaf, mutant(lambda: real)())
    else:
        broken = functools.update_wrapper(mutant(api.function), api.function, updated=())
        setattr(parent, leaf, staticmethod(broken) if api.kind == "static method" else broken)


def source_of(tests: list[Case]) -> str:
    helpers = dict.fromkeys(helper for test in tests for helper in test.helpers)
    methods = [f"def test_{test.name}(self):\n" + textwrap.indent(
        test.body.replace("«dtypes»", f"({''.join(f'torch.{each}, ' for each in test.dtypes)})"), "    ") for test in tests]
    members = textwrap.indent("\n".join([f"precision = rel_tol = {PRECISION}", *methods]), "    ")
    return runnable("\n".join([*helpers, "class Test(torch.testing._internal.common_utils.TestCase):", members]))


def failures(source: str, api: Api, mutant: Mutant | None = None) -> dict[str, str]:
    """Runs a file, and gives why each test did not pass. It leaves the process unfit for anything else."""
    module = sys.modules["recorded"] = types.ModuleType("recorded")
    vars(module).update(scope("npu"))
    # A fork has the stand-in and the broken API already, and need not import PyTorch again.
    torch.multiprocessing.spawn = functools.partial(torch.multiprocessing.start_processes, start_method="fork")
    if mutant:
        try:
            break_api(api, mutant)
        except (AttributeError, TypeError):
            return {}
    # TorchScript reads the source of what it compiles.
    with open("recorded.py", "w", encoding="utf-8") as file:
        file.write(source)
    module.__file__ = file.name
    observer = Observer(os.path.abspath("journal"))
    exec(compile(source, file.name, "exec"), vars(module))
    result = unittest.TestResult()
    result.failfast = mutant is not None
    for each in list(vars(module).values()):
        if inspect.isclass(each) and issubclass(each, unittest.TestCase) and each.__module__ == "recorded":
            for test in unittest.defaultTestLoader.loadTestsFromTestCase(each):
                if not result.shouldStop:
                    unittest.TestSuite([test]).run(result)
                if (gaps := observer.take().not_modelled) and not mutant:
                    result.skipped.append((test, f"not modelled: {gaps}"))
    return {getattr(test, "test_case", test)._testMethodName.removeprefix("test_"): why
            for test, why in [*result.failures, *result.errors, *result.skipped]}
