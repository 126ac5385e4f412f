"""From an attempt and its outcome to a recorded case."""

from __future__ import annotations

import contextlib
import os
import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from .attempts import Attempt
from .branches import functions_of
from .cases import SPARE, Case, record
from .cookbook import draft
from .literals import error_pattern, short_literal
from .observe import Viewpoint
from .outcomes import ENTERS, PLAIN, Outcome, written


def refusal(attempt: Attempt, outcome: Outcome, name: str) -> Case | None:
    call = "with CALL:\n    pass" if outcome.enters else outcome.form.removeprefix("result = ")
    lines, code, _ = written(attempt, f"with raises():\n{textwrap.indent(call, '    ')}")
    test = draft(name, *outcome.clean_ups, *lines, code.rpartition("\n")[0])
    # Where the CPU takes the call, the refusal must be PyTorch's own of any other device.
    is_of_device = re.search(r"only \w+ (on|for) CPU|can't convert npu|to be on (the )?cpu", str(outcome.error), re.I)
    return record(replace(test, name="raises_on_npu"), first_device="npu") if is_of_device else record(test)


def case_of(attempt: Attempt, outcome: Outcome, usual: Case | None) -> Case | None:
    base = {"class": "construction", "property": "value", "value": "value"}.get(attempt.api.kind, "call")
    changes = [each if outcome.error else each.replace("rejects_", "with_") for each in attempt.changes[-2:]]
    name = changes[0] + "".join(re.sub(r"^(with_)?", "_and_", each) for each in changes[1:]) if changes else base
    if outcome.error:
        words = "_".join(re.findall(r"\b[a-z]{2,}\b", (error_pattern(outcome.error) or "").lower())[:5]) or "an_error"
        last = re.sub(r"^(with|of)_", "rejects_", changes[-1]) if changes else "raises"
        is_vague = "_other_" in last or not changes
        return refusal(
            attempt,
            outcome,
            f"raises_{words}" if is_vague else last if last.startswith(("rej", "rai")) else f"raises_{last}",
        )
    variables = written(attempt, PLAIN)[2]
    values = {each: outcome.variables.get(each) for each in variables}
    paths = [name for name, each in values.items() if isinstance(each, (str, Path)) and os.path.isabs(each)]
    watched = "; ".join([*variables, *dict.fromkeys(outcome.views), *map("os.path.exists({})".format, paths)])
    result, later = outcome.variables.get("result"), outcome.variables.get("later")
    later = f"record({'list(later)' if isinstance(later, Iterator) else 'later'})" * (later is not None)
    is_itself = outcome.form == ENTERS and result is outcome.variables["wrapped"]
    has_values = not is_itself and bool(Viewpoint("npu", attempt.api.is_private).facts("result", result))
    checks = [
        ("record(wrapped)" if attempt.api.kind == "class" else "spare(wrapped)") * outcome.form.startswith("wrapped"),
        ("spare(result)" if result is None else "record(result)") * has_values,
        later,
        watched and f"changed({watched})",
    ]
    form = outcome.form.replace("\nwith wrapped", "\nspare(wrapped)\nwith wrapped")
    if outcome.warning and form == PLAIN:
        form = f"with self.assertWarns({outcome.warning}):\n    {form}"
    lines, code, _ = written(attempt, form, "\n".join(filter(None, checks)), watched and f"watch({watched})")
    restored = outcome.views[:1] if outcome.enters and not attempt.earlier else []
    saved, after = (
        [shape.format(each) for each in restored] for shape in ("before = {}", "self.assertEqual({}, before)")
    )
    after += ["spare(wrapped)"] * (outcome.form == ENTERS)
    test = draft(name, *outcome.clean_ups, *lines, *saved, code, *after)
    # PyTorch's own Python may ask for an accelerator, and then the stand-in alone can run it.
    devices = ["cpu", "npu"] if functions_of(attempt.api) and "device_type" in test.body else ["cpu"]
    test = next(filter(None, (record(test, usual, each, attempt.api.is_private) for each in devices)), None)
    if not test or outcome.enters or attempt.earlier and attempt.earlier.is_context:
        return test
    copied = [each for each in variables if type(outcome.variables[each]) is type(result) and not outcome.is_void]
    return replace(test, body="\n".join([test.body, *(f"self.assertIsNot(result, {each}){SPARE}" for each in copied)]))


def contrast(first: Attempt, other: Attempt, results: list[object]) -> Case | None:
    """For answers that cannot be written down, such as a file's bytes: that two of them differ."""
    is_unwritten = all(type(each) in (bytes, str) and not short_literal(each) for each in results)
    if not is_unwritten or results[0] == results[1] or other.earlier or other.patch:
        return None
    parts = [written(first, "first = CALL"), written(other, PLAIN)]
    lines = [line for set_up, code, _ in parts for line in (*set_up, code.removesuffix("\npass"))]
    return replace(draft("depends_on_its_input", *lines, "self.assertNotEqual(result, first)"), is_searched=True)


def recorded(attempt: Attempt, outcome: Outcome, usual: Case | None) -> Case | None:
    """An object that was made from guesses may raise when it is merely looked at."""
    with contextlib.suppress(Exception):
        return case_of(attempt, outcome, usual)
