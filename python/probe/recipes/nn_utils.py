"""torch.nn.utils: pruning, parametrizations and packed sequences."""

from typing import Any

import torch

from .kit import API, Recipe, Values, device_type, made, record
from .modules import Doubled, fixed_linear


class UtilsPruneArguments(Recipe):
    about = "torch.nn.utils.prune.*"

    def give(self) -> Values:
        return {
            "module": [fixed_linear()],
            "name": ["weight"],
            "amount": [2, 1, 0.5],
            "n": [1, 2],
            "dim": [1, 0],
            "t": [
                torch.tensor([[1.0, -4.0, 2.0], [6.0, 0.5, -3.0]], device=device_type),
                torch.ones(3, 2, device=device_type),
            ],
            "default_mask": [torch.ones(2, 3, device=device_type), torch.eye(2, 3, device=device_type)],
            "mask": [torch.eye(2, 3, device=device_type), 1 - torch.eye(2, 3, device=device_type)],
        }


class BasePruningMethodApplyMaskTests(Recipe):
    about = "torch.nn.utils.prune.BasePruningMethod.{apply_mask,remove}"

    def set_up(self) -> Any:
        linear = fixed_linear()
        torch.nn.utils.prune.custom_from_mask(linear, "weight", torch.eye(2, 3, device=device_type))
        method = made()
        method._tensor_name = "weight"
        return linear, method

    def test_masks_the_weight(self, linear: Any, method: Any) -> None:
        masked = method.apply_mask(linear)
        record(masked)
        method.remove(linear)
        self.assertEqual(list(linear.state_dict()), ["weight"])
        self.assertEqual(linear.weight, masked)

    def test_follows_a_changed_mask(self, linear: Any, method: Any) -> None:
        linear.weight_mask.fill_(1)
        self.assertEqual(method.apply_mask(linear), fixed_linear().weight)
        method.remove(linear)
        self.assertFalse(hasattr(linear, "weight_mask"))


class BasePruningMethodInstances(Recipe):
    about = "torch.nn.utils.prune.BasePruningMethod"

    def make_identity(self) -> Any:
        method = torch.nn.utils.prune.Identity()
        return method


class PruneRemoveTests(Recipe):
    about = "torch.nn.utils.prune.{remove,is_pruned}"

    def test_removal_makes_pruning_permanent(self) -> None:
        for amount in (2, 4):
            linear = torch.nn.utils.prune.l1_unstructured(fixed_linear(), "weight", amount)
            self.assertIs(torch.nn.utils.prune.is_pruned(linear), True)
            torch.nn.utils.prune.remove(linear, "weight")
            self.assertIs(torch.nn.utils.prune.is_pruned(linear), False)
            self.assertEqual((linear.weight == 0).sum().item(), amount)


class ParametrizeRegisterParametrizationTests(Recipe):
    about = "torch.nn.utils.parametrize.{register_parametrization,remove_parametrizations,is_parametrized}"

    def test_applies_until_removed(self) -> None:
        for leave, factor in ((True, 1.0), (False, 0.5)):
            linear = fixed_linear()
            torch.nn.utils.parametrize.register_parametrization(linear, "weight", Doubled())
            self.assertIs(torch.nn.utils.parametrize.is_parametrized(linear), True)
            torch.nn.utils.parametrize.remove_parametrizations(linear, "weight", leave_parametrized=leave)
            self.assertIs(torch.nn.utils.parametrize.is_parametrized(linear), False)
            self.assertEqual(linear.weight, factor * fixed_linear().weight)


class UtilsWeightNormArguments(Recipe):
    about = ("torch.nn.utils.{weight_norm,spectral_norm}", "torch.nn.utils.parametrizations.*")

    def give(self) -> Values:
        return {
            "module": [fixed_linear(), torch.nn.Conv1d(2, 2, 1, device=device_type)],
        }


class UtilsClipGradNormTests(Recipe):
    about = "torch.nn.utils.clip_grad_{norm,norm_,value_}"

    def test_clips(self) -> None:
        linear = fixed_linear()
        linear.weight.grad = linear.weight.detach().clone()
        record(API(linear.parameters(), 2.0))
        record(linear.weight.grad)
        record(API(linear.parameters(), 0.5))
        record(linear.weight.grad)


class UtilsRnnArguments(Recipe):
    about = "torch.nn.utils.rnn.*"

    def give(self) -> Values:
        return {
            "sequences": [
                [torch.tensor([1.0, 2.0], device=device_type), torch.tensor([3.0, 4.0], device=device_type)],
                [torch.ones(3, device=device_type)],
            ],
            "input padded_sequences": [
                torch.tensor([[1.0, 2.0], [3.0, 4.0]], device=device_type),
                torch.ones(2, 2, 1, device=device_type),
            ],
            "lengths": [torch.tensor([2, 2])],
        }


class PackedSequenceTests(Recipe):
    """Data and indices go to the NPU; batch_sizes must not. None is ragged, as the NPU packs that its own way."""

    about = "torch.nn.utils.rnn.PackedSequence"

    def make_no_indices(self) -> Any:
        data = torch.tensor([1.0, 2.0, 3.0, 4.0], device=device_type)
        packed = torch.nn.utils.rnn.PackedSequence(data, torch.tensor([2, 2]))
        return packed, data

    def make_indices(self) -> Any:
        data = torch.tensor([5.0, 6.0, 7.0], device=device_type)
        indices = torch.tensor([2, 0, 1], device=device_type)
        packed = torch.nn.utils.rnn.PackedSequence(data, torch.tensor([3]), indices)
        return packed, data, indices

    def test_keeps_only_batch_sizes_on_cpu(self) -> None:
        packed = made()
        record(packed.data)
        self.assertEqual(packed.batch_sizes.device.type, "cpu")
        self.assertIsNone(packed.sorted_indices)

    def test_inverts_the_indices(self) -> None:
        packed = made(2)
        record(packed.unsorted_indices)

    def test_rejects_batch_sizes_on_npu(self) -> None:
        data = torch.tensor([1.0, 2.0, 3.0], device=device_type)
        batch_sizes = torch.tensor([2, 1], device=device_type)
        with self.assertRaisesRegex(ValueError, "batch_sizes should always be on CPU"):
            torch.nn.utils.rnn.PackedSequence(data, batch_sizes)


class PackedSequenceToTests(Recipe):
    about = "torch.nn.utils.rnn.PackedSequence.{to,cpu,npu,is_npu}"

    def test_moves_all_but_batch_sizes(self) -> None:
        packed = made(2)
        for moved, device in (
            (packed.to("cpu"), "cpu"),
            (packed.cpu().npu(), device_type),
            (packed.cpu(), "cpu"),
            (packed.cpu().to(device_type), device_type),
        ):
            self.assertEqual((moved.data.device.type, moved.sorted_indices.device.type), (device, device))
            self.assertEqual(moved.batch_sizes.device.type, "cpu")
            self.assertIs(moved.is_npu, device != "cpu")
        self.assertIsNot(packed.cpu(), packed.cpu())


class PackedSequenceIsPinnedTests(Recipe):
    about = "torch.nn.utils.rnn.PackedSequence.{is_pinned,pin_memory}"

    def test_only_data_on_cpu_is_pinned(self) -> None:
        packed = made()
        self.assertIs(packed.is_pinned(), False)
        pinned = packed.cpu().pin_memory()
        self.assertIs(pinned.is_pinned(), True)
        self.assertIsNot(packed.cpu().pin_memory(), pinned)
