"""torch.nn: modules and containers."""

from typing import Any

import torch

from .kit import API, CLASS, Recipe, Values, device_type, made, raises, record


def small_model() -> Any:
    model = torch.nn.Sequential(torch.nn.Linear(2, 2), torch.nn.ReLU())
    torch.nn.init.eye_(model[0].weight)  # ty: ignore[invalid-argument-type]
    torch.nn.init.constant_(model[0].bias, 0.5)  # ty: ignore[invalid-argument-type]
    return model.to(device_type)


def fixed_linear() -> Any:
    linear = torch.nn.Linear(3, 2, bias=False)
    linear.load_state_dict({"weight": torch.tensor([[1.0, -4.0, 2.0], [6.0, 0.5, -3.0]])})
    return linear.to(device_type)


class Scale(torch.nn.Module):
    def __init__(self, factor: Any) -> None:
        super().__init__()
        self.weight = torch.nn.Parameter(torch.full((2,), factor))
        self.register_buffer("offset", torch.ones(2))
        self.activation = torch.nn.ReLU()

    def forward(self, x: Any) -> Any:
        return self.activation(x * self.weight + self.offset)


class Doubled(torch.nn.Module):
    def forward(self, weight: Any) -> Any:
        return 2 * weight

    def right_inverse(self, weight: Any) -> Any:
        return weight / 2


class ModuleInstances(Recipe):
    about = "torch.nn.Module"

    def make_own_parameters(self) -> Any:
        module = Scale(2.0).to(device_type)
        return module

    def make_nested_modules(self) -> Any:
        module = torch.nn.Sequential(Scale(3.0), torch.nn.Identity()).to(device_type).eval()
        return module

    def give(self) -> Values:
        return {
            "get_submodule.target set_submodule.target": ["activation", "0.activation", ""],
            "add_module.module register_module.module set_submodule.module": [
                torch.nn.BatchNorm1d(2, affine=False),
                torch.nn.PReLU(),
            ],
            "requires_grad_.requires_grad train.mode": [False],
            "prefix": ["model."],
            "recurse": [False],
        }


class ScriptModuleInstances(Recipe):
    about = "torch.jit.ScriptModule"

    def make_own_parameters(self) -> Any:
        module = torch.jit.trace(Scale(2.0).to(device_type), torch.ones(2, device=device_type))
        return module

    def make_nested_modules(self) -> Any:
        module = torch.nn.Sequential(Scale(3.0), torch.nn.Identity()).to(device_type).eval()
        module = torch.jit.trace(module, torch.ones(2, device=device_type))
        return module

    def make_a_scripted_module(self) -> Any:
        module = torch.jit.script(Scale(4.0).to(device_type))
        return module


class ModuleHalfTests(Recipe):
    about = "torch.nn.Module.{half,bfloat16}"

    def test_casts_parameters_and_buffers(self) -> None:
        module = made()
        self.assertIs(module.MEMBER(), module)
        record(module.weight)
        record(module.offset.dtype)

    def test_reaches_submodules(self) -> None:
        module = made(2)
        self.assertIs(module.MEMBER(), module)
        record({each.dtype for each in module.parameters()})


class ModuleFloatTests(Recipe):
    about = "torch.nn.Module.float"

    def test_casts_parameters_and_buffers(self) -> None:
        for dtype in (torch.float16, torch.bfloat16):
            module = made()
            self.assertIs(module.to(dtype).float(), module)
            self.assertEqual({each.dtype for each in module.state_dict().values()}, {torch.float32})


class ModuleGetParameterTests(Recipe):
    about = "torch.nn.Module.get_{parameter,buffer}"

    def test_follows_a_dotted_path(self) -> None:
        module = made()
        outer = torch.nn.Sequential(module)
        self.assertIs(module.get_parameter("weight"), module.weight)
        self.assertIs(module.get_buffer("offset"), module.offset)
        self.assertIs(outer.get_parameter("0.weight"), module.weight)
        self.assertIs(outer.get_buffer("0.offset"), module.offset)

    def test_rejects_an_unknown_name(self) -> None:
        module = made()
        with self.assertRaises(AttributeError):
            module.MEMBER("unknown")


class ModuleTypeTests(Recipe):
    about = "torch.nn.Module.type"

    def test_casts_parameters_and_buffers(self) -> None:
        for dtype in (torch.float16, torch.bfloat16):
            module = made()
            self.assertIs(module.type(dtype), module)
            self.assertEqual({each.dtype for each in module.state_dict().values()}, {dtype})


class ModuleCpuTests(Recipe):
    about = "torch.nn.Module.{cpu,npu}"

    def test_moves_parameters_and_buffers(self) -> None:
        module = made()
        for each, device in ((module.cpu, "cpu"), (module.npu, device_type), (module.cpu, "cpu")):
            self.assertIs(each(), module)
            self.assertEqual({value.device.type for value in module.state_dict().values()}, {device})


class ModuleToTests(Recipe):
    about = "torch.nn.Module.to"

    def test_takes_a_device_and_a_dtype(self) -> None:
        module = made()
        self.assertIs(module.to("cpu"), module)
        self.assertEqual(module.weight.device.type, "cpu")
        module.to(device_type, torch.float16)
        record(module.weight)

    def test_rejects_an_integer_dtype(self) -> None:
        module = made()
        with raises():
            module.to(torch.int32)


class ModuleToEmptyTests(Recipe):
    about = "torch.nn.Module.to_empty"

    def test_keeps_shapes(self) -> None:
        module = made()
        for device in ("meta", device_type):
            self.assertIs(module.to_empty(device=device), module)
            self.assertEqual((module.weight.device.type, module.weight.shape), (device, (2,)))


class ModuleTrainTests(Recipe):
    about = "torch.nn.Module.{train,eval}"

    def test_switches_every_submodule(self) -> None:
        module = made(2)
        for _ in range(2):
            module.train()
            self.assertEqual({each.training for each in module.modules()}, {True})
            module.eval()
            self.assertEqual({each.training for each in module.modules()}, {False})


class ModuleRequiresGradTests(Recipe):
    about = "torch.nn.Module.requires_grad_"

    def test_freezes_and_thaws(self) -> None:
        module = made()
        for value in (False, True):
            self.assertIs(module.requires_grad_(value), module)
            self.assertIs(module.weight.requires_grad, value)


class ModuleZeroGradTests(Recipe):
    about = "torch.nn.Module.zero_grad"

    def set_up(self) -> Any:
        module = made()
        module(torch.ones(2, device=device_type)).sum().backward()
        return module

    def test_drops_gradients(self, module: Any) -> None:
        module.zero_grad()
        self.assertIsNone(module.weight.grad)

    def test_zeroes_gradients(self, module: Any) -> None:
        module.zero_grad(set_to_none=False)
        record(module.weight.grad)


class ModuleApplyTests(Recipe):
    about = "torch.nn.Module.apply"

    def test_visits_children_first(self) -> None:
        module = made()
        visited = []
        self.assertIs(module.apply(visited.append), module)
        self.assertEqual(visited, [*module.children(), module])

    def test_visits_nested_modules(self) -> None:
        module = made(2)
        visited = []
        module.apply(visited.append)
        self.assertCountEqual(visited, module.modules())


class ModuleLoadStateDictTests(Recipe):
    about = "torch.nn.Module.load_state_dict"

    def set_up(self) -> Any:
        module = made()
        return module

    def test_copies_to_the_device(self, module: Any) -> None:
        module.load_state_dict({"weight": torch.tensor([4.0, 5.0]), "offset": torch.zeros(2)})
        record(module.weight)

    def test_reports_keys_when_not_strict(self, module: Any) -> None:
        result = module.load_state_dict({"weight": torch.ones(2), "extra": torch.ones(1)}, strict=False)
        self.assertEqual((result.missing_keys, result.unexpected_keys), (["offset"], ["extra"]))

    def test_rejects_missing_keys(self, module: Any) -> None:
        with self.assertRaisesRegex(RuntimeError, "Missing key"):
            module.load_state_dict({})


def doubling(module: Any, *given: Any) -> Any:
    """A hook of any kind, which doubles what it may replace: the output, or else its first tuple."""
    return 2 * given[-1] if torch.is_tensor(given[-1]) else tuple(2 * each for each in given[0])


def output_and_gradient(module: Any) -> Any:
    x = torch.tensor([1.0, 3.0], device=device_type, requires_grad=True)
    output = module(x)
    output.sum().backward()
    return output.tolist(), x.grad.tolist()  # ty: ignore[unresolved-attribute]


class ModuleRegisterForwardTests(Recipe):
    about = "torch.nn.Module.register_{forward,forward_pre,backward,full_backward,full_backward_pre}_hook"

    def test_changes_the_result_until_removed(self) -> None:
        module = made()
        plain = output_and_gradient(module)
        handle = module.MEMBER(doubling)
        record(output_and_gradient(module))
        self.assertNotEqual(output_and_gradient(module), plain)
        handle.remove()
        self.assertEqual(output_and_gradient(module), plain)

    def test_with_prepend(self) -> None:
        module = made()
        calls = []
        module.MEMBER(lambda *args: calls.append("appended"))
        module.MEMBER(lambda *args: calls.append("prepended"), prepend=True)
        output_and_gradient(module)
        self.assertEqual(calls, ["prepended", "appended"])

    def test_with_kwargs(self) -> None:
        module = made()
        seen = []
        module.MEMBER(lambda module, args, kwargs, *rest: seen.append(list(kwargs)), with_kwargs=True)
        module(x=torch.ones(2, device=device_type))
        self.assertEqual(seen, [["x"]])

    def test_runs_until_removed(self) -> None:
        module = made()
        calls = []
        first = module.MEMBER(lambda *args: calls.append("first"))
        module.MEMBER(lambda *args: calls.append("second"))
        x = torch.ones(2, device=device_type, requires_grad=True)
        module(x).sum().backward()
        self.assertEqual(calls, ["first", "second"])
        first.remove()
        module(x).sum().backward()
        self.assertEqual(calls, ["first", "second", "second"])


class ModuleRegisterStateDictTests(Recipe):
    about = "torch.nn.Module.register_{state_dict,load_state_dict}_{pre,post}_hook"

    def test_runs_until_removed(self) -> None:
        module = made()
        calls = []
        first = module.MEMBER(lambda *args: calls.append("first"))
        module.MEMBER(lambda *args: calls.append("second"))
        module.load_state_dict(module.state_dict())
        self.assertEqual(calls, ["first", "second"])
        first.remove()
        module.load_state_dict(module.state_dict())
        self.assertEqual(calls, ["first", "second", "second"])


class ModuleRegisterModuleHookTests(Recipe):
    about = "torch.nn.modules.module.register_module_*_hook"

    def test_changes_the_result_until_removed(self) -> None:
        module = torch.nn.Sigmoid()
        plain = output_and_gradient(module)
        with API(doubling):
            record(output_and_gradient(module))
            self.assertNotEqual(output_and_gradient(module), plain)
        self.assertEqual(output_and_gradient(module), plain)

    def test_runs_until_removed(self) -> None:
        calls = []
        x = torch.ones(2, device=device_type, requires_grad=True)
        for _ in range(2):
            with API(lambda *args: calls.append(args[0])):
                Scale(2.0).to(device_type)(x).sum().backward()
            self.assertIn(Scale, map(type, calls))
            calls.clear()
            Scale(2.0).to(device_type)(x).sum().backward()
            self.assertEqual(calls, [])


class SequentialInstances(Recipe):
    about = "torch.nn.{Sequential,ModuleList}"

    def make_two_layers(self) -> Any:
        container = CLASS().extend([torch.nn.ReLU(), torch.nn.Tanh()])
        return container

    def make_no_layers(self) -> Any:
        container = CLASS()
        return container

    def give(self) -> Values:
        return {
            "module": [torch.nn.PReLU(device=device_type), torch.nn.Sigmoid()],
            "modules sequential": [[torch.nn.PReLU(device=device_type)], [torch.nn.Sigmoid(), torch.nn.ReLU()]],
            "key": [0, 1],
        }


class ModuleDictInstances(Recipe):
    about = "torch.nn.ModuleDict"

    def make_two_layers(self) -> Any:
        container = CLASS({"relu": torch.nn.ReLU(), "prelu": torch.nn.PReLU(device=device_type)})
        return container

    def make_one_layer(self) -> Any:
        container = CLASS({"tanh": torch.nn.Tanh()})
        return container

    def give(self) -> Values:
        return {
            "key": ["relu", "prelu"],
            "modules": [{"sigmoid": torch.nn.Sigmoid()}, [("norm", torch.nn.BatchNorm1d(2, device=device_type))]],
        }


class ParameterDictInstances(Recipe):
    about = "torch.nn.ParameterDict"

    def make_two_parameters(self) -> Any:
        container = CLASS({"a": torch.ones(2, device=device_type), "b": torch.zeros(1, device=device_type)})
        return container

    def make_one_parameter(self) -> Any:
        container = CLASS({"c": torch.full((2,), 3.0, device=device_type)})
        return container

    def give(self) -> Values:
        return {
            "key": ["a", "b", "c"],
            "keys": [["x", "y"], ["z"]],
            "parameters": [{"d": torch.ones(1, device=device_type)}, {"e": torch.zeros(2, device=device_type)}],
        }


class ParameterListInstances(Recipe):
    about = "torch.nn.ParameterList"

    def make_one_parameter(self) -> Any:
        container = CLASS([torch.ones(2, device=device_type)])
        return container

    def make_no_parameters(self) -> Any:
        container = CLASS()
        return container

    def give(self) -> Values:
        return {
            "values": [[torch.ones(1, device=device_type)], [torch.zeros(2, device=device_type)] * 2],
        }


class EmbeddingTests(Recipe):
    about = ("torch.nn.{Embedding,EmbeddingBag}", "torch.nn.{Embedding,EmbeddingBag}.{forward,from_pretrained}")

    def set_up(self) -> Any:
        weight = torch.tensor([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]], device=device_type)
        return weight

    def test_looks_rows_up(self, weight: Any) -> None:
        module = CLASS.from_pretrained(weight)
        record(module(torch.tensor([[2, 0]], device=device_type)))

    def test_gradient(self, weight: Any) -> None:
        module = CLASS.from_pretrained(weight, freeze=False)
        module(torch.tensor([[1, 1], [0, 1]], device=device_type)).sum().backward()
        record(module.weight.grad)
