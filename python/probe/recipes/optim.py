"""Optimizers and learning rate schedulers."""

import copy
from typing import Any

import torch

from .kit import CLASS, Recipe, Values, device_type, made, raises, record


def take_step(optimizer: Any) -> Any:
    def closure() -> Any:
        optimizer.zero_grad()
        loss = sum(each.square().sum() for group in optimizer.param_groups for each in group["params"])
        loss.backward()
        return loss

    return optimizer.step(closure)


def new_sgd(lr: Any = 0.5) -> Any:
    return torch.optim.SGD([torch.ones(2, device=device_type, requires_grad=True)], lr=lr, momentum=0.9)


def rates(scheduler: Any, steps: Any) -> Any:
    seen = []
    for _ in range(steps):
        scheduler.optimizer.step()
        scheduler.step()
        seen.append(scheduler.optimizer.param_groups[0]["lr"])
    return seen


class OptimizerInstances(Recipe):
    about = "torch.optim.Optimizer"

    def make_sgd(self) -> Any:
        weight = torch.tensor([1.0, -2.0], device=device_type, requires_grad=True)
        optimizer = torch.optim.SGD([weight], lr=0.1)
        return optimizer, weight

    def make_adam(self) -> Any:
        weight = torch.tensor([0.5, 3.0, -1.0], device=device_type, requires_grad=True)
        optimizer = torch.optim.Adam([weight], lr=0.01)
        return optimizer, weight

    def make_one_parameter(self) -> Any:
        weight = torch.tensor([1.0, -2.0], device=device_type, requires_grad=True)
        optimizer = CLASS([weight], lr=0.1)
        return optimizer, weight

    def make_another_rate(self) -> Any:
        weight = torch.tensor([0.5, 3.0, -1.0], device=device_type, requires_grad=True)
        optimizer = CLASS([weight], lr=0.01)
        return optimizer, weight


class OptimizerTests(Recipe):
    about = ("torch.optim.Optimizer", "torch.optim.Optimizer.step")

    def test_takes_two_steps(self) -> None:
        weight, optimizer = made()
        record(take_step(optimizer).detach())
        record(weight)
        take_step(optimizer)
        record(weight)

    def test_follows_the_learning_rate(self) -> None:
        optimizer, weight = made(2)
        take_step(optimizer)
        record(weight)

    def test_skips_a_parameter_with_no_gradient(self) -> None:
        optimizer, weight = made()
        optimizer.step()
        self.assertEqual(weight.tolist(), [1.0, -2.0])


class OptimizerOptionTests(Recipe):
    about = "torch.optim.Optimizer"

    def test_with_weight_decay(self) -> None:
        weight = torch.tensor([1.0, -2.0], device=device_type, requires_grad=True)
        take_step(CLASS([weight], lr=0.1, weight_decay=0.5))
        record(weight)

    def test_with_maximize(self) -> None:
        weight = torch.tensor([1.0, -2.0], device=device_type, requires_grad=True)
        take_step(CLASS([weight], lr=0.1, maximize=True))
        record(weight)

    def test_rejects_a_negative_learning_rate(self) -> None:
        with raises():
            CLASS([torch.ones(2, device=device_type)], lr=-1.0)

    def test_rejects_no_parameters(self) -> None:
        with raises():
            CLASS([], lr=0.1)


class OptimizerZeroGradTests(Recipe):
    about = "torch.optim.Optimizer.zero_grad"

    def set_up(self) -> Any:
        weight, optimizer = made()
        weight.square().sum().backward()
        return weight, optimizer

    def test_drops_gradients(self, weight: Any, optimizer: Any) -> None:
        self.assertIsNotNone(weight.grad)
        optimizer.zero_grad()
        self.assertIsNone(weight.grad)

    def test_zeroes_gradients_in_place(self, weight: Any, optimizer: Any) -> None:
        gradient = weight.grad
        optimizer.zero_grad(set_to_none=False)
        self.assertIs(weight.grad, gradient)
        record(weight.grad)


class OptimizerAddParamGroupTests(Recipe):
    about = "torch.optim.Optimizer.add_param_group"

    def set_up(self) -> Any:
        optimizer, weight = made()
        bias = torch.tensor([3.0], device=device_type, requires_grad=True)
        return optimizer, weight, bias

    def test_takes_the_defaults(self, bias: Any, optimizer: Any) -> None:
        optimizer.add_param_group({"params": [bias]})
        self.assertEqual([group["lr"] for group in optimizer.param_groups], [0.1, 0.1])
        self.assertIs(optimizer.param_groups[1]["params"][0], bias)

    def test_keeps_its_own_options(self, optimizer: Any, bias: Any) -> None:
        optimizer.add_param_group({"params": bias, "lr": 0.5})
        self.assertEqual([group["lr"] for group in optimizer.param_groups], [0.1, 0.5])

    def test_rejects_a_parameter_of_another_group(self, optimizer: Any, bias: Any, weight: Any) -> None:
        with raises():
            optimizer.add_param_group({"params": [bias, weight]})


class OptimizerStateDictTests(Recipe):
    about = "torch.optim.Optimizer.state_dict"

    def test_before_a_step(self) -> None:
        optimizer = made()
        (group,) = optimizer.state_dict()["param_groups"]
        self.assertEqual((group["lr"], group["params"]), (0.1, [0]))

    def test_after_a_step(self) -> None:
        optimizer = made(2)
        take_step(optimizer)
        saved = optimizer.state_dict()
        self.assertEqual(saved["param_groups"][0]["lr"], 0.01)
        record({index: sorted(state) for index, state in saved["state"].items()})
        self.assertEqual(list(saved["state"].values()), list(optimizer.state.values()), exact_device=True)


class OptimizerLoadStateDictTests(Recipe):
    about = "torch.optim.Optimizer.load_state_dict"

    def set_up(self) -> Any:
        optimizer = made()
        return optimizer

    def test_restores_options(self, optimizer: Any) -> None:
        saved = copy.deepcopy(optimizer.state_dict())
        for lr in (0.5, 0.25):
            saved["param_groups"][0]["lr"] = lr
            optimizer.load_state_dict(saved)
            self.assertEqual(optimizer.param_groups[0]["lr"], lr)

    def test_restores_state(self, optimizer: Any) -> None:
        take_step(optimizer)
        saved = copy.deepcopy(optimizer.state_dict())
        take_step(optimizer)
        optimizer.load_state_dict(saved)
        self.assertEqual(optimizer.state_dict(), saved)

    def test_rejects_other_groups(self, optimizer: Any) -> None:
        with raises():
            optimizer.load_state_dict({"state": {}, "param_groups": []})


class OptimizerRegisterStepPreTests(Recipe):
    about = "torch.optim.Optimizer.register_step_{pre,post}_hook"

    def set_up(self) -> Any:
        optimizer, weight = made()
        return optimizer, weight

    def test_runs_until_removed(self, optimizer: Any) -> None:
        calls = []
        first = optimizer.MEMBER(lambda *args: calls.append("first"))
        optimizer.MEMBER(lambda *args: calls.append("second"))
        optimizer.step(lambda: 0.0)
        self.assertEqual(calls, ["first", "second"])
        first.remove()
        optimizer.step(lambda: 0.0)
        self.assertEqual(calls, ["first", "second", "second"])

    def test_sees_the_weight_at_its_moment(self, optimizer: Any, weight: Any) -> None:
        seen = []
        optimizer.MEMBER(lambda *args: seen.append(weight.detach().clone()))
        take_step(optimizer)
        record(seen[0])


class OptimizerRegisterStateDictTests(Recipe):
    about = "torch.optim.Optimizer.register_{state_dict,load_state_dict}_{pre,post}_hook"

    def set_up(self) -> Any:
        optimizer = made()
        calls = []
        return optimizer, calls

    def test_runs_until_removed(self, calls: Any, optimizer: Any) -> None:
        handle = optimizer.MEMBER(lambda *args: calls.append(args[0]))
        optimizer.load_state_dict(optimizer.state_dict())
        self.assertEqual(calls, [optimizer])
        handle.remove()
        optimizer.load_state_dict(optimizer.state_dict())
        self.assertEqual(calls, [optimizer])

    def test_with_prepend(self, calls: Any, optimizer: Any) -> None:
        optimizer.MEMBER(lambda *args: calls.append("appended"))
        optimizer.MEMBER(lambda *args: calls.append("prepended"), prepend=True)
        optimizer.load_state_dict(optimizer.state_dict())
        self.assertEqual(calls, ["prepended", "appended"])


class LRSchedulerInstances(Recipe):
    about = "torch.optim.lr_scheduler.LRScheduler"

    def make_default(self) -> Any:
        scheduler = torch.optim.lr_scheduler.StepLR(new_sgd(), 2)
        return scheduler

    def give(self) -> Values:
        return {
            "optimizer": [new_sgd(), new_sgd(lr=2.0)],
            "lr_lambda": [lambda epoch: 0.5**epoch],
            "step_size T_max T_0": [2, 3],
            "total_steps": [10],
            "milestones": [[2], [1]],
            "base_lr": [0.1, 0.2],
            "max_lr": [1.0, 2.0],
        }


class OneCycleLRInstances(Recipe):
    about = "torch.optim.lr_scheduler.OneCycleLR"

    def make_ten_steps(self) -> Any:
        scheduler = CLASS(new_sgd(), max_lr=1.0, total_steps=10)
        return scheduler

    def make_linear_annealing(self) -> Any:
        scheduler = CLASS(new_sgd(), max_lr=2.0, total_steps=8, anneal_strategy="linear")
        return scheduler


class ChainedSchedulerInstances(Recipe):
    about = "torch.optim.lr_scheduler.ChainedScheduler"

    def make_two_schedulers(self) -> Any:
        optimizer = new_sgd()
        scheduler = CLASS([torch.optim.lr_scheduler.ExponentialLR(optimizer, gamma) for gamma in (0.5, 0.9)])
        return scheduler, optimizer

    def make_one_scheduler(self) -> Any:
        scheduler = CLASS([torch.optim.lr_scheduler.StepLR(new_sgd(lr=2.0), 2)])
        return scheduler


class SequentialLRInstances(Recipe):
    about = "torch.optim.lr_scheduler.SequentialLR"

    def make_early_switch(self) -> Any:
        optimizer = new_sgd()
        scheduler = CLASS(
            optimizer, [torch.optim.lr_scheduler.ExponentialLR(optimizer, gamma) for gamma in (0.5, 0.9)], [2]
        )
        return scheduler, optimizer

    def make_late_switch(self) -> Any:
        optimizer = new_sgd(lr=2.0)
        scheduler = CLASS(
            optimizer, [torch.optim.lr_scheduler.ExponentialLR(optimizer, gamma) for gamma in (0.5, 0.9)], [3]
        )
        return scheduler, optimizer


class LRSchedulerTests(Recipe):
    about = ("torch.optim.lr_scheduler.LRScheduler", "torch.optim.lr_scheduler.LRScheduler.step")

    def test_schedule(self) -> None:
        scheduler = made()
        record(rates(scheduler, 4))

    def test_another_schedule(self) -> None:
        scheduler = made(2)
        record(rates(scheduler, 4))


class LRSchedulerGetLastLrTests(Recipe):
    about = "torch.optim.lr_scheduler.LRScheduler.get_last_lr"

    def test_follows_the_optimizer(self) -> None:
        scheduler = made()
        record(scheduler.get_last_lr())
        last = rates(scheduler, 3)[-1]
        self.assertEqual(scheduler.get_last_lr(), [last])

    def test_another_schedule(self) -> None:
        scheduler = made(2)
        rates(scheduler, 2)
        record(scheduler.get_last_lr())


class LRSchedulerStateDictTests(Recipe):
    about = "torch.optim.lr_scheduler.LRScheduler.{state_dict,load_state_dict}"

    def test_goes_back_to_a_saved_step(self) -> None:
        scheduler = made()
        history = []
        for _ in range(2):
            rates(scheduler, 2)
            history.append((copy.deepcopy(scheduler.state_dict()), scheduler.get_last_lr()))
        rates(scheduler, 2)
        for saved, lr in history:
            self.assertNotIn("optimizer", saved)
            scheduler.load_state_dict(saved)
            self.assertEqual(scheduler.state_dict(), saved)
            self.assertEqual(scheduler.get_last_lr(), lr)
        self.assertNotEqual(history[0][0], history[1][0])
