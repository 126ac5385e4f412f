"""Events travel in the output, which is all that ssh and docker pass on, as lines that start with a secret token."""

from __future__ import annotations

import json
import os

from .plan import PLAN

# Set once tests are running: the suites of processes that they start are the tests' own business.
OWNER_VARIABLE = "NPUKIT_REPORTING"
# A pipe keeps a write of up to 512 bytes in one piece on every POSIX system, whoever else is writing.
PART = 400
# Bound now, since a test may mock either.
_write, _dumps = os.write, json.dumps
_output: int | None = None


def connect() -> None:
    """Keeps stderr, which a wrapper must pass on for unittest too, as it is before a test or pytest captures it."""
    global _output
    if _output is None:
        _output = os.dup(2)


def send(kind: str, **fields: object) -> None:
    if _output is None:
        return
    text = _dumps({"kind": kind, **fields})
    for start in range(0, len(text), PART):
        mark = "part" if start + PART < len(text) else "event"
        _write(_output, f"\n{PLAN.token} {mark} {os.getpid()} {text[start : start + PART]}\n".encode())
