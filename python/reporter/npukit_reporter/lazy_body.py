"""Whether the body of a coroutine or generator test ran. Any decorator or base class may drive it, so it is traced."""

from __future__ import annotations

import inspect
import sys
import threading
from types import FrameType
from typing import Any

LAZY = inspect.CO_COROUTINE | inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR


class Watch:
    """Does nothing for an ordinary function, or under a debugger or a coverage tool, which has the tracer."""

    def __init__(self, function: Any) -> None:
        self._code = getattr(inspect.unwrap(function), "__code__", None) if callable(function) else None
        self._is_waiting = self._is_on = bool(self._code and self._code.co_flags & LAZY) and sys.gettrace() is None
        if self._is_on:
            sys.settrace(self._trace)
            threading.settrace(self._trace)

    def _trace(self, frame: FrameType, event: str, _: object) -> Any:
        if frame.f_code is not self._code:
            return None
        # Dropping it unstarted enters its frame too, and reaches no line.
        if event == "line":
            self._is_waiting = False
        return self._trace if self._is_waiting else None

    def end(self) -> str | None:
        """What the test is, if its body never ran."""
        if self._is_on:
            sys.settrace(None)
            threading.settrace(None)
        if not (self._code and self._is_waiting):
            return None
        return "coroutine" if self._code.co_flags & inspect.CO_COROUTINE else "generator"
