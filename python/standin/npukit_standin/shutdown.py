"""Lets PyTorch's own threads finish before Python does."""

from __future__ import annotations

import contextlib
import glob
import re
import time

MOST_SECONDS = 2


def is_running(stat: str) -> bool:
    with contextlib.suppress(OSError), open(stat, "rb") as file:
        return re.search(rb"\(pt_.*\) [RD] ", file.read()) is not None
    return False


def wait_for_threads() -> None:
    """A device's autograd thread frees its task after `backward` has returned, and so does gloo's after a collective.

    That takes the interpreter's lock. If Python is ending by then, the process aborts although its tests have passed.
    """
    deadline, idle_rounds = time.monotonic() + MOST_SECONDS, 0
    # A thread that waits for the lock looks idle, until the sleep has let it go on.
    while idle_rounds < 2 and time.monotonic() < deadline:
        time.sleep(0.001)
        idle_rounds = 0 if any(map(is_running, glob.glob("/proc/self/task/*/stat"))) else idle_rounds + 1
