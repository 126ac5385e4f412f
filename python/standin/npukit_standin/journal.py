"""What ran on the device. Every process of a test appends lines of `KIND NAME` to a file that one process reads.

npu      an operator that has an NPU kernel
cpu      one that a real NPU would hand back to the CPU
use      any other use of the device
gap      something that is not modelled
partial  something that is modelled in part, and so excuses a failure that came from it
refused  an operator with an NPU kernel, which raised
shaped   one of torch_npu's own operators, whose arguments and shapes were checked and whose values are made up
read     such an operator, once its values are used
doubt    a kind of doubt, and what it is about
raised   an operator, and the error of the CPU's kernel that stood in for the NPU's
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator

from . import native

# Holds the reader's process id and the file's path.
VARIABLE = "NPUKIT_JOURNAL"
PROFILER = "the profiler's device activity"


def is_reader() -> bool:
    return os.environ.get(VARIABLE, "").startswith(f"{os.getpid()} ")


def connect() -> None:
    """Points the native half at the journal, and has it forget what it wrote."""
    if native.is_loaded() and VARIABLE in os.environ:
        reader, _, path = os.environ[VARIABLE].partition(" ")
        native.call("open_journal", os.fsencode(path), int(reader))


def write(kind: str, name: str) -> None:
    if native.is_loaded():
        native.call("write", kind.encode(), name.encode())


@contextlib.contextmanager
def kernel(name: str) -> Iterator[None]:
    """Around an operator that an NPU runs as one kernel, so that the stand-in's own steps go unrecorded."""
    is_outermost = native.call("change_depth", 1) == 1
    if is_outermost:
        write("npu", name)
    try:
        yield
    except Exception:
        if is_outermost:
            write("refused", name)
        raise
    finally:
        native.call("change_depth", -1)
