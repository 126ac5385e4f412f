"""Where a call's effect shows, other than in its result: in getters, in shared state, and in what related APIs give."""

from __future__ import annotations

import contextlib
import dis
import functools
import inspect
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from types import CodeType
from typing import Any

import torch

from .branches import functions_of
from .cases import compiled
from .literals import short_literal
from .names import LACKED, Api, find, instance_attributes, is_lacked, name_of, scope
from .sandbox import NEVER_CALLED

GETTERS = (
    "torch.is_grad_enabled()",
    "torch.is_inference_mode_enabled()",
    "torch.is_anomaly_enabled()",
    "torch.is_autocast_enabled(device_type)",
    'torch.is_autocast_enabled("cpu")',
    "torch.get_default_dtype()",
    "torch._C._is_multithreading_enabled()",
    "torch._C._is_fwd_grad_enabled()",
    "torch._C._is_torch_function_enabled()",
    "torch.sparse.check_sparse_tensor_invariants.is_enabled()",
    "torch.autograd._profiler_enabled()",
    "torch.backends.cuda.flash_sdp_enabled()",
    "torch._C._len_torch_dispatch_stack()",
    "torch._C._len_torch_function_stack()",
    "torch._C._get_graph_executor_optimize()",
)
GETTER = re.compile(r"_?(is|in|has|get|current|active|are|should)_|\w+_(enabled|active|mode)$")
# These may wait for ever, where no signal ends the wait.
WAITS = re.compile(r"wait|join|barrier|acquire|recv|sleep|result$|^get$|run$|loop|main$")
TABLES = (dict, set, list)


def codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for each in code.co_consts:
        yield from codes_in(each) if isinstance(each, CodeType) else ()


def names_used(function: Any, owner: type | None = None, depth: int = 1) -> set[str]:
    """The globals and attributes that it names, and that the helpers beside it do."""
    function = inspect.unwrap(getattr(function, "fget", None) or getattr(function, "__func__", function))
    if not inspect.isfunction(function):
        return set()
    names = {name for code in codes_in(function.__code__) for name in code.co_names}
    helpers = [inspect.getattr_static(owner, name, None) or function.__globals__.get(name) for name in names]
    near = [each for each in helpers if getattr(each, "__module__", None) == function.__module__] if depth else []
    return names.union(*(names_used(each, owner, depth - 1) for each in near))


@functools.cache
def assigned_globals(module: str) -> set[str]:
    members = [each for each in vars(sys.modules[module]).values() if getattr(each, "__module__", None) == module]
    members += [each for cls in members if inspect.isclass(cls) for each in vars(cls).values()]
    functions = [inspect.unwrap(each) for each in members if inspect.isfunction(each)]
    store = dis.opmap["STORE_GLOBAL"]
    codes = [code for each in functions if inspect.isfunction(each) for code in codes_in(each.__code__)]
    steps = (step for code in codes if store in code.co_code[::2] for step in dis.get_instructions(code))
    return {step.argval for step in steps if step.opcode == store}


@dataclass(frozen=True, eq=False)
class Shared:
    """A variable of a module or a class, which outlives a test."""

    holder: Any
    holder_name: str
    name: str

    @property
    def expression(self) -> str:
        return f"{self.holder_name}.{self.name}"

    def snapshot(self) -> tuple[Any, Any]:
        value = getattr(self.holder, self.name)
        return value, value.copy() if isinstance(value, TABLES) else None

    def restore(self, value: Any, contents: Any) -> tuple[str, list[str]] | None:
        """If it had changed: the line that makes a test restore it, and expressions that show the change."""
        if getattr(self.holder, self.name) is not value:
            setattr(self.holder, self.name, value)
            return f'self.addCleanup(setattr, {self.holder_name}, "{self.name}", {self.expression})', [self.expression]
        if contents is None or fingerprint(value) == fingerprint(contents):
            return None
        if isinstance(value, list):
            views = [f"{self.expression}[-1:]"]
        else:
            changed = [key for key in (*value, *contents) if (key in value) != (key in contents)]
            changed = [key for key in changed if key != "__builtins__"]
            shapes = [f"{{}} in {self.expression}", *[f"{self.expression}.get({{}})"] * isinstance(value, dict)]
            views = [shape.format(key) for key in map(short_literal, changed[:3]) if key for shape in shapes]
        value.clear()
        (value.extend if isinstance(value, list) else value.update)(contents)
        return f"restore_later(self, {self.expression})", views


def fingerprint(table: Any) -> set[int]:
    return {len(table), *map(id, table.values() if isinstance(table, dict) else table)}


@functools.cache
def shared_state(api: Api) -> list[Shared]:
    found = {}
    for function in functions_of(api):
        home = sys.modules.get(function.__module__, sys)
        for name in sorted(names_used(function, api.subject)):
            if name in vars(home) and (isinstance(vars(home)[name], TABLES) or name in assigned_globals(home.__name__)):
                found[name] = Shared(home, home.__name__, name)
            elif type(vars(home).get(name)).__module__.startswith("torch") and not callable(state := vars(home)[name]):
                tables = [key for key, each in getattr(state, "__dict__", {}).items() if type(each) in TABLES]
                for key in tables if not inspect.ismodule(state) else ():
                    found[key] = Shared(state, f"{home.__name__}.{name}", key)
            elif type(vars(api.subject or object).get(name)) in (*TABLES, int, bool):
                found[name] = Shared(api.subject, api.subject_name, name)
    return [each for name, each in found.items() if not name.startswith("__")]


def is_usable(name: str, api: Api) -> bool:
    leaf = name.rpartition(".")[2]
    is_hidden = leaf.startswith("__") or (leaf.startswith("_") and not api.is_private)
    return not (is_hidden or NEVER_CALLED.search(name) or WAITS.search(leaf) or name in LACKED)


@functools.cache
def relatives(api: Api) -> list[Api]:
    """The methods of its class, or the functions of its module, that share most state with it."""
    functions = functions_of(api)
    if not functions or (api.kind == "class" and api.is_about(torch.nn.Module)):
        return []
    state = {each.name for each in shared_state(api)}
    # What a constructor keeps in private shows in what the methods then do.
    owner = api.subject if not state else api.owner
    if owner:
        holder, prefix = owner, api.subject_name
        state |= instance_attributes(holder)
    else:
        holder, prefix = sys.modules[functions[0].__module__], functions[0].__module__
    own = state & set().union(*(names_used(each, owner) for each in functions))
    ranked = []
    for leaf in dir(holder) if own else ():
        member = inspect.getattr_static(holder, leaf, None)
        if leaf == api.leaf or not is_usable(f"{prefix}.{leaf}", api) or (owner and is_lacked(owner, leaf)):
            continue
        used = state & names_used(member, owner)
        if own & used and (found := find(f"{prefix}.{leaf}")) and found.kind.endswith(("function", "method")):
            ranked.append((-len(own & used) / len(own | used), leaf, found))
    return [found for *_, found in sorted(ranked)[:6]]


@functools.cache
def getters_of(api: Api) -> list[str]:
    """Calls with no argument whose answers a call of the API may change."""
    home = sys.modules.get(getattr(api.subject or api.value, "__module__", None) or "")
    near = [
        f"{name_of(value)}()"
        for name, value in sorted(vars(home).items() if home and functions_of(api) else ())
        if GETTER.match(name) and inspect.isfunction(value) and value is not api.value
        if value.__module__ == getattr(home, "__name__", "") and not inspect.signature(value).parameters
        if name_of(value) and is_usable(f"{value.__module__}.{name}", api)
    ]
    usual = [each for each in GETTERS if api.is_private or "._" not in each]
    return [each for each in dict.fromkeys([*near, *usual]) if not each.startswith(f"{api.name}(")]


def answers_of(getters: list[str]) -> dict[str, str]:
    answers = {}
    for getter in getters:
        with contextlib.suppress(Exception):
            variables = scope("npu")
            exec(compiled(f"answer = {getter}"), variables)
            answers[getter] = short_literal(variables["answer"]) or type(variables["answer"]).__name__
    return answers
