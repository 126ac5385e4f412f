"""What this process runs on. It imports nothing and never starts the NPU, which would keep a test from forking."""

from __future__ import annotations

import atexit
import contextlib
import getpass
import os
import sys
from typing import Any, Callable, NoReturn

from .events import OWNER_VARIABLE
from .plan import FOLDER


def _asked(question: Callable[[], Any]) -> Any:
    """None for what a release lacks, or a half-imported module cannot answer."""
    try:
        return question()
    except Exception:
        return None


def _npu() -> Any:
    return sys.modules.get("torch_npu.npu")


def _is_started() -> bool:
    return bool(_asked(lambda: _npu().is_initialized()))


def _device_name() -> str | None:
    # With no index, torch_npu would start the device. Until that has happened, the name may be empty.
    name = _asked(lambda: (_npu().get_device_name(0) or "NPU") if _npu().is_available() else None)
    return None if name is None or "stand-in" in name else name


def describe(is_over: bool) -> dict[str, str]:
    """The driver is asked only once the tests have started it, or are over."""
    device = _device_name() if is_over or _is_started() else None
    facts = {
        "python": sys.version.split()[0],
        "torch": _asked(lambda: vars(sys.modules["torch"])["__version__"]),
        "torchNpu": _asked(lambda: vars(sys.modules["torch_npu"])["__version__"]),
        "cann": device and _asked(lambda: _npu().utils.get_cann_version()),
        "device": device,
    }
    return {name: str(value) for name, value in facts.items() if value}


def private_names(root: str) -> dict[str, list[str]]:
    """What a traceback may give away, and a pull request must not."""
    node = os.uname().nodename
    names = {
        "user": [_asked(getpass.getuser), os.environ.get("SUDO_USER")],
        "host": [node, node.partition(".")[0]],
        "home": [os.path.expanduser("~"), os.path.realpath(os.path.expanduser("~"))],
        "python": [sys.prefix, sys.base_prefix],
        "project": [root, os.path.realpath(root)],
    }
    return {kind: [each for each in found if each] for kind, found in names.items()}


def _workers_file(owner: object) -> str:
    return os.path.join(FOLDER, f"workers-{owner}")


def activity() -> tuple[int, int] | None:
    """Changes when this process allocates NPU memory, or a worker that started the NPU ends. None without torch_npu."""
    if _npu() is None:
        return None

    def allocations(device: int) -> int:
        return _npu().memory_stats_as_nested_dict(device)["allocation"]["all"]["allocated"]

    devices = range(_asked(lambda: _npu().device_count()) or 0) if _is_started() else ()
    own = sum(_asked(lambda each=each: allocations(each)) or 0 for each in devices)
    return own, _asked(lambda: os.stat(_workers_file(os.getpid())).st_size) or 0


def _tell_owner() -> None:
    owner = os.environ.get(OWNER_VARIABLE, str(os.getpid()))
    if owner != str(os.getpid()) and _is_started():
        with contextlib.suppress(OSError), open(_workers_file(owner), "ab") as file:
            file.write(b".")


def watch_workers() -> None:
    """A distributed test uses the NPU only in the processes that it starts."""
    leave = os._exit

    def tell_and_leave(status: int) -> NoReturn:
        _tell_owner()
        leave(status)

    atexit.register(_tell_owner)
    # multiprocessing ends a forked worker in this way, past atexit.
    os.register_at_fork(after_in_child=lambda: setattr(os, "_exit", tell_and_leave))
