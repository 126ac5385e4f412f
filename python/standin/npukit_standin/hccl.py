"""The backend `hccl`. gloo carries its bytes, on the loopback interface."""

from __future__ import annotations

import copy
import functools
import pickle
import sys
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map_only

from . import collectives, hccl_checks, journal
from .gaps import refuse

library = torch.library.Library("c10d", "IMPL")
Key = torch._C.DispatchKey
# PyTorch's stubs leave out what is private. A build without torch.distributed has none of it.
C10D: Any = vars(torch._C).get("_distributed_c10d")
Gloo: Any = getattr(C10D, "ProcessGroupGloo", object)
# PyTorch keeps only the native half of a backend, and its state is on the Python half.
_groups: list[ProcessGroupHCCL] = []


class Options:
    """They tune the real library. Here they change nothing, and only their types are checked."""

    def __init__(self, is_high_priority_stream: bool = False) -> None:
        if sys._getframe(1).f_globals is not globals():
            journal.write("partial", "ProcessGroupHCCL.Options")
        self.is_high_priority_stream = is_high_priority_stream
        self.hccl_config: dict[str, object] = {}
        self.global_ranks_in_group: list[int] = []
        self.group_id, self._timeout = "", timedelta(minutes=30)


class ProcessGroupHCCL(Gloo):
    Options = Options

    def __init__(self, store: dist.Store, rank: int, size: int, options: Options | timedelta | None = None) -> None:
        register_collectives()
        journal.write("use", "hccl")
        self._options = copy.deepcopy(options) if isinstance(options, Options) else Options()
        own = Gloo._Options()
        own._devices = [Gloo.create_device(hostname="127.0.0.1")]
        own._timeout = options if isinstance(options, timedelta) else self._options._timeout
        # With one thread, a finished work shows that gloo has let go of the one before, which `_last_work` relies on.
        own._threads = 1
        super().__init__(store, rank, size, own)
        self._store, self._messages = store, Counter[str]()
        _groups.append(self)

    @property
    def options(self) -> Options:
        return self._options

    def get_hccl_comm_name(self, rankid: int, init_comm: bool = True) -> str:
        journal.write("partial", "ProcessGroupHCCL.get_hccl_comm_name")
        return str(self._options.hccl_config.get("group_name", f"group_name_{self._options.group_id}"))

    def _gather_alike(self, own: Tensor) -> list[Tensor]:
        parts = [torch.empty_like(own) for _ in range(self.size())]
        work = self.allgather([parts], [own])
        work.wait()
        # gloo's thread must not be the last to hold a work: freeing its tensors takes the GIL, which aborts
        # a process that is exiting.
        self._last_work = work
        return parts

    def exchange(self, name: str, tensors: Sequence[Tensor]) -> list[list[Tensor]]:
        """What each rank gives. gloo itself would abort on tensors that differ, and lacks some dtypes."""
        if self.size() == 1:
            return [[each.clone() for each in tensors]]
        own = bytearray(pickle.dumps((name, [(each.dtype, each.shape, bytes_of(each)) for each in tensors])))
        longest = max(map(int, self._gather_alike(torch.tensor([len(own)], device="cpu"))))
        parts = self._gather_alike(torch.frombuffer(own.ljust(longest), dtype=torch.uint8))
        names, given = zip(*(pickle.loads(each.numpy()) for each in parts))
        hccl_checks.require_agreement(name, names, what="the collective")
        return [[tensor_of(*each) for each in rank] for rank in given]

    def announce(self, name: str, tensor: Tensor, peer: int, tag: int) -> None:
        """Each end of a message posts what it has, and the later one compares. Neither may wait for the other."""
        ends = (self.rank(), peer) if name == "send" else (peer, self.rank())
        channel = f"npukit/{ends[0]}/{ends[1]}/{tag}"
        self._messages[channel] += 1
        keys = {rank: f"{channel}/{self._messages[channel]}/{rank}" for rank in ends}
        self._store.set(keys[self.rank()], hccl_checks.described(tensor))
        if self._store.check([keys[peer]]):
            said = [self._store.get(keys[rank]).decode() for rank in ends]
            hccl_checks.require_agreement(name, said, ends)


def bytes_of(tensor: Tensor) -> bytearray:
    return bytearray(tensor.resolve_conj().contiguous().view(-1).view(torch.uint8).numpy().data)


def tensor_of(dtype: torch.dtype, shape: torch.Size, data: bytearray) -> Tensor:
    return torch.frombuffer(data, dtype=dtype).view(shape) if data else torch.empty(shape, dtype=dtype, device="cpu")


def run(group: ProcessGroupHCCL, name: str, arguments: Sequence[Any], **more: Any) -> dist.Work:
    """Checks and computes at once, since every rank waits here for the others."""
    with torch.no_grad():
        collectives.BY_NAME[name](group, *tree_map_only(Tensor, torch.ops.npukit.host, arguments), **more)
    # A hook of DDP goes on with the future's tensors, which must be the device's and not the views of them.
    future: torch.futures.Future[list[Tensor]] = torch.futures.Future()
    future.set_result([each for each in tree_leaves(arguments[:1]) if isinstance(each, Tensor)])
    return C10D._create_work_from_future(future)


def collective(name: str, keys: torch.DispatchKeySet, *args: Any, **kwargs: Any) -> Any:
    operator = getattr(torch.ops.c10d, name).default
    keys = keys.remove(Key.BackendSelect)
    if not keys.has(Key.PrivateUse1):
        return operator.redispatch(keys, *args, **kwargs)
    given = dict(zip((each.name for each in operator._schema.arguments), args))
    group = dist.ProcessGroup.unbox(given["process_group"])._get_backend(torch.device("npu"))
    if not isinstance(group, ProcessGroupHCCL):
        return operator.redispatch(keys, *args, **kwargs)
    tensors = args[: list(given).index("process_group")]
    hccl_checks.require_on_npu(tree_leaves(tensors))
    with journal.kernel(f"c10d::{name}"):
        if name not in ("send", "recv_"):
            hccl_checks.require_config(group.options.hccl_config)
        if name == "recv_any_source_":
            raise RuntimeError("ProcessGroupHCCL does not support recv")
        if name in ("send", "recv_"):
            hccl_checks.require_contiguous(*args[0])
            group.announce(name.strip("_"), args[0][0], *args[2:4])
            return operator.redispatch(keys, *tree_map_only(Tensor, torch.ops.npukit.host, args), **kwargs)
        if name not in collectives.BY_NAME:
            refuse(f"hccl's {name.strip('_')}")
        wanted = ("reduce_op", "root_rank", "output_split_sizes", "input_split_sizes")
        work = run(group, name, tensors, **{key: given[key] for key in wanted if key in given}).boxed()
        return (args[0], work) if len(operator._schema.returns) == 2 else work


@functools.cache
def register_collectives() -> None:
    for name in torch._C._dispatch_get_all_op_names():
        if name.startswith("c10d::") and torch._C._dispatch_has_kernel_for_dispatch_key(name, "PrivateUse1"):
            short = name.removeprefix("c10d::")
            if short not in ("monitored_barrier_", "check_for_nan"):
                # This key comes just before the device's, whose kernel then picks the group's backend for the NPU.
                library.impl(short, functools.partial(collective, short), "BackendSelect", with_keyset=True)


def create_group(request: Any, options: object) -> ProcessGroupHCCL:
    options = options if isinstance(options, Options) else Options()
    options._timeout, options.group_id = request.timeout, request.group_id
    options.global_ranks_in_group = request.global_ranks_in_group
    return ProcessGroupHCCL(request.store, request.group_rank, request.group_size, options)


def register() -> None:
    if dist.is_available():
        dist.Backend.register_backend("hccl", create_group, extended_api=True, devices=["npu"])
        vars(dist)["is_hccl_available"] = lambda: True
