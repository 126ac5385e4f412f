"""Tests of an operator or a layer: the same call on the NPU and on the CPU, in each form that it takes."""

from __future__ import annotations

import itertools
import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace

import torch

from . import samples
from .arguments import built_calls
from .cases import Case, case, passes, record
from .names import Api
from .tensor_calls import TensorCall
from .writing import written

DTYPES = ("float32", "float16", "bfloat16", "float64", "uint8", "int8", "int16", "int32", "int64", "bool")
DTYPES += ("complex64", "complex128")
# Four units in the last place. None leaves assertEqual its own.
TOLERANCE = "tolerance = {torch.float16: 4e-3, torch.bfloat16: 3e-2}.get(dtype)"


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
        checks.append(f"self.assertEqual(actual.cpu(), {call.operands[0].name})")
    elif call.is_random:
        checks += [
            f"self.assertEqual(actual{call.first}.{each}, expected{call.first}.{each})" for each in ("shape", "dtype")
        ]
    else:
        checks.append(f"self.assertEqual(actual{'' if call.first else '.cpu()'}, expected)")
    return case(name, *call.set_up(dtype), *calls, *checks)


def dtype_test(call: TensorCall) -> Case | None:
    body = comparison("", call, "dtype").body
    if not call.is_random:
        body = f"{TOLERANCE}\n{body[:-1]}, atol=tolerance, rtol=tolerance)"

    def agrees(dtype: str) -> bool:
        # A small result can be near by chance.
        return all(
            passes(case("", f"dtype = torch.{dtype}", body), seed) for seed in range(1 + 2 * ("float16" in dtype))
        )

    usable = [each for each in DTYPES if "dtype=dtype" in body and call.runs_with(each) and agrees(each)]
    loop = "for dtype in «dtypes»:\n    with self.subTest(dtype=dtype):\n" + textwrap.indent(body, " " * 8)
    return Case("matches_cpu", loop, dtypes=tuple(usable)) if usable else None


def known_values(call: TensorCall) -> Case | None:
    """The one test that does not take the API's own word for what the CPU gives."""
    small = None if call.is_random else call.with_small_values()
    if not small:
        return None
    moved = ["module.to(device_type)"] if small.construction else []
    return record(
        case(
            "known_values",
            *small.set_up(),
            *moved,
            f"actual = {small.on_npu()}",
            "record(actual)",
            *["spare(module)"] * len(moved),
        )
    )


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
        if new and call.size > 1 and len(covered) < 10 and call.is_sound():
            covered.update(new)
            test = comparison(f"with_{'_and_'.join(new[:2]).lower()}", call)
            # The layer on the CPU is made by the same constructor, so the comparison says nothing of that.
            yield (record(case(test.name, test.body, "spare(module)")) if call.construction else None) or test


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
    if base.operands and not base.is_random and not api.leaf.endswith("_") and base.operands[0].varies:
        yield gradient(base)
    if not (base.is_random or base.construction or api.owner):
        yield out_form(base)
    if base.construction is not None and not base.evaluates:
        yield comparison("in_eval_mode", replace(base, evaluates=True))
    yield from errors(api, base)
    # For a mutant that the values so far cannot tell from the API, such as one that always gives its first answer.
    for call in itertools.islice((each for each in [*base.resized(), *calls[:12]] if each.is_sound()), 4):
        yield comparison("with_other_shape", call)
    lower = [replace(each, bounds=each.bounds and (each.bounds[0], sum(each.bounds) / 2)) for each in base.operands]
    yield comparison("with_smaller_values", replace(base, operands=lower))


def is_operator(api: Api) -> bool:
    return bool(samples.OPERATOR.fullmatch(api.name) and api.kind in ("function", "method")) or samples.is_layer(api)


def operator_tests(api: Api, test_files: list[str]) -> list[Case]:
    torch.default_generator.manual_seed(0)
    sources = [
        lambda: samples.database_calls(api),
        lambda: samples.observed_calls(api, {each: [] for each in test_files}),
        lambda: built_calls(api),
    ]
    for source in sources[1::-1] + sources[2:] if test_files else sources:
        given = sorted(filter(None, (written(api, call) for call in source())), key=TensorCall.oddness)
        calls = [each for call in given for each in (call.shrunk(), call)]
        base = next((call for call in calls[:40] if call.is_sound() and passes(comparison("", call))), None)
        if base:
            return list(filter(None, tests_of(api, base, calls)))
    return []
