"""Reads the journal, one test at a time."""

from __future__ import annotations

import contextlib
import os
import re
import signal
import sys
import traceback
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from . import journal, made_up
from .facts import table
from .gaps import NotModelled
from .origins import origins_of

# How PyTorch says that the stand-in lacks something which torch_npu supplies.
MISSING_PIECES = (
    (r"'_OpNamespace' '(npu\w+|atb)' object has no attribute '(\w+)'", r"torch.ops.\1.\2"),
    (r"Could not run '([\w:.]+)' with arguments from the '\w*(?:npu|PrivateUse1)' backend", r"\1"),
    (r"DispatchStub: (?:missing kernel for|unsupported device type) ?(?:npu|privateuse)", "a kernel of DispatchStub"),
    (r"MKL FFT error", "an FFT that the CPU's library refuses"),
    (r"'ProcessGroupHCCL' object has no attribute '(\w+)'", r"ProcessGroupHCCL.\1"),
    (r"'ProcessGroupHCCL' has no attribute '(\w+)'", r"ProcessGroupHCCL.\1"),
    (r"Backend gloo does not (?:support|implement) (\w+)", r"hccl's \1"),
    (r"No such file or directory: '.*/standin/torch_npu/", "the files of a built torch_npu"),
    (r"(?<![<'])\bnpukit_standin\.(?!gaps\.NotModelled)", "the modules of a built torch_npu"),
    (r"is not a DeviceAllocator", "memory statistics"),
    (r"aten::_to_cpu is not yet supported with named tensors|NYI: Named tensors", "named tensors"),
    (r"Unexpected optimization option (npu\w*)", r"torch.compile's option \1"),
    (r"Invalid backend: '(npu\w*|aclgraph\w*)'", r"torch.compile's backend \1"),
)
# The limits of a CPU kernel, which an NPU's need not share. Most take more dtypes, and mix them.
CPU_LIMIT = re.compile(r"dtype|scalar type|same type|\b(Half|BFloat16|Long|Int)\b|on CPU|MKL|mkldnn|oneDNN")
# Of a worker that met a gap, a test may see only that it died.
WORKER = re.compile(r"(?i)process(?!_?group)|spawn|exit_?code|returncode|queue")
# torch_npu's native code reads these too, but the stand-in or PyTorch acts on them.
MODELLED_VARIABLES = re.compile(r"TORCH_NPU_FALLBACK_CPU_DISABLE|MASTER_ADDR|(LOCAL_|GROUP_)?(RANK|WORLD_SIZE)")


class Observation(NamedTuple):
    npu_operators: list[str]
    # Those that a real NPU would hand back to the CPU.
    cpu_fallbacks: list[str]
    not_modelled: list[str]
    # A stream, an event or a storage counts too.
    touched_npu: bool
    # What is modelled only in part.
    partial: list[str]
    # The operators with an NPU kernel that raised.
    refused: list[str]
    # torch_npu's own operators that were called with fitting arguments, and those whose made-up values were used.
    shapes_checked: list[str]
    made_up: list[str]
    # Each is a kind, a space and a subject.
    doubts: list[str]


class Observer:
    """Watches this process and those that it starts from now on, through a file that the caller removes."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = os.fspath(path)
        with open(self._path, "wb"):
            self._offset = 0
        self.take()
        # Only the main thread may.
        with contextlib.suppress(ValueError):
            signal.signal(signal.SIGURG, self._abandon_test)

    def peek(self) -> Observation:
        return _observation(self._read())

    def take(self) -> Observation:
        """All since the last call."""
        # Each time, since a test may clear the environment.
        os.environ[journal.VARIABLE] = f"{os.getpid()} {self._path}"
        journal.connect()
        lines = self._read()
        self._offset += len(lines)
        made_up.forget_calls()
        return _observation(lines)

    def inherit(self, operators: Sequence[str]) -> None:
        """For a test whose fixtures have used the made-up values of these."""
        for name in operators:
            journal.write("read", name)

    def explain(self, error: BaseException, partial: Sequence[str] = (), of_worker: str = "") -> list[str]:
        """Records and gives the gaps that an error came from.

        `partial` has those that the test's fixtures met, and `of_worker` the traceback of a worker that caused it.
        """
        text = "".join(traceback.format_exception(type(error), error, error.__traceback__)) + of_worker
        names = _names(self._read())
        gaps = [match.expand(name) for pattern, name in MISSING_PIECES if (match := re.search(pattern, text))]
        for operator, _, message in (each.partition(" ") for each in names["raised"]):
            if f'does not match "{message}' in text:
                gaps.append(f"the wording of {operator}'s errors")
            elif message in text and CPU_LIMIT.search(message):
                gaps.append(f"{operator} with arguments that the CPU's kernel refuses")
        *_, innermost = ["", *(frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__))]
        if self.peek().touched_npu and ("/torch/_inductor/" in innermost or "InductorError" in text):
            gaps.append("torch.compile with inductor")
        met = _gaps(names)
        suspects = [*met, *names["partial"], *partial]
        if isinstance(error, AssertionError) and not of_worker:
            # The test may be checking what such a variable does.
            suspects.extend(each for each in table("names")["variables"] if not MODELLED_VARIABLES.fullmatch(each))
        origins = origins_of(error) + of_worker if suspects else ""
        if met and (gaps or "[stand-in]" in origins or WORKER.search(origins)):
            return met
        gaps.extend(name for name in suspects if _is_named(name, origins))
        invented = names["read"] or names["shaped"]
        if invented and made_up.may_have_caused(error, bool(names["read"]), of_worker):
            gaps.extend(invented if made_up.is_check(error) else ["code that needs the values of " + invented[-1]])
            # No failure, since a meta function may be wrong, and a shape may come from the values.
            if unlike := made_up.UNLIKE.search(str(error)):
                journal.write("doubt", f"unlike {unlike[0]}")
        for name in gaps:
            journal.write("gap", name)
        return gaps

    def _abandon_test(self, *_: object) -> None:
        """A worker has met a gap. The test, and the other workers, may be waiting for it."""
        gaps = _gaps(_names(self._read()))
        multiprocessing = sys.modules.get("multiprocessing")
        workers = multiprocessing.active_children() if gaps and multiprocessing else []
        for worker in workers:
            worker.kill()
            worker.join()
        if workers:
            raise NotModelled(f"[stand-in] {gaps[0]} is not modelled")

    def _read(self) -> bytes:
        # A test may have mocked `open`.
        descriptor = os.open(self._path, os.O_RDONLY)
        try:
            return os.pread(descriptor, os.fstat(descriptor).st_size - self._offset, self._offset)
        finally:
            os.close(descriptor)


def _is_named(gap: str, origins: str) -> bool:
    """By its last name, but not where that is a folder's or PyTorch's own, as `distributed` may be."""
    if gap == journal.PROFILER:
        return bool(re.search(r"\b_?profile\(", origins))
    return bool(re.search(rf"(?<!/)(?<!\btorch\.)\b{re.escape(gap.rpartition('.')[2])}\b(?!/)", origins))


def _names(lines: bytes) -> dict[str, list[str]]:
    names: dict[str, list[str]] = defaultdict(list)
    for line in dict.fromkeys(lines.decode(errors="replace").splitlines()):
        kind, _, name = line.partition(" ")
        names[kind].append(name)
    return names


def _gaps(names: dict[str, list[str]]) -> list[str]:
    # Reading `a.b.c` reads `a.b` on the way.
    return [name for name in names["gap"] if not any(each.startswith(f"{name}.") for each in names["gap"])]


def _observation(lines: bytes) -> Observation:
    names = _names(lines)
    return Observation(
        npu_operators=sorted(names["npu"]),
        cpu_fallbacks=sorted(names["cpu"]),
        not_modelled=list(dict.fromkeys([*_gaps(names), *names["read"]])),
        touched_npu=bool(lines),
        partial=names["partial"],
        refused=names["refused"],
        shapes_checked=names["shaped"],
        made_up=names["read"],
        doubts=names["doubt"],
    )
