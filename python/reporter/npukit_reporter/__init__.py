"""Tells npukit what became of each test, from inside the Python that runs it. It needs only the standard library."""

from __future__ import annotations

import os
import sys

from . import escapes, events, host, imports, substitute
from .plan import PLAN

_is_started = False


def start() -> None:
    """Runs in every Python below the run's shell: wrappers such as `conda run`, the test's own, and its workers."""
    global _is_started
    if _is_started:
        return
    _is_started = True
    if PLAN.standin:
        sys.path.append(PLAN.standin)
        import npukit_standin

        npukit_standin.prepare()
    else:
        imports.install()
        host.watch_workers()
    if PLAN.is_sent:
        # Here the project may be installed or on PYTHONPATH. Last, so that a copy that is installed there wins.
        sys.path.extend([imports.ROOT, os.path.join(imports.ROOT, "src")])
    substitute.install()
    escapes.install()
    if PLAN.plugin:
        with open(script := PLAN.plugin["script"], "rb") as file:
            exec(compile(file.read(), script, "exec"), {"__file__": script})
    if events.OWNER_VARIABLE in os.environ:
        return
    from . import session, unittest_hooks

    unittest_hooks.install()
    session.prepare()
