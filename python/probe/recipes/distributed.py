"""Process groups, collectives, DDP's hooks, meshes and stores."""

import datetime
import tempfile
from typing import Any

import torch

from .kit import API, Recipe, Values, device_type, npu

# Stands for the function here that is named after the API.
check_MEMBER: Any = None


def join_alone(test: Any) -> Any:
    """A process group of one rank, which ends with the test."""
    npu.set_device(0)
    torch.distributed.init_process_group("hccl", store=torch.distributed.HashStore(), rank=0, world_size=1)
    test.addCleanup(torch.distributed.destroy_process_group)


def in_group(rank: Any, folder: Any, worker: Any) -> Any:
    npu.set_device(rank)
    torch.distributed.init_process_group("hccl", init_method=f"file://{folder}/store", rank=rank, world_size=2)
    worker(torch.testing._internal.common_utils.TestCase(), rank)
    torch.distributed.destroy_process_group()


def on_two_ranks(test: Any, worker: Any) -> Any:
    if npu.device_count() < 2:
        test.skipTest("needs two NPUs")
    with tempfile.TemporaryDirectory() as folder:
        torch.multiprocessing.spawn(in_group, args=(folder, worker), nprocs=2)


def new_folder(test: Any) -> Any:
    folder = tempfile.TemporaryDirectory()
    test.addCleanup(folder.cleanup)
    return folder.name


def check_all_reduce(test: Any, rank: Any) -> None:
    for op, expected in ((torch.distributed.ReduceOp.SUM, 3.0), (torch.distributed.ReduceOp.MAX, 2.0)):
        x = torch.full((2,), rank + 1.0, device=device_type)
        torch.distributed.all_reduce(x, op)
        test.assertEqual(x.tolist(), [expected] * 2)


def check_reduce(test: Any, rank: Any) -> None:
    for destination in (0, 1):
        x = torch.full((2,), rank + 1.0, device=device_type)
        torch.distributed.reduce(x, destination)
        if rank == destination:
            test.assertEqual(x.tolist(), [3.0, 3.0])


def check_broadcast(test: Any, rank: Any) -> None:
    for source in (0, 1):
        x = torch.full((2,), rank + 1.0, device=device_type)
        torch.distributed.broadcast(x, source)
        test.assertEqual(x.tolist(), [source + 1.0] * 2)


def check_broadcast_object_list(test: Any, rank: Any) -> None:
    for source in (0, 1):
        objects = [{"rank": rank}]
        torch.distributed.broadcast_object_list(objects, source)
        test.assertEqual(objects, [{"rank": source}])


def check_all_gather(test: Any, rank: Any) -> None:
    for offset in (1.0, 5.0):
        gathered = [torch.zeros(1, device=device_type) for _ in range(2)]
        torch.distributed.all_gather(gathered, torch.tensor([rank + offset], device=device_type))
        test.assertEqual(torch.cat(gathered).tolist(), [offset, offset + 1])


def check_all_gather_into_tensor(test: Any, rank: Any) -> None:
    for offset in (1.0, 5.0):
        gathered = torch.zeros(2, device=device_type)
        torch.distributed.all_gather_into_tensor(gathered, torch.tensor([rank + offset], device=device_type))
        test.assertEqual(gathered.tolist(), [offset, offset + 1])


def check_all_gather_object(test: Any, rank: Any) -> None:
    for key in ("first", "second"):
        gathered = [None, None]
        torch.distributed.all_gather_object(gathered, {key: rank})
        test.assertEqual(gathered, [{key: 0}, {key: 1}])


def check_reduce_scatter_tensor(test: Any, rank: Any) -> None:
    for factor in (1.0, 5.0):
        part = torch.zeros(1, device=device_type)
        torch.distributed.reduce_scatter_tensor(part, factor * torch.tensor([1.0, 2.0], device=device_type))
        test.assertEqual(part.item(), 2 * factor * (rank + 1))


def check_all_to_all_single(test: Any, rank: Any) -> None:
    for offset in (1.0, 5.0):
        received = torch.zeros(2, device=device_type)
        torch.distributed.all_to_all_single(received, torch.full((2,), rank + offset, device=device_type))
        test.assertEqual(received.tolist(), [offset, offset + 1])


def check_send_and_recv(test: Any, rank: Any) -> None:
    for source in (0, 1):
        x = torch.full((2,), rank + 1.0, device=device_type)
        if rank == source:
            torch.distributed.send(x, 1 - rank)
        else:
            torch.distributed.recv(x, source)
        test.assertEqual(x.tolist(), [source + 1.0] * 2)


def check_ranks(test: Any, rank: Any) -> None:
    test.assertEqual((torch.distributed.get_rank(), torch.distributed.get_world_size()), (rank, 2))
    group = torch.distributed.new_group([1])
    test.assertEqual(torch.distributed.get_rank(group), rank - 1)
    test.assertEqual(torch.distributed.get_world_size(group), 1 if rank == 1 else -1)


def gradient_with(hook: Any, x: Any) -> Any:
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(2, 1, bias=False).to(device_type))
    model.register_comm_hook(None, hook)
    model(torch.tensor([x], device=device_type)).sum().backward()
    return model.module.weight.grad


def check_average(test: Any, rank: Any) -> None:
    test.assertEqual(gradient_with(API, [rank + 1.0, 4.0 * rank]).tolist(), [[1.5, 2.0]])


class DistributedAllReduceTests(Recipe):
    about = (
        "torch.distributed.{all_reduce,reduce,broadcast,broadcast_object_list,reduce_scatter_tensor}",
        "torch.distributed.{all_gather,all_gather_into_tensor,all_gather_object,all_to_all_single}",
    )

    def test_across_two_ranks(self) -> None:
        on_two_ranks(self, check_MEMBER)


class DistributedSendTests(Recipe):
    about = "torch.distributed.{send,recv}"

    def test_across_two_ranks(self) -> None:
        on_two_ranks(self, check_send_and_recv)


class DistributedGetRankTests(Recipe):
    about = "torch.distributed.{get_rank,get_world_size}"

    def test_across_two_ranks(self) -> None:
        on_two_ranks(self, check_ranks)


class DistributedInitProcessGroupTests(Recipe):
    about = "torch.distributed.{init_process_group,destroy_process_group,is_initialized}"

    def test_starts_and_ends_a_group(self) -> None:
        npu.set_device(0)
        for _ in range(2):
            torch.distributed.init_process_group("hccl", store=torch.distributed.HashStore(), rank=0, world_size=1)
            self.assertIs(torch.distributed.is_initialized(), True)
            self.assertEqual(torch.distributed.get_backend(), "hccl")
            torch.distributed.destroy_process_group()
            self.assertIs(torch.distributed.is_initialized(), False)


class DefaultHooksAllreduceTests(Recipe):
    about = "torch.distributed.algorithms.ddp_comm_hooks.default_hooks.{allreduce,fp16_compress,bf16_compress}_hook"

    def test_across_two_ranks(self) -> None:
        on_two_ranks(self, check_average)

    def test_keeps_the_gradient_of_one_rank(self) -> None:
        join_alone(self)
        for x in ([1.0, 2.0], [-0.5, 4.0]):
            self.assertEqual(gradient_with(API, x).tolist(), [x])


class DefaultHooksFp16Tests(Recipe):
    about = "torch.distributed.algorithms.ddp_comm_hooks.default_hooks.{fp16,bf16}_compress_wrapper"

    def test_compresses_for_the_inner_hook(self) -> None:
        join_alone(self)
        for x in ([1.0, 2.0], [-0.5, 4.0]):
            seen = []

            def inner(state: Any, bucket: Any, seen: Any = seen) -> Any:
                seen.append(bucket.buffer().dtype)
                return torch.distributed.algorithms.ddp_comm_hooks.default_hooks.allreduce_hook(state, bucket)

            gradient = gradient_with(API(inner), x)
            self.assertEqual((gradient.tolist(), gradient.dtype), ([x], torch.float32))
            self.assertEqual([dtype.itemsize for dtype in seen], [2])


class StoreInstances(Recipe):
    about = ("torch.distributed.Store", "torch.distributed.HashStore")

    def make_one_key(self) -> Any:
        store = torch.distributed.HashStore()
        store.set("first", "1")
        return store

    def make_two_keys(self) -> Any:
        store = torch.distributed.HashStore()
        store.multi_set(["first", "second"], ["5", "6"])  # ty: ignore[unresolved-attribute]
        return store

    def give(self) -> Values:
        return {
            "arg0 key": ["first"],
            "check.arg0 multi_get.arg0": [["first"]],
        }


class StoreSetTests(Recipe):
    about = "torch.distributed.Store.{set,get,append,add}"

    def test_values_are_read_back(self) -> None:
        store = torch.distributed.HashStore()
        for key, value in (("first", "1"), ("second", "2")):
            store.set(key, value)
            store.append(key, "0")  # ty: ignore[unresolved-attribute]
            self.assertEqual(store.add(key, 5), int(value) * 10 + 5)
            self.assertEqual(store.get(key), f"{value}5".encode())


class StoreCheckTests(Recipe):
    about = "torch.distributed.Store.{check,delete_key,multi_set}"

    def test_keys_come_and_go(self) -> None:
        store = torch.distributed.HashStore()
        for key in ("first", "second"):
            store.multi_set([key], ["1"])  # ty: ignore[unresolved-attribute]
            self.assertIs(store.check([key]), True)
            self.assertIs(store.delete_key(key), True)
            self.assertIs(store.check([key]), False)


class StoreTimeoutTests(Recipe):
    about = "torch.distributed.Store.{timeout,set_timeout}"

    def test_round_trip(self) -> None:
        store = torch.distributed.HashStore()
        for seconds in (5, 9):
            store.set_timeout(datetime.timedelta(seconds=seconds))
            self.assertEqual(store.timeout.total_seconds(), seconds)  # ty: ignore[unresolved-attribute]


class HashStoreTests(Recipe):
    about = ("torch.distributed.{HashStore,PrefixStore}", "torch.distributed.PrefixStore.underlying_store")

    def test_keys_get_the_prefix(self) -> None:
        for prefix in ("first", "second"):
            inner = torch.distributed.HashStore()
            store = torch.distributed.PrefixStore(prefix, inner)
            store.set("key", "1")
            self.assertIs(store.underlying_store, inner)
            self.assertEqual((inner.num_keys(), inner.get(f"{prefix}/key")), (1, b"1"))


def check_isend_and_irecv(test: Any, rank: Any) -> None:
    for source in (0, 1):
        x = torch.full((2,), rank + 1.0, device=device_type)
        work = torch.distributed.isend(x, 1 - rank) if rank == source else torch.distributed.irecv(x, source)
        work.wait()  # ty: ignore[unresolved-attribute]
        test.assertEqual(x.tolist(), [source + 1.0] * 2)


def check_gather(test: Any, rank: Any) -> None:
    for destination in (0, 1):
        gathered = [torch.zeros(1, device=device_type) for _ in range(2)] if rank == destination else None
        torch.distributed.gather(torch.tensor([rank + 1.0], device=device_type), gathered, destination)
        if gathered:
            test.assertEqual(torch.cat(gathered).tolist(), [1.0, 2.0])


def check_gather_object(test: Any, rank: Any) -> None:
    for destination in (0, 1):
        gathered = [None, None] if rank == destination else None
        torch.distributed.gather_object({"rank": rank}, gathered, destination)
        if gathered:
            test.assertEqual(gathered, [{"rank": 0}, {"rank": 1}])


def check_scatter(test: Any, rank: Any) -> None:
    for source in (0, 1):
        parts = [torch.tensor([source + each], device=device_type) for each in (1.0, 2.0)]
        part = torch.zeros(1, device=device_type)
        torch.distributed.scatter(part, parts if rank == source else None, source)
        test.assertEqual(part, parts[rank])


def check_scatter_object_list(test: Any, rank: Any) -> None:
    for source in (0, 1):
        received = [None]
        torch.distributed.scatter_object_list(received, [(source, 0), (source, 1)], source)
        test.assertEqual(received, [(source, rank)])


def check_group_ranks(test: Any, rank: Any) -> None:
    for member in (0, 1):
        group = torch.distributed.new_group([member])
        if rank == member:
            test.assertEqual(torch.distributed.get_process_group_ranks(group), [member])
            test.assertEqual(torch.distributed.get_global_rank(group, 0), member)
            test.assertEqual(torch.distributed.get_group_rank(group, member), 0)
    world = torch.distributed.group.WORLD
    test.assertEqual(torch.distributed.get_process_group_ranks(world), [0, 1])
    test.assertEqual([torch.distributed.get_global_rank(world, each) for each in (0, 1)], [0, 1])  # ty: ignore[invalid-argument-type]
    test.assertEqual([torch.distributed.get_group_rank(world, each) for each in (0, 1)], [0, 1])  # ty: ignore[invalid-argument-type]


class DistributedIsendTests(Recipe):
    about = "torch.distributed.{isend,irecv}"

    def test_across_two_ranks(self) -> None:
        on_two_ranks(self, check_isend_and_irecv)


class DistributedGatherTests(Recipe):
    about = "torch.distributed.{gather,gather_object,scatter,scatter_object_list}"

    def test_across_two_ranks(self) -> None:
        on_two_ranks(self, check_MEMBER)


class DistributedGetProcessGroupRanksTests(Recipe):
    about = "torch.distributed.{get_process_group_ranks,get_global_rank,get_group_rank,new_group}"

    def test_across_two_ranks(self) -> None:
        on_two_ranks(self, check_group_ranks)


class ProcessGroupInstances(Recipe):
    about = "torch.distributed.ProcessGroup"

    def make_the_world(self) -> Any:
        join_alone(self)
        group = torch.distributed.group.WORLD
        return group

    def make_a_new_group(self) -> Any:
        join_alone(self)
        group = torch.distributed.new_group([0])
        return group
