"""From a case as it was recorded to a test as a person would write it."""

from __future__ import annotations

import re
from dataclasses import replace

from .cases import SPARE, Case
from .cookbook import names_in


def uses_of(name: str, code: str) -> int:
    return len(re.findall(rf'(?<![\w."]){name}\b(?!"|=[^=])', code))


def tidied(test: Case) -> Case:
    body = "".join(f"{line}\n" for line in test.body.split("\n") if not line.endswith(SPARE))
    for match in list(re.finditer(r"^( *)(\w+) = (.*)\n", body, re.MULTILINE))[::-1]:
        line, margin, name, value = match[0], *match.groups()
        before, after = body[: match.start()], body[match.end() :]
        later = re.split(rf"^ *{name} = (?!.*\b{name}\b)", after, flags=re.MULTILINE)[0]
        is_outcome = name in ("result", "later", "actual", "wrapped", "instance")
        if uses_of(name, later) == 0 and (is_outcome or not margin):
            # A method may be called for what it does to its object.
            is_idle = not is_outcome and (value.startswith("torch.") or "(" not in value)
            body = before + ("" if is_idle else f"{margin}{value if is_outcome else without_reads(value)}\n") + after
        elif is_outcome and uses_of(name, later) == 1 and len(re.sub(r"torch[\w.]*\.", "", line)) < 70:
            body = before + inlined(line, name, value, after)
    if uses_of("result", body) == 1:
        body = body.replace(" as result:", ":")
    # A block may have held spare assertions alone.
    body = re.sub(r"^( *)(with .*:\n)(?!\1 )", r"\1\2\1    pass\n", body, flags=re.MULTILINE)
    used = names_in(body)
    for _ in test.helpers:
        used |= {name for each in test.helpers if name_of_helper(each) in used for name in names_in(each)}
    return replace(
        test, body=body.rstrip(), helpers=tuple(each for each in test.helpers if name_of_helper(each) in used)
    )


def without_reads(call: str) -> str:
    return re.sub(r"(?<=\))(\.\w+)+$", "", call)


def name_of_helper(helper: str) -> str:
    return re.findall(r"\w+", helper)[1]


def inlined(line: str, name: str, value: str, after: str) -> str:
    """Only into the assertion on the next line, so that the order of calls stays."""
    use = re.match(rf" *self\.assert\w+\(({name})\b", after)
    is_atom = re.fullmatch(r"[\w.]+(\(.*\))?", value)
    return after[: use.start(1)] + value + after[use.end(1) :] if use and is_atom else line + after
