"""What ran on the device. Every process of a test appends lines of `KIND NAME` to a file that one process reads."""

from __future__ import annotations

import contextlib
import os
import re
import traceback
from collections.abc import Iterator
from typing import NamedTuple

from . import native

PATH_VARIABLE = "NPUKIT_JOURNAL"
_reader: int | None = None

# How PyTorch says that the stand-in lacks something which torch_npu supplies.
MISSING_PIECES = (
    (r"'_OpNamespace' '(npu\w*|atb)' object has no attribute '(\w+)'", r"torch.ops.\1.\2"),
    (r"Could not run '([\w:.]+)' with arguments from the '\w*(?:npu|PrivateUse1)' backend", r"\1"),
    (
        r"DispatchStub: (?:missing kernel for|unsupported device type) ?(?:npu|privateuse)",
        "a kernel behind DispatchStub",
    ),
    (r"is not a DeviceAllocator", "memory statistics"),
)


class Observation(NamedTuple):
    npu_operators: list[str]
    # Those that a real NPU would hand back to the CPU.
    cpu_fallbacks: list[str]
    not_modelled: list[str]
    # A stream, an event or a storage counts too.
    touched_npu: bool


def is_reader() -> bool:
    return _reader == os.getpid()


def connect() -> None:
    """Points the native half at the journal, and has it forget what it wrote."""
    if native.is_loaded() and PATH_VARIABLE in os.environ:
        native.call("open_journal", os.fsencode(os.environ[PATH_VARIABLE]), is_reader())


def write(kind: str, name: str) -> None:
    if native.is_loaded():
        native.call("write", kind.encode(), name.encode())


@contextlib.contextmanager
def kernel(name: str) -> Iterator[None]:
    """Around an operator that an NPU runs as one kernel, so that the stand-in's own steps go unrecorded."""
    if native.call("change_depth", 1) == 1:
        write("npu", name)
    try:
        yield
    finally:
        native.call("change_depth", -1)


class Observer:
    """Watches this process and those that it starts from now on, through a file that the caller removes."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        global _reader
        self._path = os.environ[PATH_VARIABLE] = os.fspath(path)
        with open(self._path, "wb"):
            self._offset = 0
        _reader = os.getpid()
        connect()

    def peek(self) -> Observation:
        return _observation(self._read())

    def take(self) -> Observation:
        """All since the last call."""
        # A test may have cleared the environment.
        os.environ[PATH_VARIABLE] = self._path
        connect()
        lines = self._read()
        self._offset += len(lines)
        return _observation(lines)

    def explain(self, error: BaseException) -> None:
        """Records a gap if PyTorch raised this for want of something in the stand-in."""
        text = "".join(traceback.format_exception(type(error), error, error.__traceback__))
        for pattern, name in MISSING_PIECES:
            if match := re.search(pattern, text):
                write("gap", match.expand(name))
        if self.peek().touched_npu and re.search(r'File ".*/torch/_inductor/|InductorError', text):
            write("gap", "torch.compile with inductor")

    def _read(self) -> bytes:
        descriptor = os.open(self._path, os.O_RDONLY)
        try:
            return os.pread(descriptor, os.fstat(descriptor).st_size - self._offset, self._offset)
        finally:
            os.close(descriptor)


def _observation(lines: bytes) -> Observation:
    names: dict[str, list[str]] = {"npu": [], "cpu": [], "gap": []}
    for line in dict.fromkeys(lines.decode(errors="replace").splitlines()):
        kind, _, name = line.partition(" ")
        names.setdefault(kind, []).append(name)
    return Observation(sorted(names["npu"]), sorted(names["cpu"]), names["gap"], bool(lines))
