"""Keeps the CPU's wording out of tests of an error that CANN raises on a card."""

from __future__ import annotations

import contextlib
import os
import re
import tempfile
from collections.abc import Iterator
from dataclasses import replace

from npukit_standin import Observer

from .cases import Case, execute

EXPECTATION = re.compile(r'with self\.assertRaisesRegex\(([^,]+), r?".*"\):')
# torch_npu's kernel checks the shape with PyTorch's own infer_size.
SHARED_KERNELS = {"aten::view"}


def without_cpu_wording(test: Case) -> Case:
    """Where an operator with an NPU kernel raised, only the error is expected. CANN's are all RuntimeError."""
    if not EXPECTATION.search(test.body):
        return test
    observer = Observer(os.path.join(tempfile.gettempdir(), "kernel-errors"))
    from_kernels: set[int] = set()

    @contextlib.contextmanager
    def watch(place: int) -> Iterator[None]:
        observer.take()
        with contextlib.suppress(Exception):
            yield
        if set(observer.take().refused) - SHARED_KERNELS:
            from_kernels.add(place)

    def loosened(match: re.Match[str]) -> str:
        kinds = match[1] if match[1] == "RuntimeError" else f"({match[1]}, RuntimeError)"
        return f"with self.assertRaises({kinds}):" if match.start() in from_kernels else match[0]

    # A test that fails is dropped when it is tried.
    with contextlib.suppress(Exception):
        watched = EXPECTATION.sub(lambda match: f"with _watch({match.start()}):", test.body)
        execute(replace(test, body=watched), "npu", _watch=watch)
    return replace(test, body=EXPECTATION.sub(loosened, test.body))
