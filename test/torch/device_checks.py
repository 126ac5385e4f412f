"""What the stand-in models. A test's name ends in `_is_STATUS` unless it is to pass."""
import gc
import multiprocessing
import os
import subprocess
import sys
import tempfile
import threading
import unittest
import warnings
import weakref

import torch
import torch.distributed as dist
import torch_npu
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence


def rank_main(rank, store):
    torch.npu.set_device(rank)
    dist.init_process_group("hccl", init_method=f"file://{store}", rank=rank, world_size=2)
    total = torch.full((2,), rank + 1.0, device="npu")
    dist.all_reduce(total)
    assert (total.tolist(), total.device.index) == ([3.0, 3.0], rank)
    parts = [torch.empty(1, device="npu") for _ in range(2)]
    dist.all_gather(parts, torch.tensor([float(rank)]).npu())
    assert torch.cat(parts).tolist() == [0.0, 1.0]
    gathered, share = torch.empty(2, device="npu"), torch.empty(1, device="npu")
    dist.all_gather_into_tensor(gathered, parts[rank])
    dist.reduce_scatter_tensor(share, gathered)
    assert share.item() == 2 * rank
    (dist.send if rank == 0 else dist.recv)(share, 1 - rank)
    assert share.item() == 0
    ragged = [torch.empty(1 + each, dtype=torch.int16, device="npu") for each in range(2)]
    dist.all_gather(ragged, torch.full((1 + rank,), rank, dtype=torch.int16).npu())
    assert torch.cat(ragged).tolist() == [0, 1, 1]
    dist.all_to_all_single(gathered, torch.tensor([0.0, 1.0]).npu() + 10 * rank)
    dist.all_reduce(total.fill_(rank), dist.ReduceOp.AVG)
    assert (gathered.tolist(), total.tolist()) == ([rank, 10 + rank], [0.5, 0.5])
    dist.all_reduce(total, dist._make_nccl_premul_sum(3.0))
    assert total.tolist() == [3, 3]
    refused = unittest.TestCase().assertRaisesRegex
    for unlike in torch.ones(2, dtype=(torch.half, torch.float)[rank]), torch.ones(2 + rank):
        refused(RuntimeError, "ranks disagree.*rank 0 has 2 elements", dist.all_reduce, unlike.npu())
    refused(RuntimeError, "disagree on the collective", (dist.all_reduce, lambda x: dist.broadcast(x, 0))[rank], total)
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(1, 1).npu(), device_ids=[rank])
    model(torch.full((1, 1), float(rank)).npu()).sum().backward()
    assert model.module.weight.grad.item() == 0.5
    dist.barrier()
    dist.destroy_process_group()


def custom_kernel(_):
    torch_npu.npu_rms_norm(torch.ones(1).npu(), torch.ones(1).npu())


class TestDevice(unittest.TestCase):
    def test_stays_on_cpu(self):
        torch.manual_seed(0)
        self.assertEqual(torch.ones(2).sum().item(), 2)

    def test_adds(self):
        self.assertEqual((torch.ones(2).npu() + 1).tolist(), [2, 2])

    def test_falls_back(self):
        self.assertEqual(torch.lgamma(torch.ones(1).npu()).item(), 0)

    def test_only_a_stream(self):
        stream, start, end = torch.npu.Stream(), torch.npu.Event(True), torch.npu.Event(True)
        with torch.npu.stream(stream):
            self.assertEqual(torch.npu.current_stream(), stream)
            start.record()
            end.record()
        self.assertEqual(torch.npu.current_stream(), torch.npu.default_stream())
        self.assertGreaterEqual(start.elapsed_time(end), 0)

    def test_layers_agree_with_the_cpu(self):
        nn = torch.nn
        for layer in nn.Conv1d(3, 2, 2), nn.ConvTranspose1d(3, 2, 2), nn.LSTM(4, 2), nn.GRU(4, 2), nn.RNN(4, 2):
            data, seen = torch.randn(2, 3, 4), []
            for device in "cpu", "npu":
                layer.to(device).zero_grad()
                output = layer(data.to(device))[0]
                output.sum().backward()
                seen.append([each.cpu().clone() for each in (output, *(p.grad for p in layer.parameters()))])
            torch.testing.assert_close(*seen)

    def test_products_of_halves(self):
        a, b = torch.randn(2, 3, 40).half(), torch.randn(2, 40, 3).half()
        for product in (torch.matmul, lambda a, b: torch.addmm(b[0, 0], a[0], b[0], beta=2)):
            wide = product(a.float(), b.float()).half()
            torch.testing.assert_close(product(a.npu(), b.npu()), wide.npu(), rtol=0, atol=0)

    def test_memory_that_tensors_hold(self):
        gc.collect()
        before, other = torch.npu.memory_allocated(1), torch.npu.memory_allocated(0)
        torch.npu.reset_peak_memory_stats(1)
        held = [torch.empty(size, device="npu:1") for size in (0, 1, 1024)]
        during = torch.npu.memory_allocated(1)
        del held
        seen = [during, torch.npu.memory_allocated(1), torch.npu.max_memory_allocated(1)]
        self.assertEqual([each - before for each in seen], [512 + 4608, 0, 512 + 4608])
        torch.npu.reset_peak_memory_stats(1)
        self.assertEqual([torch.npu.max_memory_allocated(1), torch.npu.memory_allocated(0)], [before, other])

    def test_a_failure_from_the_peak_is_not_modelled(self):
        self.assertGreater(torch.npu.max_memory_allocated(), 2**40)

    def test_properties(self):
        properties = torch.npu.get_device_properties(0)
        self.assertEqual([properties.major, hasattr(properties, "shared_memory_per_block")], [None, False])

    def test_where_a_class_comes_from_is_not_modelled(self):
        self.assertEqual(f"in {torch_npu.Format.__module__}", "in torch_npu")

    def test_packing_keeps_the_padding(self):
        data, lengths, lstm = torch.randn(6, 3, 2), torch.tensor([6, 5, 3]), torch.nn.LSTM(2, 2)
        expected = pad_packed_sequence(lstm(pack_padded_sequence(data, lengths))[0])
        packed = pack_padded_sequence(data.npu(), lengths)
        self.assertEqual(len(packed.data), 18)
        torch.testing.assert_close(pad_packed_sequence(lstm.npu()(packed)[0]), expected, check_device=False)

    def test_two_devices(self):
        with torch.npu.device(1):
            second = torch.ones(1, device="npu")
        self.assertEqual([str((second * 2).device), torch.npu.current_device()], ["npu:1", 0])
        self.assertRaisesRegex(RuntimeError, "same device", torch.add, second, torch.ones(1).npu())

    def test_data_parallel(self):
        layer, batch = torch.nn.Linear(2, 1).npu(), torch.ones(4, 2).npu()
        output = torch.nn.DataParallel(layer)(batch)
        output.sum().backward()
        torch.testing.assert_close([output, layer.bias.grad.item()], [layer(batch), 4.0])

    def test_hccl(self):
        with tempfile.TemporaryDirectory() as folder:
            torch.multiprocessing.spawn(rank_main, (os.path.join(folder, "store"),), nprocs=2)

    def test_hccl_frees_nothing_on_its_own_thread(self):
        # That takes the GIL, and aborts a rank that is exiting. It is a race, so it needs many tries to show.
        dist.init_process_group("hccl", store=dist.HashStore(), rank=0, world_size=1)
        self.addCleanup(dist.destroy_process_group)
        threads = set()
        for _ in range(5000):
            total = torch.ones(2).npu()
            weakref.finalize(total.untyped_storage(), lambda: threads.add(threading.get_ident()))
            dist.all_reduce(total)
            del total
        self.assertEqual(threads, {threading.get_ident()})

    def test_formats(self):
        self.addCleanup(setattr, torch.npu.config, "allow_internal_format", False)
        torch.npu.config.allow_internal_format = True
        cast = torch_npu.npu_format_cast(torch.ones(2, 2).npu(), 29)
        self.assertEqual([torch_npu.get_npu_format(cast), cast.sum().item()], [torch_npu.Format.FRACTAL_NZ, 4])

    def test_legacy_types(self):
        tensor = torch.npu.FloatTensor([1, 2])
        self.assertIsInstance(tensor.type("torch.npu.HalfTensor"), torch.npu.HalfTensor)
        self.assertEqual([tensor.type(), torch.npu.IntTensor(2, 3).shape], ["torch.npu.FloatTensor", (2, 3)])

    def test_autocast(self):
        square = torch.ones(2, 2).npu()
        with torch.npu.amp.autocast():
            product = square @ square
            self.assertEqual([product.dtype, product.sum().dtype, product.exp().dtype], [torch.half, torch.float, torch.float])
            self.assertRaisesRegex(RuntimeError, "unsafe", torch.nn.functional.binary_cross_entropy, square, square)

    def test_casts_and_refusals(self):
        image, host = torch.ones(1, 2, 2, 2).npu(), torch.ones(1)
        self.assertEqual([image.double().dtype, host.double().npu().dtype], [torch.float32, torch.float64])
        self.assertRaises(RuntimeError, image.to, memory_format=torch.channels_last)
        self.assertRaises(RuntimeError, image.contiguous, memory_format=torch.channels_last)
        host.data = image
        self.assertTrue(host.is_npu)

    def test_a_cpu_scalar_may_come_first(self):
        x, two = torch.ones(2).npu(1), torch.tensor(2.0)
        results = [1 - x, 2 / x, 2**x, two * x, two > x, torch.copysign(two, x), *torch._foreach_add([two], [x])]
        self.assertEqual({str(each.device) for each in results}, {"npu:1"})

    def test_in_place_on_an_expanded_tensor(self):
        self.assertEqual(torch.ones(1).npu().expand(2).fill_(3).tolist(), [3, 3])

    def test_deterministic_memory(self):
        self.addCleanup(torch.use_deterministic_algorithms, False)
        torch.use_deterministic_algorithms(True)
        self.assertEqual(torch.empty(1, device="npu").fill_(0).resize_(2).isnan().tolist(), [False, True])
        self.assertTrue(torch.empty(1, device="npu").isnan().item())

    def test_a_seed_repeats_but_not_the_cpus_numbers(self):
        draws = [(torch.manual_seed(1), torch.rand(4, device=device).tolist())[1] for device in ("npu", "npu", "cpu")]
        self.assertEqual([draws[0] == draws[1], draws[0] == draws[2]], [True, False])

    def test_generators_share_a_state_and_a_clone_does_not(self):
        generator = torch.Generator("npu").manual_seed(5)
        shared, clone = generator.graphsafe_get_state(), generator.clone_state()
        torch.rand(4, device="npu", generator=generator)
        self.assertEqual([shared.get_offset() > 0, clone.get_offset()], [True, 0])
        generator.graphsafe_set_state(clone)
        self.assertEqual(generator.get_offset(), 0)

    def test_a_generator_has_a_seed_and_an_offset(self):
        generator = torch.Generator("npu").manual_seed(5)
        draw = lambda: torch.rand(4, device="npu", generator=generator).tolist()
        first, state, second = draw(), generator.get_state(), draw()
        self.assertEqual([state.view(torch.int64)[0].item(), len(state), first == second], [5, 16, False])
        generator.set_state(state)
        self.assertEqual(draw(), second)
        generator.set_offset(0)
        self.assertEqual(draw(), first)

    def test_a_forked_child_has_no_device(self):
        torch.npu.init()
        child = multiprocessing.get_context("fork").Process(target=torch.ones(1).npu)
        child.start()
        child.join()
        self.assertEqual(child.exitcode, 1)

    def test_visible_devices_must_ascend(self):
        script = "import os, torch\nfor v in '1,0', '3', '2,10':\n os.environ['ASCEND_RT_VISIBLE_DEVICES'] = v; print(torch.npu.device_count())"
        self.assertEqual(subprocess.check_output([sys.executable, "-c", script]).split(), [b"0", b"1", b"2"])

    def test_mixed_devices_is_errored(self):
        torch.ones(2).npu() + torch.ones(2)

    def test_a_name_that_torch_npu_lacks_is_errored(self):
        torch.npu.get_arch_list()

    def test_a_failure_before_a_gap_is_failed(self):
        self.addCleanup(custom_kernel, None) if sys.version_info >= (3, 11) else None
        self.fail()

    def test_a_failure_beside_an_hccl_variable_is_failed(self):
        self.addCleanup(os.environ.pop, "TORCH_HCCL_BLOCKING_WAIT")
        os.environ["TORCH_HCCL_BLOCKING_WAIT"] = "1"
        self.assertEqual(2, 3)

    def test_a_failure_after_a_caught_gap_is_failed(self):
        self.assertRaises(RuntimeError, torch.npu.memory_reserved)
        self.assertEqual(torch.ones(2).npu().sum().item(), 3)

    def test_a_failure_from_a_caught_gap_is_not_modelled(self):
        try:
            used = torch.npu.memory_reserved()
        except RuntimeError:
            used = None
        self.assertIsNotNone(used)

    def test_a_failure_after_importing_a_gap_is_failed(self):
        __import__("torch_npu.distributed")
        self.assertFalse(torch.distributed.is_available())

    def test_a_failure_beside_the_profiler_is_failed(self):
        with torch.autograd.profiler.profile(use_device="npu"):
            total = torch.ones(2).npu().sum().item()
        self.assertEqual(total, 3)

    def test_a_failure_from_the_profiler_is_not_modelled(self):
        with torch.autograd.profiler.profile(use_device="npu") as run:
            torch.ones(2).npu().sum()
        names = [event.name for event in run.function_events]
        for name in names or ["none"]:
            self.assertIn("aclnn", name)

    def test_a_custom_kernel_is_not_modelled(self):
        custom_kernel(None)

    def test_a_nested_tensor_with_a_gradient_is_not_modelled(self):
        torch.nested.as_nested_tensor([torch.ones(2, device="npu", requires_grad=True)]).unbind()

    def test_a_caught_gap_is_not_modelled(self):
        self.assertRaises(RuntimeError, torch.npu.memory_reserved)

    def test_a_gap_in_a_worker_is_not_modelled(self):
        torch.multiprocessing.spawn(custom_kernel)

    def test_waiting_for_such_a_worker_is_not_modelled(self):
        context = multiprocessing.get_context("spawn")
        answers = context.Queue()
        context.Process(target=custom_kernel, args=(answers,)).start()
        answers.get()

    def test_a_dtype_that_the_cpu_refuses_is_not_modelled(self):
        torch.nn.functional.nll_loss(torch.ones(1, 2).npu(), torch.zeros(1).int().npu())

    def test_a_shape_that_the_cpu_refuses_is_errored(self):
        torch.ones(2, 3).npu() @ torch.ones(2, 3).npu()

    def test_a_third_card_is_not_modelled(self):
        torch.ones(1).to("npu:2")


class TestRefusals(unittest.TestCase):
    def refuses(self, message, function, *args, **kwargs):
        self.assertRaisesRegex(RuntimeError, message, function, *args, **kwargs)

    def test_collectives(self):
        dist.init_process_group("hccl", store=dist.HashStore(), rank=0, world_size=1)
        self.addCleanup(dist.destroy_process_group)
        turned, wide, flags = torch.ones(2, 3).npu().t(), torch.ones(2).double().npu(), torch.ones(2).bool().npu()
        for call in dist.all_reduce, lambda x: dist.broadcast(x, 0), lambda x: dist.all_gather([x], x):
            self.refuses("must be contiguous", call, turned)
        self.refuses("allreduce: Unsupported data type at::kDouble", dist.all_reduce, wide)
        self.refuses("at::kByte/at::kBool", dist.reduce_scatter_tensor, flags, flags)
        self.refuses("Cannot use ReduceOp.BXOR with HCCL", dist.all_reduce, flags, dist.ReduceOp.BXOR)
        packed = torch_npu.empty_with_format((2, 2), device="npu", acl_format=29)
        self.refuses("storage_offset must be 0", dist.all_reduce, packed[1:])
        dist.broadcast(wide, 0)
        dist.all_reduce(flags)
        dist.all_gather([turned], torch.zeros(3, 2).npu())
        self.assertEqual([flags.tolist(), turned.sum().item()], [[True, True], 0])

    def test_settings_of_a_group(self):
        options = torch_npu._C._distributed_c10d.ProcessGroupHCCL.Options()

        def reduce_with(**config):
            options.hccl_config = config
            dist.init_process_group("hccl", store=dist.HashStore(), rank=0, world_size=1, pg_options=options)
            options.hccl_config = {"group_name": 0}
            try:
                dist.all_reduce(torch.ones(1).npu())
            finally:
                dist.destroy_process_group()

        reduce_with(hccl_buffer_size=300, hccl_exec_timeout=-1, group_name="ours", unknown=1)
        self.refuses("hccl_buffer_size should be int", reduce_with, hccl_buffer_size="300")
        self.refuses("hccl_algo should be string", reduce_with, hccl_algo=1)
        self.refuses("exceeds INT32_MAX", reduce_with, hccl_exec_timeout=2**31)

    def test_a_named_tensor_is_not_modelled(self):
        values = torch.ones(2).npu()
        values.names = ["N"]
        torch.std_mean(values, "N")

    def test_lstm_cell(self):
        run, gates, cell = torch.ops.aten._thnn_fused_lstm_cell, torch.zeros(1, 4).half().npu(), torch.ones(1, 1).npu()
        self.refuses("input_gates and c must have same dtype", run, gates, gates, cell)
        _, state, activated = run(gates, gates, cell.half())
        self.assertEqual([state.item(), state.dtype, activated.tolist()], [0.5, torch.half, [[0.5, 0.5, 0, 0.5]]])

    def test_memory_formats(self):
        image, last = torch.ones(1, 2, 2, 2).npu(), {"memory_format": torch.channels_last}
        self.refuses("Only c10::MemoryFormat::Contiguous", torch.empty, image.shape, device="npu", **last)
        copies = image.clone(**last), torch.zeros_like(image, **last), torch.empty_like(image, **last)
        self.assertEqual({each.stride() for each in copies}, {image.stride()})

    def test_options(self):
        self.assertFalse(hasattr(torch.npu.config, "allow_internal_format"))
        self.assertEqual(torch_npu.get_npu_format(torch_npu.npu_format_cast(torch.ones(2, 2).npu(), 29)), 2)
        self.assertRaises(TypeError, setattr, torch.npu.matmul, "allow_hf32", 1)
        self.assertRaises(ValueError, torch.npu.set_option, {"ACL_OP_DEBUG_LEVEL": 5})
        self.assertEqual([torch.npu.matmul.allow_hf32, torch.npu.conv.allow_hf32], [False, True])

    def test_scalars_on_the_cpu(self):
        x, one = torch.ones(3).npu(), torch.tensor(1)
        self.refuses("same device", torch.index_select, x, 0, one)
        self.refuses("same device", torch.gather, x, 0, one)
        self.assertEqual([x[one].item(), (x + one).sum().item()], [1, 6])

    def test_dtypes(self):
        wide = torch.ones(1, 1, 2, 2).double().npu()
        self.refuses("svd_npu only supported Float", torch.linalg.svd, wide)
        self.refuses("not support torch.fp64", torch.nn.functional.interpolate, wide, 4, mode="bilinear")
        self.refuses("should not be float64", wide.sort, stable=True)
        self.refuses("must be half, float", torch._foreach_exp, [wide])
        self.refuses("round_npu. not implemented for 'Short'", torch.round, wide.short(), decimals=1)
        self.assertEqual([wide.sort()[0].sum().item(), torch._foreach_neg([wide.long()])[0].sum().item()], [4, -4])

    def test_an_operator_of_a_later_card(self):
        x, scale = torch.ones(16, 16).to(torch.float8_e4m3fn).npu(), torch.ones(()).npu()
        self.refuses("only on the Ascend950", torch._scaled_mm, x, x.t(), scale, scale)

    def test_a_fallback_warns_once_and_takes_cpu_tensors(self):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            for _ in range(2):
                torch.vdot(*[torch.ones(1).npu()] * 2), torch.cholesky_inverse(torch.ones(1, 1).npu())
        self.assertEqual([str(each.message).split("'")[1] for each in caught], ["aten::cholesky_inverse"])

    def test_a_kernel_that_falls_back_inside(self):
        x = torch.ones(2).npu()
        self.assertEqual(x.scatter_reduce(0, x.long(), x + 1, "prod").tolist(), [1, 4])
        image = x.view(1, 1, 1, 2).clone().requires_grad_()
        torch.nn.functional.interpolate(image, 51, mode="bilinear", antialias=True).sum().backward()
        self.assertEqual(x.var(correction=0.5).item(), 0)
        torch.nn.functional.adaptive_max_pool3d(x.cpu().double().view(1, 1, 1, 2).npu().requires_grad_(), 1).backward()

    def test_a_kernel_that_does_not(self):
        x = torch.ones(2).npu()
        self.assertEqual(x.scatter_reduce(0, x.long(), x, "sum").tolist(), [1, 3])
        self.assertEqual([x.var().item(), x.std(correction=0.0).item()], [0, 0])

    def test_names_that_no_release_has(self):
        for owner in torch_npu, torch.ops.npu, torch.npu.Stream():
            self.assertFalse(hasattr(owner, "npu_swi_glu"))

    def test_schemas(self):
        x = torch.ones(2, 2).npu()
        self.refuses("Unknown keyword argument 'eps'", torch_npu.npu_rms_norm, x, x, eps=1.0)
        self.refuses("missing value for argument 'gamma'", torch.ops.npu.npu_rms_norm, x)
        self.refuses("same device", torch_npu.npu_rms_norm, x, x.cpu())
        self.refuses("'CPU' backend", torch_npu.npu_rms_norm, x.cpu(), x.cpu())

    def test_a_member_of_a_release_is_not_modelled(self):
        torch.npu.Event().recorded_time()

    def test_a_patch_of_pytorch_is_not_modelled(self):
        dist.reinit_process_group()

    def test_a_cpu_index_to_fill_is_not_modelled(self):
        torch.ones(2).npu().index_fill(0, torch.tensor([0]), 2.0)

    def test_nine_dimensions(self):
        self.assertEqual(torch.ones([2] * 9).npu().transpose(1, 7).contiguous().cpu().sum(), 512)

    def test_nine_dimensions_that_are_only_moved(self):
        self.assertEqual(torch.ones([2] * 9).npu().squeeze().clone().cpu().sum(), 512)

    def test_complex32(self):
        self.assertEqual(torch.randn(2, dtype=torch.complex32, device="npu").shape, (2,))


class TestFixture(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.tensor = torch.ones(1).npu()

    def test_looks_at_a_fixture(self):
        self.assertTrue(self.tensor.is_npu)


if __name__ == "__main__":
    unittest.main()
