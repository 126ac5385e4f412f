"""Symbolic sizes, and the fake tensors that have them."""

from typing import Any

import torch

from .kit import Recipe, Values, device_type


def new_size(env: Any, name: Any, hint: Any) -> Any:
    symbol = env.create_symbol(hint, torch._dynamo.source.ConstantSource(name))
    return env.create_symintnode(symbol, hint=hint)


class ShapeEnvInstances(Recipe):
    about = "torch.fx.experimental.symbolic_shapes.ShapeEnv"

    def make_a_size_of_five(self) -> Any:
        env = torch.fx.experimental.symbolic_shapes.ShapeEnv()
        symbol = new_size(env, "n", 5).node.expr
        return env, symbol

    def make_an_unbacked_size(self) -> Any:
        env = torch.fx.experimental.symbolic_shapes.ShapeEnv()
        symbol = env.create_unbacked_symint().node.expr
        return env, symbol

    def give(self, symbol: Any) -> Values:
        return {
            "expr sym e orig_expr s a": [symbol + 1, symbol, symbol > 3, 2 * symbol // 4],
            "val hint": [4, 7, 1],
            "code": ["1 + 1", "2 * 3"],
        }


class SourceInstances(Recipe):
    about = "torch._guards.Source"

    def make_a_constant(self) -> Any:
        source = torch._dynamo.source.ConstantSource("k")
        return source

    def make_a_local(self) -> Any:
        source = torch._dynamo.source.LocalSource("x")
        return source


class SymIntInstances(Recipe):
    about = "torch.SymInt"

    def make_a_backed_size(self) -> Any:
        env = torch.fx.experimental.symbolic_shapes.ShapeEnv()
        size = new_size(env, "m", 6)
        return size, env

    def make_an_unbacked_size(self) -> Any:
        env = torch.fx.experimental.symbolic_shapes.ShapeEnv()
        size = env.create_unbacked_symint()
        return size, env


class SymBoolInstances(Recipe):
    about = "torch.SymBool"

    def make_a_backed_condition(self) -> Any:
        env = torch.fx.experimental.symbolic_shapes.ShapeEnv()
        condition = new_size(env, "c", 6) > 4
        return condition, env

    def make_an_unbacked_condition(self) -> Any:
        env = torch.fx.experimental.symbolic_shapes.ShapeEnv()
        condition = env.create_unbacked_symint() > 4
        return condition, env


class SymFloatInstances(Recipe):
    about = "torch.SymFloat"

    def make_a_symbolic_float(self) -> Any:
        env = torch.fx.experimental.symbolic_shapes.ShapeEnv()
        ratio = new_size(env, "r", 6) / 4
        return ratio, env


class SymNodeInstances(Recipe):
    about = "torch.fx.experimental.sym_node.SymNode"

    def make_a_backed_size(self) -> Any:
        env = torch.fx.experimental.symbolic_shapes.ShapeEnv()
        node = new_size(env, "n", 5).node
        return node, env

    def make_a_condition(self) -> Any:
        env = torch.fx.experimental.symbolic_shapes.ShapeEnv()
        node = (new_size(env, "n", 5) > 3).node
        return node, env

    def make_an_unbacked_size(self) -> Any:
        env = torch.fx.experimental.symbolic_shapes.ShapeEnv()
        node = env.create_unbacked_symint().node
        return node, env

    def give(self, node: Any) -> Values:
        return {"other": [node.wrap_int(2), node.wrap_int(5), node.wrap_bool(False)]}


class FakeTensorInstances(Recipe):
    about = "torch._subclasses.fake_tensor.FakeTensor"

    def make_a_fake_tensor(self) -> Any:
        fake = torch._subclasses.FakeTensorMode().from_tensor(torch.ones(2, 3, device=device_type))
        return fake
