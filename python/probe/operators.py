"""Tests of an operator or a layer: the same call on the NPU and on the CPU, in each form that it takes."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from typing import Callable

import torch

from . import samples
from .arguments import built_calls
from .cases import Case, case, passes, record
from .names import Api
from .tensor_calls import Operand, TensorCall
from .writing import written

DTYPES = ("float32", "float16", "bfloat16", "float64", "uint8", "int8", "int16", "int32", "int64", "bool")
DTYPES += ("complex64", "complex128")


def comparison(name: str, call: TensorCall, dtype: str | None = None) -> Case:
    if call.construction:
        calls = [f"expected = {call.on_cpu()}", "module.to(device_type)", f"actual = {call.on_npu()}"]
    else:
        calls = [f"expected = {call.on_cpu(dtype)}", f"actual = {call.on_npu(dtype)}"]
        # The NPU's call works on copies, while the CPU's would change its inputs.
        if call.leaf.endswith("_") or "inplace" in call.arguments:
            calls.reverse()
    checks = [f"self.assertEqual(actual{call.first}.device.type, device_type)"]
    if (
        call.leaf.endswith("_")
        and not call.leaf.endswith("__")
        and call.operands
        and not (call.is_random or call.first)
    ):
        calls[1] = call.on_cpu(dtype)
        checks.append(f"self.assertEqual(actual.cpu(), {call.operands[0].name}{call.operands[0].view})")
    elif call.is_random:
        checks += [
            f"self.assertEqual(actual{call.first}.{each}, expected{call.first}.{each})" for each in ("shape", "dtype")
        ]
    else:
        checks.append(f"self.assertEqual(actual{'' if call.first else '.cpu()'}, expected)")
    return case(name, *call.set_up(dtype), *calls, *checks)


def dtype_test(call: TensorCall) -> Case | None:
    body = comparison("", call, "dtype").body
    # With so few digits, a difference in rounding between the stand-in and the CPU would fail for some seeds.
    exact = body if call.is_random else f"{body[:-1]}, atol=0, rtol=0)"

    def agrees(dtype: str) -> bool:
        # A small result can be exact by chance.
        code, seeds = (exact, 5) if "float16" in dtype else (body, 1)
        return all(passes(case("", f"dtype = torch.{dtype}", code), seed) for seed in range(seeds))

    usable = [each for each in DTYPES if call.runs_with(each) and agrees(each)]
    loop = "for dtype in «dtypes»:\n    with self.subTest(dtype=dtype):\n" + textwrap.indent(body, " " * 8)
    return Case("matches_cpu", loop, dtypes=tuple(usable)) if usable and "dtype=dtype" in body else None


def known_values(call: TensorCall) -> Case | None:
    """The one test that does not take the API's own word for what the CPU gives."""
    small = None if call.is_random else call.with_small_values()
    if not small:
        return None
    moved = ["module.to(device_type)"] if small.construction else []
    return record(case("known_values", *small.set_up(), *moved, f"actual = {small.on_npu()}", "record(actual)"))


def seeding(call: TensorCall) -> Case:
    draw = call.on_npu()
    return case(
        "follows_the_seed",
        *call.set_up(),
        "module.to(device_type)" if call.construction else "",
        "torch.manual_seed(0)",
        f"first = {draw}",
        f"second = {draw}",
        "torch.manual_seed(0)",
        f"self.assertEqual({draw}, first)",
        "self.assertNotEqual(second, first)",
    )


def gradient(call: TensorCall) -> Case:
    x = call.operands[0].name
    loss = f"{call.first}.square().sum().backward()"
    return case(
        "gradient",
        *call.set_up(),
        f"npu_{x} = {x}.to(device_type).requires_grad_()",
        f"{x}.requires_grad_()",
        call.on_cpu() + loss,
        "module.to(device_type)" if call.construction else "",
        call.on_npu(first=f"npu_{x}") + loss,
        f"self.assertEqual(npu_{x}.grad.cpu(), {x}.grad)",
    )


def in_place(call: TensorCall) -> Case:
    x, twin = call.operands[0].name, call.in_place()
    return case(
        "in_place",
        *call.set_up(),
        f"npu_{x} = {x}.to(device_type)",
        f"self.assertIs({twin.on_npu(first=f'npu_{x}')}, npu_{x})",
        "" if call.is_random else f"self.assertEqual(npu_{x}.cpu(), {call.on_cpu()})",
    )


def out_form(call: TensorCall) -> Case:
    return case(
        "out",
        *call.set_up(),
        f"expected = {call.on_cpu()}",
        "out = torch.zeros_like(expected, device=device_type)",
        f"self.assertIs({call.with_keyword('out', 'out').on_npu()}, out)",
        "self.assertEqual(out.cpu(), expected)",
    )


def variations(base: TensorCall, calls: list[TensorCall]) -> Iterator[Case]:
    """Optional arguments: a test for each that a sample gives another value than the base call does."""
    covered: set[str] = set()
    for call in calls:
        new = [
            name for name, value in call.options().items() if base.options().get(name) != value and name not in covered
        ]
        if new and call.size > 1 and len(covered) < 4 and call.is_sound():
            covered.update(new)
            yield comparison(f"with_{'_and_'.join(new[:2]).lower()}", call)


def edge_cases(base: TensorCall, calls: list[TensorCall]) -> Iterator[Case]:
    edges: dict[str, tuple[Callable[[Operand], bool], Callable[[tuple[int, ...]], tuple[int, ...]]]] = {
        "empty_input": (lambda x: x.value.numel() == 0, lambda shape: (0, *shape[1:])),
        "scalar_input": (lambda x: x.value.dim() == 0, lambda shape: ()),
    }
    for name, (is_edge, reshape) in edges.items():
        found = [base.reshaped(reshape), *(call for call in calls if call.operands and is_edge(call.operands[0]))]
        if call := next((each for each in found[:7] if is_edge(each.operands[0]) and each.is_sound()), None):
            yield comparison(name, call)
    if strided := base.strided():
        yield comparison("non_contiguous_input", strided)


def errors(api: Api, base: TensorCall) -> Iterator[Case]:
    known = (written(api, call, as_given=True) for call in samples.database_errors(api))
    seen: set[str] = set()
    for call in [*base.spoilt(), *filter(None, known)][:12]:
        moved = "module.to(device_type)" if call.construction else ""
        test = record(case("", *call.set_up(), moved, "with raises():\n    " + call.on_npu()))
        message = re.search(r'Regex\((?!TypeError|NotImpl)[\w.]+, r?"(.*)"', test.recorded["error"]) if test else None
        words = "_".join(re.findall(r"[a-z]{2,}", message[1].lower())[:5]) if message else ""
        words = re.sub(r"(_(to|be|the|of|in|for|but|got|is|an|and|with|at|than|must|have))+$", "", words)
        if test and words and words[:12] not in seen and len(seen) < 2:
            seen.add(words[:12])
            yield replace(test, name=f"rejects_{call.label or words}")


def tests_of(api: Api, base: TensorCall, calls: list[TensorCall]) -> Iterator[Case | None]:
    yield dtype_test(base) or comparison("matches_cpu", base)
    yield seeding(base) if base.is_random and "empty" not in api.leaf else known_values(base)
    yield from variations(base, calls)
    if base.operands:
        yield from edge_cases(base, calls)
        if not base.construction and hasattr(
            api.parent if api.leaf.endswith("_") else torch.Tensor, base.in_place().leaf
        ):
            yield in_place(base)
        if not base.is_random and not api.leaf.endswith("_") and base.operands[0].varies:
            yield gradient(base)
    if not (base.is_random or base.construction or api.owner):
        yield out_form(base)
    yield from errors(api, base)


def operator_tests(api: Api, test_files: list[str]) -> list[Case]:
    is_operator = samples.OPERATOR.fullmatch(api.name) and api.kind in ("function", "method")
    if not is_operator and not samples.is_layer(api):
        return []
    torch.default_generator.manual_seed(0)
    sources = [
        lambda: samples.database_calls(api),
        lambda: samples.observed_calls(api, test_files),
        lambda: built_calls(api),
    ]
    for source in sources[1::-1] + sources[2:] if test_files else sources:
        given = sorted(filter(None, (written(api, call) for call in source())), key=TensorCall.oddness)
        calls = [each for call in given for each in (call.shrunk(), call)]
        base = next((call for call in calls[:40] if call.is_sound() and passes(comparison("", call))), None)
        if base:
            return [
                test for test in tests_of(api, base, calls) if test and (test.dtypes or test.recorded or passes(test))
            ]
    return []
