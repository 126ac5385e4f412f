"""TorchScript, export, the compiler's front end and futures."""

import io
from typing import Any

import torch

from .distributed import new_folder
from .graphs import polynomial
from .kit import API, CLASS, Recipe, Values, device_type, raises
from .modules import Scale


class JitSaveTests(Recipe):
    about = "torch.jit.{save,load}"

    def test_round_trip(self) -> None:
        x = torch.tensor([1.0, -2.0], device=device_type)
        for factor in (2.0, -3.0):
            module, buffer = Scale(factor).to(device_type), io.BytesIO()
            torch.jit.save(torch.jit.trace(module, x), buffer)
            self.assertEqual(torch.jit.load(io.BytesIO(buffer.getvalue()))(x), module(x))


class ScriptFunctionSaveTests(Recipe):
    about = "torch.jit.ScriptFunction.{save,save_to_buffer}"

    def test_round_trip(self) -> None:
        x = torch.tensor([1.0, -2.0], device=device_type)
        for function in (polynomial, lambda x: x.sin()):
            traced = torch.jit.trace(function, x)
            file = f"{new_folder(self)}/traced.pt"
            traced.save(file)
            self.assertEqual(torch.jit.load(file)(x), function(x))
            self.assertEqual(torch.jit.load(io.BytesIO(traced.save_to_buffer()))(x), function(x))


class JitForkTests(Recipe):
    about = "torch.jit.{fork,wait}"

    def test_gives_the_result_later(self) -> None:
        x = torch.tensor([1.0, -2.0], device=device_type)
        futures = [torch.jit.fork(function, x) for function in (torch.sin, torch.neg)]
        self.assertEqual([torch.jit.wait(each) for each in futures], [x.sin(), -x])


class ExportedProgramInstances(Recipe):
    about = "torch.export.ExportedProgram"

    def make_own_parameters(self) -> Any:
        program = torch.export.export(Scale(2.0).to(device_type), (torch.ones(2, device=device_type),))
        return program

    def make_a_layer(self) -> Any:
        program = torch.export.export(torch.nn.Tanh(), (torch.ones(3, device=device_type),))
        return program


class GuardsActiveFakeModeTests(Recipe):
    about = "torch._guards.{active_fake_mode,detect_fake_mode}"

    def test_follows_the_innermost_mode(self) -> None:
        self.assertIsNone(API())
        with torch._subclasses.FakeTensorMode() as mode:
            self.assertIs(API(), mode)
        self.assertIsNone(API())


class TracingContextTests(Recipe):
    about = ("torch._guards.{TracingContext,tracing}", "torch._guards.TracingContext.{get,try_get}")

    def test_is_current_while_tracing(self) -> None:
        for _ in range(2):
            mode = torch._subclasses.FakeTensorMode()
            context = torch._guards.TracingContext(mode)
            self.assertIs(context.fake_mode, mode)
            self.assertIsNone(torch._guards.TracingContext.try_get())
            with torch._guards.tracing(context):
                self.assertIs(torch._guards.TracingContext.get(), context)
                self.assertIs(torch._guards.TracingContext.try_get(), context)

    def test_rejects_a_lookup_outside_tracing(self) -> None:
        with raises():
            torch._guards.TracingContext.get()


class FutureInstances(Recipe):
    # torch.jit claims the class as its own.
    about = "torch.{futures,jit}.Future"

    def make_a_result(self) -> Any:
        future = CLASS()
        future.set_result(torch.tensor([1.0, 2.0], device=device_type))
        return future

    def make_no_result_yet(self) -> Any:
        future = CLASS()
        return future

    def make_another_result(self) -> Any:
        future = CLASS()
        future.set_result(3)
        return future

    def give(self) -> Values:
        return {
            "callback": [lambda done: done.value() + 1, lambda done: done.value() * 2],
        }


class FutureWaitTests(Recipe):
    """Waiting for a future that has no result would never end."""

    about = "torch.futures.Future.{wait,value,set_result}"

    def test_gives_the_result(self) -> None:
        for value in (torch.tensor([1.0, 2.0], device=device_type), 3):
            future = CLASS()
            future.set_result(value)
            self.assertIs(future.done(), True)
            self.assertIs(future.wait(), value)
            self.assertIs(future.value(), value)


class FutureTests(Recipe):
    about = ("torch.futures.Future", "torch.futures.Future.{done,then,add_done_callback}")

    def test_runs_callbacks_when_done(self) -> None:
        for value in (1.0, 3.0):
            future, seen = CLASS(), []
            future.add_done_callback(seen.append)
            doubled = future.then(lambda done: 2 * done.value())
            self.assertIs(future.done(), False)
            future.set_result(torch.tensor(value, device=device_type))
            self.assertIs(future.done(), True)
            self.assertEqual((len(seen), doubled.value().item()), (1, 2 * value))


class ExportExportTests(Recipe):
    about = "torch.export.{export,save,load}"

    def test_round_trip(self) -> None:
        x = torch.tensor([1.0, -2.0], device=device_type)
        for factor in (2.0, -3.0):
            module, buffer = Scale(factor).to(device_type), io.BytesIO()
            torch.export.save(torch.export.export(module, (x,)), buffer)
            self.assertEqual(torch.export.load(io.BytesIO(buffer.getvalue())).module()(x), module(x))


class JitFreezeTests(Recipe):
    about = "torch.jit.{freeze,optimize_for_inference}"

    def test_folds_the_parameters_in(self) -> None:
        x = torch.tensor([1.0, -2.0], device=device_type)
        for factor in (2.0, -3.0):
            module = Scale(factor).to(device_type).eval()
            frozen = API(torch.jit.trace(module, x))
            self.assertEqual((frozen(x), list(frozen.parameters())), (module(x), []))


class ScriptFunctionInstances(Recipe):
    about = "torch.jit.ScriptFunction"

    def make_a_traced_function(self) -> Any:
        traced = torch.jit.trace(polynomial, torch.ones(2, device=device_type))
        return traced

    def make_a_traced_operator(self) -> Any:
        traced = torch.jit.trace(lambda x: x.sin(), torch.ones(3, device=device_type))
        return traced


class LibraryInstances(Recipe):
    about = "torch.library.Library"

    def make_one_operator(self) -> Any:
        library = torch.library.Library("sample", "FRAGMENT")
        self.addCleanup(library._destroy)
        library.define("double(Tensor x) -> Tensor")
        return library

    def give(self) -> Values:
        return {"schema": ["triple(Tensor x) -> Tensor", "half(Tensor x) -> Tensor"], "op_name": ["double"]}
