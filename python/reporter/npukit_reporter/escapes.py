"""Exceptions that kill a thread or a child of `multiprocessing`. The test may pass, or hang, unaware."""

from __future__ import annotations

import contextlib
import functools
import importlib
import json
import multiprocessing
import os
import sys
import threading
import time
import unittest
from collections.abc import Callable
from multiprocessing.process import BaseProcess
from typing import Any

from . import failures
from .events import OWNER_VARIABLE
from .plan import FOLDER, PLAN

# How long a dry run waits for the other ranks after one has died. On a card they may really take longer.
PATIENCE = 30
# Bound now, since a test may mock any of them.
_open, _dumps, _loads, _now = open, json.dumps, json.loads, time.monotonic
_offset = 0
# The children whose exit codes the test has looked at.
_noticed: set[int | None] = set()


class ChildDied(RuntimeError):
    pass


def _file() -> str:
    return os.path.join(FOLDER, f"escapes-{os.environ.get(OWNER_VARIABLE)}")


def _record(kind: str, error: BaseException | None) -> None:
    # PyTorch's workers catch the exception, and exit while they handle it.
    if isinstance(error, SystemExit):
        error = error.__context__ if error.code and kind == "process" else None
    if isinstance(error, Exception) and not isinstance(error, unittest.SkipTest):
        escape = {"kind": kind, "pid": os.getpid(), "failure": failures.describe(error, error.__traceback__)}
        with contextlib.suppress(OSError), _open(_file(), "ab", buffering=0) as file:
            file.write(_dumps(escape).encode() + b"\n")


def _lines() -> list[bytes]:
    with contextlib.suppress(OSError), _open(_file(), "rb") as file:
        file.seek(_offset)
        return [each for each in file.readlines() if each.endswith(b"\n")]
    return []


def peek() -> list[dict[str, Any]]:
    """Those of this test, earliest first."""
    return [_loads(each) for each in _lines()]


def take_unnoticed() -> list[dict[str, Any]]:
    global _offset
    lines = _lines()
    _offset += sum(map(len, lines))
    return [each for each in map(_loads, lines) if each["pid"] not in _noticed]


def _wrap(owner: object, name: str, instead: Callable[..., Any]) -> None:
    original = getattr(owner, name)
    setattr(owner, name, functools.wraps(original)(lambda *args, **kwargs: instead(original, *args, **kwargs)))


def _make_thread_hook(make: Callable[[], Callable[[object], None]]) -> Callable[[object], None]:
    invoke = make()

    def record_and_invoke(thread: object) -> None:
        # A test that sets a hook of its own hears of the exception. pytest's only warns.
        hook = getattr(threading.excepthook, "func", threading.excepthook)
        if str(getattr(hook, "__module__", None)).startswith(("_thread", "threading", "_pytest", "torch")):
            _record("thread", sys.exc_info()[1])
        invoke(thread)

    return record_and_invoke


def _run(run: Callable[[], None]) -> None:
    try:
        run()
    except BaseException as error:
        _record("process", error)
        raise


def _bootstrap(bootstrap: Callable[..., int], process: BaseProcess, *args: Any, **kwargs: Any) -> int:
    _wrap(process, "run", _run)
    return bootstrap(process, *args, **kwargs)


def _receive(receive: Callable[..., Any], connection: Any, *args: Any, **kwargs: Any) -> Any:
    """torch_npu's tests wait on a queue for each rank's answer, with no time limit."""
    is_test = (
        os.environ.get(OWNER_VARIABLE) == str(os.getpid()) and threading.current_thread() is threading.main_thread()
    )
    since = None
    while is_test and not connection.poll(0.5):
        if not any(each["kind"] == "process" and each["pid"] not in _noticed for each in peek()):
            continue
        since = since or _now()
        others = multiprocessing.active_children()
        has_helpers = any(not each.daemon and each is not threading.main_thread() for each in threading.enumerate())
        if (not (others or has_helpers) or (PLAN.standin and _now() - since > PATIENCE)) and not connection.poll():
            for each in others:
                each.kill()
            raise ChildDied("The test was waiting for a child process that had died.")
    return receive(connection, *args, **kwargs)


@functools.cache
def _watch_waiting() -> None:
    _wrap(importlib.import_module("multiprocessing.connection").Connection, "_recv_bytes", _receive)


def _start(start: Callable[[BaseProcess], None], process: BaseProcess) -> None:
    _watch_waiting()
    start(process)


def install() -> None:
    read_code = vars(BaseProcess)["exitcode"].fget

    def exitcode(process: BaseProcess) -> int | None:
        code = read_code(process)
        if code:
            _noticed.add(process.pid)
        return code

    setattr(BaseProcess, "exitcode", property(exitcode))  # noqa: B010
    _wrap(BaseProcess, "_bootstrap", _bootstrap)
    _wrap(BaseProcess, "start", _start)
    _wrap(threading, "_make_invoke_excepthook", _make_thread_hook)
