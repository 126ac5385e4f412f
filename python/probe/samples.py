"""Calls that are known to make sense: from PyTorch's test databases, a docstring's examples, and existing tests."""

from __future__ import annotations

import contextlib
import doctest
import functools
import importlib
import inspect
import itertools
import os
import re
import runpy
import sys
import unittest.mock
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import torch

from .names import Api, resolve

OPERATOR = re.compile(
    r"torch(\.(Tensor|nn\.functional|nn\.init|linalg|fft|special|sparse|masked|signal\.windows"
    r"|_refs(\.\w+)*|_C\._\w+|ops\.aten))?\.\w+"
)
MOST_SAMPLES = 80


@dataclass
class Call:
    """A method's receiver is its first argument. `construction` is how a layer that is then called was made."""

    args: list[Any]
    kwargs: dict[str, Any] = field(default_factory=dict)
    construction: Call | None = None
    label: str = ""


def is_layer(api: Api) -> bool:
    return api.is_about(torch.nn.Module) and (api.kind == "class" or api.leaf == "forward")


@functools.cache
def database(module: str, name: str) -> list[Any]:
    try:
        return list(getattr(importlib.import_module(f"torch.testing._internal.{module}"), name))
    except ImportError:  # It needs NumPy.
        return []


def op_infos(api: Api) -> list[Any]:
    if not OPERATOR.fullmatch(api.name) or api.kind not in ("function", "method") or ".init." in api.name:
        return []
    stem = api.leaf if api.leaf.endswith("__") else api.leaf.removesuffix("_")
    infos = database("common_methods_invocations", "op_db")
    for wanted in (f"{api.parent_name}.{stem}".removeprefix("torch."), stem, f"nn.functional.{stem}"):
        if found := [info for info in infos if wanted in (info.name, *(alias.name for alias in info.aliases))]:
            return found
    return []


def module_infos(api: Api) -> list[Any]:
    if not is_layer(api):
        return []
    cls = getattr(api.subject, "cls_to_become", None) or api.subject
    return [info for info in database("common_modules", "module_db") if info.module_cls is cls]


def load_databases(api: Api) -> None:
    """Ahead of the forks, which would each take seconds to."""
    op_infos(api)
    module_infos(api)
    if api.is_about(torch.optim.Optimizer):
        database("common_optimizers", "optim_db")


def guarded(items: Any, *args: Any) -> Iterator[Any]:
    """What a database gives before it fails, as some entries do for a dtype or a missing package."""
    with contextlib.suppress(Exception):
        yield from itertools.islice(items(*args), MOST_SAMPLES)


def from_sample(sample: Any) -> Call:
    return Call([sample.input, *sample.args], dict(sample.kwargs))


def from_module_input(api: Api, each: Any) -> Call:
    is_lazy = getattr(api.subject, "cls_to_become", None) is not None
    made, called = each.constructor_input, each.forward_input
    return Call(list(called.args), dict(called.kwargs), Call(list(made.args)[is_lazy:], dict(made.kwargs)), each.desc)


def database_calls(api: Api) -> Iterator[Call]:
    for info in op_infos(api):
        supported = info.supported_dtypes("cpu")
        dtype = next((each for each in (torch.float32, torch.int64, torch.complex64) if each in supported), torch.bool)
        yield from map(from_sample, guarded(info.sample_inputs, "cpu", dtype))
    for info in module_infos(api):
        inputs = guarded(info.module_inputs_func, info, "cpu", torch.float32, False, False)
        yield from (from_module_input(api, each) for each in inputs if each.forward_input)


def database_errors(api: Api) -> Iterator[Call]:
    for info in op_infos(api):
        yield from (from_sample(each.sample_input) for each in guarded(info.error_inputs, "cpu"))
    for info in module_infos(api):
        errors = guarded(info.module_error_inputs_func, info, "cpu", torch.float32, False, False)
        yield from (
            from_module_input(api, each.module_error_input) for each in errors if each.module_error_input.forward_input
        )


def snapshot(value: Any) -> Any:
    if type(value) in (torch.Tensor, torch.nn.Parameter):
        return value.detach().cpu().clone()
    if type(value) is dict:
        return {key: snapshot(each) for key, each in value.items()}
    return type(value)(map(snapshot, value)) if type(value) in (list, tuple) else value


@contextlib.contextmanager
def spying(api: Api, calls: list[Call]) -> Iterator[None]:
    """Notes each call of the API that succeeds."""
    made: dict[int, Call] = {}

    def spy(parent: Any, leaf: str, note: Any) -> Any:
        real = getattr(parent, leaf)

        def call(*args: Any, **kwargs: Any) -> Any:
            seen = Call(snapshot(list(args)), snapshot(kwargs))
            result = real(*args, **kwargs)
            note(seen)
            return result

        is_static = isinstance(inspect.getattr_static(parent, leaf, None), (staticmethod, classmethod))
        return unittest.mock.patch.object(parent, leaf, staticmethod(call) if is_static else call)

    def constructed(call: Call) -> None:
        made[id(call.args[0])] = Call(call.args[1:], call.kwargs)
        if not is_layer(api):
            calls.append(made[id(call.args[0])])

    def forwarded(call: Call) -> None:
        calls.append(Call(call.args[1:], call.kwargs, made.get(id(call.args[0]))))

    with contextlib.ExitStack() as patches:
        with contextlib.suppress(AttributeError, TypeError):  # A class written in C cannot be patched.
            if api.kind == "class" or is_layer(api):
                patches.enter_context(spy(api.subject, "__init__", constructed))
            if is_layer(api):
                patches.enter_context(spy(api.subject, "forward", forwarded))
            elif api.kind in ("function", "method", "static method"):
                patches.enter_context(spy(api.parent, api.leaf, calls.append))
        yield


def run_examples(api: Api, documentation: str) -> None:
    home = sys.modules.get(getattr(api.subject or api.value, "__module__", None) or "", torch)
    variables = {
        **vars(home),
        "torch": torch,
        "nn": torch.nn,
        "F": torch.nn.functional,
        api.subject_name.rpartition(".")[2] if api.subject else api.leaf: api.subject or resolve(api.name),
    }
    with contextlib.suppress(ValueError):
        for example in doctest.DocTestParser().get_examples(documentation):
            # An example about other machines names them, and may connect from C++.
            if re.search(r"init_process_group|init_rpc|Store\(|://|spawn|hub\b", example.source):
                return
            with contextlib.suppress(Exception):
                exec(example.source, variables)


def run_tests(file: str, names: list[str]) -> None:
    """Those of these names, as `Class.test`, or with none the whole file."""
    sys.argv, sys.path[:0] = [file], [os.path.dirname(file)]
    variables = runpy.run_path(file, run_name="watched" if names else "__main__")
    for cls in (each for each in variables.values() if inspect.isclass(each) and issubclass(each, unittest.TestCase)):
        # A device-generic class and its tests get longer names.
        wanted = [name.partition(".")[2] for name in names if cls.__name__.startswith(name.partition(".")[0])]
        for test in wanted:
            found = [each for each in unittest.defaultTestLoader.getTestCaseNames(cls) if each.startswith(test)]
            unittest.TestSuite(map(cls, found[:2])).run(unittest.TestResult())


def observed_calls(api: Api, tests: dict[str, list[str]]) -> list[Call]:
    calls: list[Call] = []
    documentation = inspect.getdoc(api.subject if is_layer(api) else api.value) or ""
    with spying(api, calls):
        for file, names in tests.items():
            with contextlib.suppress(Exception, SystemExit):
                run_tests(file, names)
        run_examples(api, documentation)
    if api.owner is torch.Tensor and (twin := getattr(torch, api.leaf.removesuffix("_"), None)) and callable(twin):
        calls += observed_calls(Api(f"torch.{api.leaf.removesuffix('_')}", torch, twin, "function"), {})
    return calls[:MOST_SAMPLES]
