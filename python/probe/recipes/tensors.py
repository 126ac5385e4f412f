"""Members of Tensor that are no operators, and global state."""

import io
from typing import Any

import torch

from .kit import API, CLASS, Recipe, Values, device_type, npu, raises


class TensorInstances(Recipe):
    about = "torch.Tensor"

    def make_matrix(self) -> Any:
        x = torch.tensor([[1.0, -2.0, 3.0], [0.5, 0.0, 4.0]], device=device_type)
        return x

    def make_scalar(self) -> Any:
        x = torch.tensor(7, dtype=torch.uint8, device=device_type)
        return x

    def make_transposed_view(self) -> Any:
        x = torch.arange(8.0, device=device_type).view(2, 4)[:, 1:].t()
        return x

    def make_conjugate_view(self) -> Any:
        x = torch.tensor([1 + 2j, 3 - 1j], device=device_type).conj()
        return x

    def make_empty_tensor(self) -> Any:
        x = torch.empty(0, 3, 2, device=device_type)
        return x

    def make_leaf(self) -> Any:
        x = torch.tensor([2.0], device=device_type, requires_grad=True)
        return x

    def make_non_leaf(self) -> Any:
        x = torch.tensor([2.0], device=device_type, requires_grad=True) * 3
        return x

    def make_cpu_tensor(self) -> Any:
        x = torch.tensor([1.5, -2.0])
        return x

    def make_integers(self) -> Any:
        x = torch.tensor([[3, 0], [1, 2]], device=device_type)
        return x

    def make_negative_view(self) -> Any:
        x = torch.tensor([1 + 2j], device=device_type).conj().imag
        return x

    def make_sparse_cpu_tensor(self) -> Any:
        x = torch.eye(2).to_sparse()
        return x

    def make_meta_tensor(self) -> Any:
        x = torch.empty(2, device="meta")
        return x


class TensorPinMemoryTests(Recipe):
    about = "torch.Tensor.{pin_memory,is_pinned}"

    def test_pins_a_copy(self) -> None:
        for x in (torch.ones(2), torch.zeros(3)):
            pinned = x.pin_memory()
            self.assertEqual((x.is_pinned(), pinned.is_pinned()), (False, True))
            self.assertEqual(pinned, x)

    def test_raises_on_npu(self) -> None:
        x = torch.ones(2, device=device_type)
        with self.assertRaisesRegex(RuntimeError, "only dense CPU tensors can be pinned"):
            x.pin_memory()


class TensorCpuTests(Recipe):
    about = "torch.Tensor.{cpu,npu,is_cpu,is_npu,device,get_device}"

    def test_follows_a_move(self) -> None:
        for values in ([1.0, 2.0], [3]):
            x = torch.tensor(values)
            x = x.npu()  # ty: ignore[unresolved-attribute]
            self.assertEqual((x.device.type, x.is_npu, x.is_cpu), (device_type, True, False))
            self.assertEqual(x.get_device(), npu.current_device())
            x = x.cpu()
            self.assertEqual((x.device.type, x.is_npu, x.is_cpu, x.get_device()), ("cpu", False, True, -1))
            self.assertEqual(x.tolist(), values)


class ManualSeedTests(Recipe):
    about = "torch.{manual_seed,initial_seed}"

    def test_repeats_the_draws(self) -> None:
        for seed in (3, 4):
            torch.manual_seed(seed)
            first = torch.rand(4, device=device_type)
            self.assertEqual(torch.initial_seed(), seed)
            torch.manual_seed(seed)
            self.assertEqual(torch.rand(4, device=device_type), first)


class RngStateTests(Recipe):
    about = "torch.{get,set}_rng_state"

    def test_repeats_the_draws(self) -> None:
        for _ in range(2):
            state = torch.get_rng_state()
            first = torch.rand(4)
            torch.set_rng_state(state)
            self.assertEqual(torch.rand(4), first)

    def test_rejects_a_state_on_npu(self) -> None:
        state = torch.get_rng_state().to(device_type)
        with self.assertRaisesRegex(TypeError, "must be a torch.ByteTensor"):
            torch.set_rng_state(state)


class SaveTests(Recipe):
    about = "torch.{save,load}"

    def test_round_trip(self) -> None:
        for x in (torch.tensor([1.0, 2.0], device=device_type), torch.tensor([[3]])):
            buffer = io.BytesIO()
            torch.save({"x": x}, buffer)
            loaded = torch.load(io.BytesIO(buffer.getvalue()))["x"]
            self.assertEqual((loaded, loaded.device), (x, x.device))


class UtilsFlattenArguments(Recipe):
    about = "torch.*flatten_dense_tensors"

    def give(self) -> Values:
        return {
            "flat": [
                torch.tensor([7.0, 8.0, 9.0], device=device_type),
                torch.tensor([0.0, -1.0, 5.0], device=device_type),
            ],
        }


class CheckTests(Recipe):
    about = ("torch._check", "torch._check_{value,index,type,not_implemented}", "torch._assert")

    def test_passes_a_true_condition(self) -> None:
        self.assertIsNone(API(True, lambda: "not shown"))

    def test_raises_for_a_false_condition(self) -> None:
        with raises():
            API(False, lambda: "the sizes differ")


class GeneratorInstances(Recipe):
    about = "torch.Generator"

    def make_seed_three(self) -> Any:
        generator = CLASS(device_type).manual_seed(3)
        return generator

    def make_seed_four_on_cpu(self) -> Any:
        generator = CLASS().manual_seed(4)
        return generator
