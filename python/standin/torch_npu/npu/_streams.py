"""Streams and events. Work is done at once, so a missing wait goes unnoticed."""

from __future__ import annotations

import time
from typing import Any

import torch

from ._devices import Device, _lazy_init, checked_index, current_device, set_device

__all__ = [
    "Event",
    "Stream",
    "StreamContext",
    "current_stream",
    "default_stream",
    "is_current_stream_capturing",
    "set_stream",
    "stream",
]


class Event(torch.Event):
    _is_timed: bool
    _recorded_at: float | None

    def __new__(cls, enable_timing: bool = False, blocking: bool = False, interprocess: bool = False) -> Any:
        event = super().__new__(cls, device="npu", enable_timing=enable_timing, blocking=blocking)
        vars(event).update(_is_timed=enable_timing, _recorded_at=None)
        return event

    def record(self, stream: torch.Stream | None = None) -> None:
        _lazy_init()
        self._recorded_at = time.perf_counter()

    def wait(self, stream: torch.Stream | None = None) -> None:
        pass

    def elapsed_time(self, other: Any) -> float:
        if not (self._is_timed and other._is_timed and self._recorded_at and other._recorded_at):
            raise RuntimeError("Both events must be created with enable_timing=True and recorded.")
        return 1000 * (other._recorded_at - self._recorded_at)


class Stream(torch.Stream):
    def __new__(cls, device: Device = None, priority: int = 0, **identity: Any) -> Any:
        if "stream_id" in identity:
            return super().__new__(cls, **identity)
        _lazy_init()
        return super().__new__(cls, torch.device("npu", checked_index(device)), priority=priority)

    def record_event(self, event: Any = None) -> Any:
        event = event or Event()
        event.record(self)
        return event

    def wait_event(self, event: Any) -> None:
        event.wait(self)

    @property
    def npu_stream(self) -> int:
        return self.stream_id


def current_stream(device: Device = None) -> Stream:
    _lazy_init()
    found = torch.accelerator.current_stream(checked_index(device))
    return Stream(stream_id=found.stream_id, device_index=found.device_index, device_type=found.device_type)


def default_stream(device: Device = None) -> Stream:
    found = current_stream(device)
    return Stream(stream_id=0, device_index=found.device_index, device_type=found.device_type)


def set_stream(stream: torch.Stream | None) -> None:
    if stream is not None:
        torch.accelerator.set_stream(stream)


class StreamContext:
    def __init__(self, stream: torch.Stream | None) -> None:
        self.stream = stream

    def __enter__(self) -> None:
        if self.stream is not None:
            self.before = current_device(), current_stream(self.stream.device)
            set_stream(self.stream)

    def __exit__(self, *exception: object) -> None:
        if self.stream is not None:
            set_stream(self.before[1])
            set_device(self.before[0])


def stream(stream: torch.Stream | None) -> StreamContext:
    return StreamContext(stream)


def is_current_stream_capturing() -> bool:
    return False


def _sleep(cycles: int) -> None:
    _lazy_init()
    time.sleep(cycles / 1e9)
