"""torch_npu's own operators. PyTorch checks a call against its schema, and op-plugin gives its results' shapes.

No kernel runs, so the results hold zeros and are marked as made up.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

import torch
from torch import Tensor
from torch.utils._pytree import tree_flatten, tree_leaves, tree_map_only, tree_unflatten

from . import journal, made_up
from .checkouts import names_of_atb, op_plugin, schemas_of_atb, schemas_of_checkouts
from .facts import table
from .gaps import gap, refuse

LIBRARIES = {each: torch.library.Library(each, "FRAGMENT") for each in ("npu", "atb")}
_defined: set[tuple[str, str]] = set()


@functools.cache
def meta_functions() -> dict[str, Callable[..., Any]]:
    """By overload. They are not registered, since PyTorch allows no meta kernel beside a composite one."""
    root, functions = op_plugin(), {}
    if root is None:
        return functions

    def collect(name: str) -> Callable[..., object]:
        return lambda function: functions.setdefault(name, function)

    collecting: dict[str, Any] = {
        "Library": lambda namespace, *_: namespace,
        "impl": lambda namespace, name, *_: collect(f"{namespace}::{name}"),
        "register_fake": collect,
    }
    for file in sorted(Path(root, "op_plugin/python").glob("*/_*_registrations.py"), reverse=True):
        try:
            with mock.patch.multiple(torch.library, **collecting):
                exec(compile(file.read_bytes(), str(file), "exec"), {"__name__": "torch_npu.op_plugin.meta"})
        except Exception as error:
            journal.write("doubt", f"meta {file.name}: {first_line(error)}")
    return functions


def first_line(error: Exception) -> str:
    return f"{type(error).__name__}: {error}".strip().splitlines()[0]


def label_of(operator: str) -> str:
    """As a test would write it."""
    namespace, _, name = operator.partition("::")
    return (
        f"torch_npu.atb.{name}" if namespace == "atb" and name in names_of_atb("ATB_API_LIST") else f"torch_npu.{name}"
    )


def tensors_in(value: object) -> list[Tensor]:
    return [each for each in tree_leaves(value) if isinstance(each, Tensor)]


def mark(name: str, value: object) -> None:
    with torch._C._DisableTorchDispatch():
        for tensor in tensors_in(value):
            torch.ops.npukit.make_up(tensor, label_of(name))


def invent(name: str, like: Tensor, device: torch.device) -> Tensor:
    # By bytes, since the CPU cannot fill a tensor of every dtype that an NPU has.
    zeros = torch.zeros(like.numel() * like.element_size(), dtype=torch.uint8, device=device)
    tensor = torch.empty(like.shape, dtype=like.dtype, device=device)
    tensor.untyped_storage().copy_(zeros.untyped_storage())
    mark(name, tensor)
    return tensor


class Differentiable(torch.autograd.Function):
    """Joins made-up results to their inputs, whose gradients are made up too."""

    @staticmethod
    def forward(ctx: Any, name: str, results: list[Tensor], *inputs: Tensor) -> tuple[Tensor, ...]:
        ctx.operator, ctx.inputs = name, [(torch.empty_like(each, device="meta"), each.device) for each in inputs]
        return tuple(results)

    @staticmethod
    def backward(ctx: Any, *_: Tensor) -> tuple[Tensor | None, ...]:
        with journal.kernel(f"{ctx.operator}_backward"):
            return None, None, *(invent(ctx.operator, *each) for each in ctx.inputs)


def device_of(name: str, given: dict[str, Any]) -> torch.device:
    """Refuses what the operator's generated wrapper refuses, by the table that the static rules read."""
    tensors = tensors_in(given)
    devices = [each.device for each in tensors if each.device.type == "npu"]
    if tensors and not devices:
        raise NotImplementedError(f"Could not run '{name}' with arguments from the 'CPU' backend.")
    compared = table("operators")["npu"].get(name.removeprefix("npu::"), {}).get("tensors", "").split()
    found = list(dict.fromkeys(str(each.device) for key in compared for each in tensors_in(given.get(key))))
    if len(found) > 1:
        both = " and ".join(found[:2])
        raise RuntimeError(f"Expected all tensors to be on the same device, but found at least two devices, {both}!")
    return devices[0] if devices else torch.device("npu")


def meta_function_of(schema: torch.FunctionSchema) -> Callable[..., Any]:
    return meta_functions().get(f"{schema.name}.{schema.overload_name}".rstrip(".")) or refuse(label_of(schema.name))


def shapes_of(schema: torch.FunctionSchema, given: dict[str, Any], args: Any, kwargs: Any) -> Any:
    """The results, with a meta tensor for each that is new."""
    label = label_of(schema.name)
    written = {
        frozenset(each.alias_info.before_set): given.get(each.name) for each in schema.arguments if each.alias_info
    }
    aliased = [written.get(frozenset(each.alias_info.before_set)) for each in schema.returns if each.alias_info]
    may_resize = schema.name.startswith("npu::") and any(each.is_out for each in schema.arguments)
    if op_plugin() and len(aliased) == len(schema.returns) and not may_resize:
        return aliased[0] if len(aliased) == 1 else tuple(aliased) or None
    function, originals = meta_function_of(schema), {}

    def blank(tensor: Tensor) -> Tensor:
        twin = torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device="meta")
        originals[id(twin)] = tensor
        return twin

    meta_args, meta_kwargs = tree_map_only(Tensor, blank, (args, kwargs))
    try:
        results = function(*meta_args, **meta_kwargs)
    except Exception as error:
        # Some meta functions refuse what their kernels take. Others only want values, or are at fault.
        if isinstance(error, (RuntimeError, ValueError, AssertionError)) and "meta" not in str(error).lower():
            journal.write("doubt", f"meta {label}: {first_line(error)}")
        refuse(f"{label} with these arguments")
    if len(schema.returns) > 1 and not (isinstance(results, (tuple, list)) and len(results) == len(schema.returns)):
        refuse(f"{label} with these arguments")
    return tree_map_only(Tensor, lambda each: originals.get(id(each), each), results) if aliased else results


def call(schema: torch.FunctionSchema, *args: Any, **kwargs: Any) -> Any:
    name, label = schema.name, label_of(schema.name)
    given = {**dict(zip((each.name for each in schema.arguments), args)), **kwargs}
    inputs = tensors_in(given)
    # PyTorch lets None through for a tensor, and each kernel does as it likes with that.
    lacks_tensor = any(str(each.type) == "Tensor" and given.get(each.name) is None for each in schema.arguments)
    if lacks_tensor or any(type(each) not in (Tensor, torch.nn.Parameter) for each in inputs):
        refuse(f"{label} with these arguments")
    if any(each.is_meta for each in inputs):
        return meta_function_of(schema)(*args, **kwargs)
    with journal.kernel(schema.name):
        device = device_of(name, given)
        leaves, layout = tree_flatten(shapes_of(schema, given, args, kwargs))
        new = {
            place: invent(name, each, device)
            for place, each in enumerate(leaves)
            if isinstance(each, Tensor) and not any(each is other for other in inputs)
        }
        changed = [given.get(each.name) for each in schema.arguments if each.alias_info and each.alias_info.is_write]
        # Some kernels that return nothing write to arguments that their schemas do not mark.
        mark(name, changed or ([] if schema.returns else inputs))
        if any(isinstance(each, (int, float)) for each in leaves):
            journal.write("read", label)
        made_up.note_call(label)
        if new and torch.is_grad_enabled() and any(each.requires_grad for each in inputs):
            new = dict(zip(new, Differentiable.apply(name, list(new.values()), *inputs)))
        return tree_unflatten([new.get(place, each) for place, each in enumerate(leaves)], layout)


def parameters_of(schema: torch.FunctionSchema) -> list[tuple[str, str, bool]]:
    return [(each.name, str(each.type), each.kwarg_only) for each in schema.arguments]


def earlier_forms(name: str, newest: list[torch.FunctionSchema]) -> Iterator[str]:
    """The schemas of earlier releases that take other calls."""
    for text in table("schemas")["earlier"].get(name, []):
        parameters = parameters_of(torch._C.parse_schema(text))
        if not any(parameters_of(each)[: len(parameters)] == parameters for each in newest):
            yield text


def define(namespace: str, name: str) -> None:
    own = (schemas_of_atb() if namespace == "atb" else schemas_of_checkouts()).get(name)
    texts = own or table("schemas")["newest"].get(name, [])
    schemas = {text: torch._C.parse_schema(f"{namespace}::{text}") for text in texts}
    kernels: dict[str, Callable[..., Any]] = {text: functools.partial(call, each) for text, each in schemas.items()}
    for text in () if own else earlier_forms(name, list(schemas.values())):
        kernels[text] = lambda *_, **__: refuse(f"torch_npu.{name}")
    taken, library = set(), LIBRARIES[namespace]
    for index, (text, kernel) in enumerate(kernels.items()):
        written, _, rest = text.partition("(")
        # One overload may have a schema for each release, and a call may fit any.
        overload = f"{name}.other{index}" if written.strip() in taken else written.strip()
        taken.add(overload)
        library.define(f"{overload}({rest}")
        library.impl(overload, kernel, "CompositeImplicitAutograd")


def exists(name: str) -> bool:
    return any(name in each for each in (schemas_of_checkouts(), *table("schemas").values()))


class Namespace(torch._ops._OpNamespace):
    """An operator is defined at its first use, since all of them would slow each process's start."""

    def __getattr__(self, op_name: str) -> Any:
        if self.name == "npu" and op_name in table("names")["members"]["torch.ops.npu"]:
            return gap(f"torch.ops.npu.{op_name}")
        # Defining an operator looks it up.
        is_known = op_name in schemas_of_atb() if self.name == "atb" else exists(op_name)
        if is_known and (self.name, op_name) not in _defined:
            _defined.add((self.name, op_name))
            define(self.name, op_name)
        return super().__getattr__(op_name)


@functools.cache
def atb_module() -> SimpleNamespace:
    return SimpleNamespace(**{name: getattr(torch.ops.atb, name) for name in names_of_atb("ATB_API_LIST")})


def find(name: str) -> Any:
    """`torch_npu.NAME`, or None."""
    if name == "atb" and schemas_of_atb():
        return atb_module()
    if name in names_of_atb("API_LIST"):
        return getattr(torch.ops.atb, name)
    if not exists(name):
        return None
    # That module puts wrappers with parameters of their own in the operators' places.
    return gap(f"torch_npu.{name}") if "torch_npu.onnx" in sys.modules else getattr(torch.ops.npu, name)


def register() -> None:
    torch.ops.npu.__class__ = torch.ops.atb.__class__ = Namespace
