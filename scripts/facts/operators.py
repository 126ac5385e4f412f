"""Prints what operators do with devices and dimensions, as JSON. operators.ts feeds it the lists of kernels."""

import contextlib
import functools
import importlib.util
import itertools
import json
import multiprocessing
import re
import sys
import types
import unittest
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from operator_devices import device_rule, keeps_device
from operator_ranks import Call, rank_rule, tensors_in
from torch.utils._pytree import tree_map_only

Record = dict[str, Any]


def op_infos() -> list[Any]:
    if importlib.util.find_spec("expecttest") is None:
        sys.modules["expecttest"] = types.SimpleNamespace(TestCase=unittest.TestCase)  # ty: ignore[invalid-assignment]
    return importlib.import_module("torch.testing._internal.common_methods_invocations").op_db


def samples_of(info: Any) -> Iterator[Call]:
    dtypes = info.supported_dtypes("cpu")
    dtype = next((each for each in (torch.float32, torch.int64) if each in dtypes), min(dtypes, key=str, default=None))
    with contextlib.suppress(Exception):
        for sample in itertools.islice(info.sample_inputs("cpu", dtype), 150):
            yield Call((sample.input, *sample.args), dict(sample.kwargs))


def with_variants(calls: Sequence[Call]) -> Iterator[Call]:
    """Samples seldom try defaults or the fewest dimensions, which is where a rule for ranks goes wrong."""
    for index, call in enumerate(calls):
        yield call
        for _ in range(4 if index < 12 else 0):
            yield Call(call.args, {})
            yield Call(call.args[:1], {})
            call = tree_map_only(torch.Tensor, lambda each: each[0] if each.ndim and len(each) else each, call)
            yield call


def runs_of(function: Callable[..., object], calls: Iterator[Call]) -> list[tuple[Call, object]]:
    runs = []
    for call in calls:
        with contextlib.suppress(Exception):
            args, kwargs = tree_map_only(torch.Tensor, torch.clone, call)
            runs.append((call, function(*args, **kwargs)))
    return runs


def kind_of(result: object) -> str | int | None:
    if isinstance(result, torch.Tensor):
        return "tensor"
    if isinstance(result, (list, tuple)):
        return len(result) if all(isinstance(each, torch.Tensor) or each is None for each in result) else None
    return None


def kind_in_schema(schema: torch.FunctionSchema) -> str | int | None:
    returned = [str(each.type) for each in schema.returns]
    if returned == ["List[Tensor]"]:
        return "list"
    if not returned or any(each != "Tensor" for each in returned):
        return None
    return "tensor" if len(returned) == 1 else len(returned)


def common_kind(kinds: set[str | int | None]) -> str | int | None:
    if len(kinds) == 1 or None in kinds:
        return kinds.pop() if len(kinds) == 1 else None
    return "varies" if "tensor" in kinds else "list"


def overloads_of(name: str) -> list[torch.FunctionSchema]:
    """Those that start with a tensor, less TorchScript's own on lists and numbers."""
    return [
        schema
        for schema in torch._C._jit_get_schemas_for_operator(f"aten::{name}")
        if schema.arguments
        and str(schema.arguments[0].type) in ("Tensor", "List[Tensor]")
        and not any(each.is_out for each in schema.arguments)
        and torch._C._dispatch_has_kernel(f"aten::{name}.{schema.overload_name}".rstrip("."))
    ]


def record_of(name: str, infos: Sequence[Any], varies: bool) -> Record:
    samples = [(info, [call for call in samples_of(info) if list(tensors_in(call.args[0]))]) for info in infos]
    runs = [run for info, calls in samples for run in runs_of(info.op, with_variants(calls) if varies else iter(calls))]
    if not runs or not all(keeps_device(info.op, calls[0]) for info, calls in samples if calls):
        return {}
    kinds = {kind_of(result) for _, result in runs} | {kind_in_schema(each) for each in overloads_of(name)} - {None}
    rules = {device_rule(info.op, calls[:12]) for info, calls in samples if any(map(has_two_tensors, calls))}
    devices = rules.pop() if len(rules) == 1 else None
    rank = rank_rule(runs, "broadcast" if devices == "broadcast" else "same") if varies else None
    return {"result": common_kind(kinds), "rank": rank, "devices": devices}


def in_child(work: Callable[[], Record]) -> Record | None:
    """Some operators crash the process on arguments that they do not check."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=lambda: sender.send(work()))
    child.start()
    child.join()
    return receiver.recv() if child.exitcode == 0 else None


def from_op_infos() -> dict[str, Record]:
    by_name = defaultdict(list)
    for info in op_infos():
        by_name[info.name].append(info)
    # The meta kernels load on first use, which every child would pay for.
    torch.ones(1, device="meta").sin()
    table = {}
    for name, infos in by_name.items():
        attempt = functools.partial(record_of, name, infos)
        record = in_child(functools.partial(attempt, True)) or in_child(functools.partial(attempt, False)) or {}
        table.update({each: dict(record) for each in [name, *(alias.name for info in infos for alias in info.aliases)]})
    return table


def has_two_tensors(call: Call) -> bool:
    return len(list(tensors_in([*call.args, *call.kwargs.values()]))) > 1


def from_schemas(name: str, table: dict[str, Record]) -> Record:
    """For a function or a method that OpInfo leaves out."""
    overloads = overloads_of(name)
    if not overloads or any(each.name == "device" for schema in overloads for each in schema.arguments):
        return {}
    record: Record = {"result": common_kind({kind_in_schema(schema) for schema in overloads})}
    packet = getattr(torch.ops.aten, name)
    if name.endswith("_") and not name.endswith("__"):
        reshapes = any(torch.Tag.inplace_view in getattr(packet, each).tags for each in packet.overloads())
        return {**record, "rank": None if reshapes else "same", "devices": table.get(name[:-1], {}).get("devices")}
    if all(len(schema.arguments) == 1 for schema in overloads):
        calls = [Call((torch.ones((2,) * rank),), {}) for rank in range(5)]
        return {**record, "rank": rank_rule(runs_of(packet, iter(calls)))} if keeps_device(packet, calls[2]) else {}
    return {**table.get(f"nn.functional.{name}", {}), **record, "rank": None}


def torch_operators(kernels: dict[str, str]) -> dict[str, Record]:
    table = from_op_infos()
    # It calls isclose from C++, where no dispatch mode can watch.
    table["allclose"]["devices"] = table["isclose"]["devices"]
    # A private operator may give a CPU tensor on purpose, unless its kernel for the NPU insists on one device.
    checked = {re.split(r"[.(]", schema)[0] for schema, check in kernels.items() if check == "ExactSame"}
    for name in sorted({*dir(torch), *dir(torch.Tensor), *checked} - table.keys()):
        if not name.startswith("_") or name.startswith("_foreach_") or name in checked:
            table[name] = from_schemas(name, table)
    for name in dir(torch.nn.functional):
        table.setdefault(f"nn.functional.{name}", {} if name in table else from_schemas(name, table))
    with_out = {schema.partition("(")[0].partition(".")[0] for schema in kernels if "*" in schema and "!" in schema.partition("*")[2]}
    for name, record in table.items():
        record["out"] = bool(record.get("result")) and name.replace(".", "_") in with_out
    records = {name: {key: value for key, value in record.items() if value} for name, record in sorted(table.items())}
    return {name: record for name, record in records.items() if record}


def signature_of(schema: torch.FunctionSchema) -> str:
    """See `signatures` in server/src/facts/operators.ts."""
    words = []
    for each in schema.arguments:
        if each.kwarg_only and "*" not in words:
            words.append("*")
        words.append(each.name + ("=" if each.has_default_value() else "!" if str(each.type) == "Tensor" else ""))
    return " ".join(words)


def npu_operator(overloads: Sequence[tuple[torch.FunctionSchema, bool]]) -> Record:
    plain = [(schema, checks) for schema, checks in overloads if not any(each.is_out for each in schema.arguments)]
    record: Record = {"result": common_kind({kind_in_schema(schema) for schema, _ in plain or overloads})}
    returned = [str(each.type) for each in (plain or overloads)[0][0].returns]
    if len(plain) == 1 and len(returned) > 1:
        record = {"result": len(returned), "others": [index for index, each in enumerate(returned) if each != "Tensor"]}
    if not all(checks for _, checks in plain or overloads):
        return record

    def checked(schema: torch.FunctionSchema) -> list[str]:
        # The wrapper leaves out optional lists (DEVICE_CHECK_NOTSUPPORT_TYPE).
        kinds = ("Tensor", "Optional[Tensor]", "List[Tensor]", "List[Optional[Tensor]]")
        return [each.name if str(each.type) in kinds else "" for each in schema.arguments]

    lists = [checked(schema) for schema, _ in plain or overloads]
    tensors = [names[0] if all(names) else "" for names in itertools.zip_longest(*lists, fillvalue="")]
    return {**record, "tensors": " ".join(tensors).rstrip()}


def main() -> None:
    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    torch.set_num_threads(1)
    lists = json.load(sys.stdin)
    custom = defaultdict(list)
    for text, checks in lists["custom"].items():
        schema = torch._C.parse_schema(text)
        custom[schema.name].append((schema, checks != "NoCheck"))
    npu = {name: {key: value for key, value in npu_operator(custom[name]).items() if value} for name in sorted(custom)}
    schemas = [torch._C.parse_schema(text) for text in [*lists["custom"], *lists["released"]]]
    for name, record in npu.items():
        record["signatures"] = list(dict.fromkeys(signature_of(schema) for schema in schemas if schema.name == name))
    with contextlib.redirect_stdout(sys.stderr):
        operators = torch_operators(lists["kernels"])
    source = {"torch": torch.__version__.partition("+")[0]}
    json.dump({"source": source, "torch": operators, "npu": npu}, sys.stdout)


if __name__ == "__main__":
    main()
