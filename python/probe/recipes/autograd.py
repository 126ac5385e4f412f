"""Autograd and function transforms."""

from typing import Any

import torch

from .kit import API, Recipe, Values, device_type, raises, record
from .modules import Scale


class Square(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Any, factor: Any) -> Any:
        ctx.save_for_backward(x)
        ctx.factor = factor
        return x * x

    @staticmethod
    def backward(ctx: Any, grad: Any) -> Any:  # ty: ignore[invalid-method-override]
        (x,) = ctx.saved_tensors
        return ctx.factor * x * grad, None


class TensorBackwardTests(Recipe):
    about = ("torch.Tensor.{backward,grad}", "torch.autograd.backward")

    def set_up(self) -> Any:
        x = torch.tensor([1.0, -2.0], device=device_type, requires_grad=True)
        return x

    def test_accumulates(self, x: Any) -> None:
        self.assertIsNone(x.grad)
        x.square().sum().backward()
        record(x.grad)
        x.sum().backward()
        record(x.grad)

    def test_weighs_by_the_given_gradient(self, x: Any) -> None:
        (3 * x).backward(torch.tensor([1.0, 0.5], device=device_type))
        record(x.grad)

    def test_rejects_an_implicit_gradient_of_a_vector(self, x: Any) -> None:
        with raises():
            (3 * x).backward()


def double_gradient(given: Any) -> Any:
    """Takes a gradient, or the tensor that has just got one."""
    if not given.requires_grad:
        return 2 * given
    given.grad *= 2


class TensorRegisterHookTests(Recipe):
    about = "torch.Tensor.{register_hook,register_post_accumulate_grad_hook}"

    def test_changes_the_gradient(self) -> None:
        x = torch.ones(2, device=device_type, requires_grad=True)
        handle = x.MEMBER(double_gradient)  # ty: ignore[unresolved-attribute]
        x.sum().backward()
        self.assertEqual(x.grad.tolist(), [2.0, 2.0])  # ty: ignore[unresolved-attribute]
        handle.remove()
        x.sum().backward()
        self.assertEqual(x.grad.tolist(), [3.0, 3.0])  # ty: ignore[unresolved-attribute]

    def test_runs_until_removed(self) -> None:
        x = torch.ones(2, device=device_type, requires_grad=True)
        calls = []
        first = x.MEMBER(lambda _: calls.append("first"))  # ty: ignore[unresolved-attribute]
        x.MEMBER(lambda _: calls.append("second"))  # ty: ignore[unresolved-attribute]
        x.sum().backward()
        first.remove()
        x.sum().backward()
        self.assertEqual(calls, ["first", "second", "second"])


class TensorRetainGradTests(Recipe):
    about = "torch.Tensor.{retain_grad,retains_grad}"

    def test_keeps_the_gradient_of_a_non_leaf(self) -> None:
        for factor in (2.0, 3.0):
            y = torch.ones(2, device=device_type, requires_grad=True) + 1
            self.assertIs(y.retains_grad, False)
            y.retain_grad()
            self.assertIs(y.retains_grad, True)
            (factor * y).sum().backward()
            self.assertEqual(y.grad.tolist(), [factor, factor])  # ty: ignore[unresolved-attribute]


class AutogradGradcheckTests(Recipe):
    """Inputs are float32, since few NPU kernels take float64; hence the wide step and tolerance."""

    about = ("torch.autograd.{gradcheck,gradgradcheck}", "torch.autograd.gradcheck.{gradcheck,gradgradcheck}")

    def set_up(self) -> Any:
        x = torch.tensor([1.0, -2.0], device=device_type, requires_grad=True)
        return x

    def test_accepts_a_right_gradient(self, x: Any) -> None:
        self.assertIs(API(torch.sin, (x,), eps=1e-2, atol=1e-2), True)

    def test_finds_a_wrong_gradient(self, x: Any) -> None:
        self.assertIs(API(lambda x: x * x * x.detach(), (x,), eps=1e-2, atol=1e-2, raise_exception=False), False)

    def test_raises_for_a_wrong_gradient(self, x: Any) -> None:
        with self.assertRaisesRegex(RuntimeError, "Jacobian mismatch"):
            API(lambda x: x * x * x.detach(), (x,), eps=1e-2, atol=1e-2)


class GradientArguments(Recipe):
    about = "torch.autograd.{grad,backward}"

    def set_up(self) -> Any:
        x = torch.tensor([1.0, -2.0], device=device_type, requires_grad=True)
        return x

    def give(self, x: Any) -> Values:
        return {
            "outputs tensors": [x.square().sum(), x.pow(3).sum()],
            "inputs": [x],
            "grad_outputs grad_tensors": [torch.tensor(0.5, device=device_type)],
        }


class AutogradFunctionalArguments(Recipe):
    about = "torch.autograd.functional.*"

    def give(self) -> Values:
        return {
            "func": [lambda x: x.pow(3).sum(), lambda x: x.sin().sum()],
            "inputs": [torch.tensor([1.0, -2.0], device=device_type), torch.tensor([0.5], device=device_type)],
        }


class FunctionalVjpTests(Recipe):
    about = "torch.autograd.functional.{vjp,jvp,vhp,hvp}"

    def test_products(self) -> None:
        x = torch.tensor([1.0, -2.0], device=device_type)
        record(API(torch.sin, x, torch.ones_like(x)))
        record(API(torch.exp, x, 2 * x))

    def test_products_of_a_scalar_function(self) -> None:
        x = torch.tensor([1.0, -2.0], device=device_type)
        record(API(lambda x: x.pow(3).sum(), x, torch.ones_like(x)))
        record(API(lambda x: x.exp().sum(), x, 2 * x))


class FuncGradTests(Recipe):
    about = (
        "torch.func.{grad,grad_and_value,jacrev,jacfwd,hessian,vmap,functionalize}",
        "torch.vmap",
        "torch.fx.experimental.proxy_tensor.make_fx",
    )

    def set_up(self) -> Any:
        x = torch.tensor([1.0, -2.0], device=device_type)
        return x

    def test_polynomial(self, x: Any) -> None:
        record(API(lambda x: x.pow(3).sum())(x))

    def test_sine(self, x: Any) -> None:
        record(API(lambda x: x.sin().sum())(x))


class VmapAddTests(Recipe):
    about = ("torch._functorch.vmap._{add,remove}_batch_dim", "torch._C._functorch._{add,remove}_batch_dim")

    def test_hides_and_restores_a_dimension(self) -> None:
        x = torch.arange(6.0, device=device_type).view(2, 3)
        for dim, shape in ((0, (3,)), (1, (2,))):
            with self.subTest(dim=dim), torch._functorch.vmap.vmap_increment_nesting(x.size(dim), "error") as level:
                batched = torch._functorch.vmap._add_batch_dim(x, dim, level)
                self.assertEqual((batched.shape, batched.device.type), (shape, device_type))
                self.assertEqual(torch._functorch.vmap._remove_batch_dim(batched, level, x.size(dim), dim), x)


class NodeInstances(Recipe):
    about = "torch.autograd.graph.Node"

    def make_product(self) -> Any:
        node = (torch.ones(2, device=device_type, requires_grad=True) * 2).grad_fn
        return node

    def make_sine(self) -> Any:
        node = torch.ones(2, device=device_type, requires_grad=True).sin().grad_fn
        return node


class FunctionCtxSaveForBackwardTests(Recipe):
    about = ("torch.autograd.function.FunctionCtx.save_for_backward", "torch.autograd.Function.apply")

    def test_reaches_the_backward_pass(self) -> None:
        for value in (3.0, -1.0):
            x = torch.tensor([value], device=device_type, requires_grad=True)
            Square.apply(x, 2).backward()
            self.assertEqual(x.grad.item(), 2 * value)  # ty: ignore[unresolved-attribute]


class NoGradArguments(Recipe):
    about = "torch.{no_grad,enable_grad,inference_mode,set_grad_enabled}"

    def give(self) -> Values:
        return {
            "mode": [False, True],
        }


def autograd_modes() -> Any:
    return torch.is_grad_enabled(), torch.is_anomaly_enabled(), torch.autograd.is_multithreading_enabled()


class AutogradSwitchTests(Recipe):
    """These take effect when they are made, and not when they are entered."""

    about = ("torch.set_grad_enabled", "torch.autograd.{set_detect_anomaly,set_multithreading_enabled}")

    def test_switches_and_restores(self) -> None:
        before = autograd_modes()
        with API(True):
            record(autograd_modes())
        self.assertEqual(autograd_modes(), before)
        with API(False):
            record(autograd_modes())
        self.assertEqual(autograd_modes(), before)


class GradModeTests(Recipe):
    about = "torch.{enable_grad,no_grad}"

    def test_overrides_the_outer_mode(self) -> None:
        x = torch.ones(2, device=device_type, requires_grad=True)
        for outer in (False, True):
            with torch.set_grad_enabled(outer):
                with API():
                    record((x * 2).requires_grad)
                self.assertIs((x * 2).requires_grad, outer)


class RecomputationArguments(Recipe):
    about = "torch.utils.checkpoint.*"

    def give(self) -> Values:
        return {
            "args input": [
                torch.tensor([1.0, -2.0], device=device_type, requires_grad=True),
                torch.tensor([0.5], device=device_type, requires_grad=True),
            ],
            "functions": [[torch.sin, torch.cos, torch.exp]],
            "use_reentrant": [False, True],
        }


class ForwardAdDualLevelTests(Recipe):
    about = "torch.autograd.forward_ad.{dual_level,make_dual,unpack_dual}"

    def test_carries_a_tangent(self) -> None:
        x = torch.tensor([1.0, -2.0], device=device_type)
        for direction in (1.0, 3.0):
            with torch.autograd.forward_ad.dual_level():
                dual = torch.autograd.forward_ad.make_dual(x, torch.full_like(x, direction))
                primal, tangent = torch.autograd.forward_ad.unpack_dual(dual.square())
                self.assertEqual((primal, tangent), (x.square(), 2 * direction * x), exact_device=True)


class FuncVjpTests(Recipe):
    about = "torch.func.{vjp,linearize}"

    def test_scales_by_the_derivative(self) -> None:
        for value in (1.0, 3.0):
            x = torch.tensor([value], device=device_type)
            result, product = API(torch.square, x)
            self.assertEqual(result.item(), value**2)
            self.assertEqual(product(torch.ones_like(x))[0].item(), 2 * value)


class FuncFunctionalCallTests(Recipe):
    about = ("torch.func.functional_call", "torch.nn.utils.stateless.functional_call")

    def test_uses_the_given_parameters(self) -> None:
        module, x = Scale(2.0).to(device_type), torch.tensor([1.0, 2.0], device=device_type)
        record(API(module, {"weight": 3 * torch.ones_like(x)}, (x,)))
        record(API(module, {"offset": torch.zeros_like(x)}, (x,)))
        self.assertEqual(module.weight.tolist(), [2.0, 2.0])
