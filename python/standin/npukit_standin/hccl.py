"""The backend `hccl`: gloo on the loopback interface, over the host memory of the device's tensors."""

from __future__ import annotations

import functools
import re
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map_only

from . import journal
from .gaps import refuse

library = torch.library.Library("c10d", "IMPL")
Key = torch._C.DispatchKey
# PyTorch's stubs leave out what is private. A build without torch.distributed has none of it.
C10D: Any = vars(torch._C).get("_distributed_c10d")
# gloo has no future for these.
POINT_TO_POINT = {"send", "recv_", "recv_any_source_"}
GLOO_LACKS = re.compile(r"does not support|[Uu]nsupported|not supported|Cannot use ReduceOp|Invalid scalar type")


def finished_with(work: torch.ScriptObject, tensors: list[Tensor]) -> torch.ScriptObject:
    """A hook of DDP goes on with the future's tensors, which must be the device's and not the views of them."""
    dist.Work.unbox(work).wait()
    future: torch.futures.Future[list[Tensor]] = torch.futures.Future()
    future.set_result(tensors)
    return C10D._create_work_from_future(future).boxed()


def collective(name: str, keys: torch.DispatchKeySet, *args: Any, **kwargs: Any) -> Any:
    operator = getattr(torch.ops.c10d, name).default
    keys = keys.remove(Key.BackendSelect)
    if not keys.has(Key.PrivateUse1):
        return operator.redispatch(keys, *args, **kwargs)
    group = next(dist.ProcessGroup.unbox(each) for each in args if isinstance(each, torch.ScriptObject))
    backend = group._get_backend(torch.device("npu"))
    if not hasattr(backend, "_is_hccl"):
        return operator.redispatch(keys, *args, **kwargs)
    if any(isinstance(each, Tensor) and each.device.type != "npu" for each in tree_leaves(args)):
        raise RuntimeError("Tensors must be NPU and dense")
    with journal.kernel(f"c10d::{name}"):
        try:
            result = operator.redispatch(keys, *tree_map_only(Tensor, torch.ops.npukit.host, args), **kwargs)
            if name in POINT_TO_POINT:
                return result
            outputs = [each for each in tree_leaves(args[0]) if isinstance(each, Tensor)]
            work = result[1] if isinstance(result, tuple) else result
            finished = finished_with(work, outputs)
            # gloo's thread must not be the last to hold a work: freeing its tensors takes the GIL, which aborts
            # a process that is exiting.
            vars(backend)["last_work"] = work
            return (args[0], finished) if isinstance(result, tuple) else finished
        except RuntimeError as error:
            if GLOO_LACKS.search(str(error)):
                refuse(f"hccl's {name.strip('_')} with these arguments")
            raise


@functools.cache
def register_collectives() -> None:
    for name in torch._C._dispatch_get_all_op_names():
        if name.startswith("c10d::") and torch._C._dispatch_has_kernel_for_dispatch_key(name, "PrivateUse1"):
            short = name.removeprefix("c10d::")
            if short != "monitored_barrier_":
                # This key comes just before the device's, whose kernel then picks the group's backend for the NPU.
                library.impl(short, functools.partial(collective, short), "BackendSelect", with_keyset=True)


_groups: list[object] = []


def create_group(store: dist.Store, rank: int, size: int, timeout: timedelta) -> object:
    register_collectives()
    journal.write("use", "hccl")
    gloo = C10D.ProcessGroupGloo

    class ProcessGroupHCCL(gloo):
        _is_hccl = True

    options = gloo._Options()
    options._devices, options._timeout = [gloo.create_device(hostname="127.0.0.1")], timeout
    # With one thread, a finished work shows that gloo has let go of the one before, which `last_work` relies on.
    options._threads = 1
    # PyTorch keeps only the native half of a backend, and the mark is on the Python half.
    _groups.append(ProcessGroupHCCL(store, rank, size, options))
    return _groups[-1]


def register() -> None:
    if dist.is_available():
        dist.Backend.register_backend("hccl", create_group, devices=["npu"])
        vars(dist)["is_hccl_available"] = lambda: True
