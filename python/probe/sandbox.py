"""Calls into PyTorch that may crash, hang or change the process, each in a fork of its own."""

from __future__ import annotations

import contextlib
import importlib
import os
import pickle
import re
import select
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Iterable, Iterator
from typing import Any, Callable, TypeVar

T = TypeVar("T")

# These download, compile, start other programs or open sockets from C++, where `refuse_side_effects` cannot see.
NEVER_CALLED = re.compile(
    r"(?i)\.hub\.(?![gs]et_dir)|model_zoo|cpp_extension|collect_env|\.launch|\.run\b(?<=distributed\.run)|download|url"
    r"|etcd|tcp|socket|server(?!\.(api\.)?(Worker|RunResult))|rendezvous\.(c10d|static)|rendezvous$|_rendezvous_"
    r"|init_rpc|TensorPipeAgent|ProcessGroup(Gloo|NCCL|UCC|MPI)|control_plane|\.debug\.|remote_cache|callgrind"
    r"|crash|segfault|abort|breakpoint|kill|_exit\b|rmtree"
)
# What PyTorch imports late takes seconds, so it is imported ahead of the forks. Other modules may do anything.
LIBRARIES = {
    "torch",
    "functorch",
    "torchgen",
    "sympy",
    "mpmath",
    "numpy",
    "networkx",
    "pytest",
    "_pytest",
    "setuptools",
}
STARTS_OR_SIGNALS = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.kill", "os.killpg")
CHANGES_PATH = ("os.remove", "os.rename", "os.rmdir", "os.mkdir", "os.truncate", "os.chmod", "shutil.rmtree")


def refusal(event: str, args: tuple[Any, ...], folder: str) -> str | None:
    """Why an audit event is not allowed, if it is not."""
    if event in ("socket.connect", "socket.sendto", "socket.bind", "socket.getaddrinfo", "socket.gethostbyname"):
        address = args[0] if event.startswith("socket.get") else args[1]
        host = address[0] if isinstance(address, tuple) else address if event.startswith("socket.get") else "localhost"
        return None if host in ("127.0.0.1", "::1", "localhost") else "the network"
    if event in STARTS_OR_SIGNALS:
        return "other processes"
    writes = event in CHANGES_PATH or (event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR))
    if writes and not isinstance(args[0], int):
        path = os.path.realpath(os.fsdecode(args[0]))
        return None if path == os.devnull or (path + os.sep).startswith(folder + os.sep) else "files outside its folder"
    return None


def refuse_side_effects(folder: str) -> None:
    def audit(event: str, args: tuple[Any, ...]) -> None:
        if what := refusal(event, args, folder):
            raise PermissionError(f"the probe does not touch {what}")

    # Apart from the caches and temporary files, so that what a test leaves behind shows.
    os.mkdir(os.path.join(folder, "work"))
    os.chdir(os.path.join(folder, "work"))
    tempfile.tempdir = folder
    os.environ.update(
        HOME=folder,
        TMPDIR=folder,
        TORCH_HOME=folder,
        XDG_CACHE_HOME=folder,
        TORCHINDUCTOR_CACHE_DIR=folder,
        GLOO_SOCKET_IFNAME="lo0" if sys.platform == "darwin" else "lo",
    )
    sys.addaudithook(audit)


def messages(pipe: int, deadline: float) -> Iterator[Any]:
    """Up to a None. The end of the pipe is not waited for, since a grandchild may hold it open."""
    data = b""
    while True:
        while len(data) < 8 or len(data) - 8 < int.from_bytes(data[:8], "big"):
            is_ready = select.select([pipe], [], [], max(0, deadline - time.monotonic()))[0]
            chunk = os.read(pipe, 1 << 20) if is_ready else b""
            if not chunk:
                print("A fork ended with no answer.")
                return
            data += chunk
        end = 8 + int.from_bytes(data[:8], "big")
        message, data = pickle.loads(data[8:end]), data[end:]
        if message is None:
            return
        yield message


def isolated_each(work: Callable[[], Iterable[T]], seconds: float, is_guarded: bool = True) -> list[T]:
    """What the work gave before it ended, raised, crashed or ran out of time. A guarded fork can start no other."""
    known = set(sys.modules)
    reader, writer = os.pipe()
    with tempfile.TemporaryDirectory() as folder:
        child = os.fork()
        if child == 0:
            pipe = open(writer, "wb", buffering=0)  # noqa: SIM115

            def send(message: object) -> None:
                data = pickle.dumps(message)
                pipe.write(len(data).to_bytes(8, "big") + data)

            try:
                os.setpgid(0, 0)
                # So that it ends even if the probe itself is killed.
                signal.alarm(int(seconds) + 2)
                if is_guarded:
                    refuse_side_effects(os.path.realpath(folder))
                for each in work():
                    send(("result", each))
                send(("modules", [name for name in sys.modules if name not in known]))
            except BaseException:
                traceback.print_exc()
            finally:
                send(None)
                os._exit(0)
        os.close(writer)
        try:
            received = list(messages(reader, time.monotonic() + seconds))
        finally:
            os.close(reader)
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(child, signal.SIGKILL)
            os.waitpid(child, 0)
    # An optimizer's first step imports Dynamo, which takes seconds. The next fork gets it for nothing.
    for name in (name for kind, names in received if kind == "modules" for name in names):
        if name.partition(".")[0] in LIBRARIES:
            with contextlib.suppress(Exception):
                importlib.import_module(name)
    return [each for kind, each in received if kind == "result"]


def isolated(work: Callable[[], T], seconds: float, is_guarded: bool = True) -> T | None:
    """None if the work raised, crashed or ran out of time."""
    return next(iter(isolated_each(lambda: [work()], seconds, is_guarded)), None)
