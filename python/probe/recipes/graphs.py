"""FX graphs, their nodes and what runs them."""

from typing import Any

import torch

from .kit import API, CLASS, Recipe, Values, device_type, made, record
from .modules import Scale


def sample_graph() -> Any:
    graph = torch.fx.Graph()
    x = graph.create_node("placeholder", "x")
    graph.create_node("call_function", torch.cos, (x,), name="unused")
    sin = graph.create_node("call_function", torch.sin, (x,))
    graph.create_node("output", "output", (graph.create_node("call_function", torch.add, (sin, x), {"alpha": 2}),))
    return graph


def polynomial(x: Any) -> Any:
    return 2 * x * x + 1


class GraphInstances(Recipe):
    about = "torch.fx.Graph"

    def make_five_nodes(self) -> Any:
        graph = sample_graph()
        x, unused, sin, add, output = graph.nodes
        return graph, x, unused, sin, add, output

    def make_a_traced_module(self) -> Any:
        graph = torch.fx.symbolic_trace(Scale(2.0).to(device_type)).graph
        return graph

    def give(self, unused: Any, sin: Any, x: Any, graph: Any) -> Values:
        return {
            "the_function": [torch.neg, torch.abs],
            "method_name": ["relu", "neg"],
            "module_name qualified_name": ["activation", "weight"],
            "to_erase": [unused, graph.create_node("placeholder", "y")],
            "n node result": [sin, unused],
            "op": ["placeholder", "get_attr", "call_function"],
            "create_node.target": ["y", "z"],
            "root_module": ["self", "root"],
            "g": [sample_graph(), torch.fx.symbolic_trace(Scale(2.0).to(device_type)).graph],
            "val_map": [{}],
            "args": [(x,), (sin,)],
        }


class GraphInsertingBeforeTests(Recipe):
    about = "torch.fx.Graph.inserting_{before,after}"

    def test_places_new_nodes(self) -> None:
        sin, add, graph, x = made()
        for anchor, function in ((sin, torch.neg), (add, torch.abs)):
            with graph.MEMBER(anchor):
                graph.call_function(function, (x,))
        record([node.name for node in graph.nodes])


class NodeInstances(Recipe):
    about = "torch.fx.Node"

    def make_a_call(self) -> Any:
        graph = sample_graph()
        x, unused, sin, node, output = graph.nodes
        return node, graph, x, unused, sin, output

    def make_a_unary_call(self) -> Any:
        graph = sample_graph()
        x, unused, node, sin, output = graph.nodes
        return node, graph, x, unused, sin, output

    def make_a_placeholder(self) -> Any:
        graph = sample_graph()
        node, unused, sin, x, output = graph.nodes
        return node, graph, unused, sin, x, output

    def give(self, unused: Any, x: Any, sin: Any) -> Values:
        return {
            "x replace_with new_input arg": [unused, x],
            "old_input": [x, sin],
            "key": ["alpha", "other"],
            "root": [torch.nn.Module()],
        }


class NodeAppendTests(Recipe):
    about = "torch.fx.Node.{append,prepend}"

    def test_moves_a_node(self) -> None:
        unused, node, sin, graph = made()
        node.MEMBER(unused)
        record([each.name for each in graph.nodes])
        sin.MEMBER(unused)
        record([each.name for each in graph.nodes])


class GraphModuleTests(Recipe):
    about = "torch.fx.GraphModule"

    def make_own_parameters(self) -> Any:
        traced = torch.fx.symbolic_trace(Scale(2.0).to(device_type))
        return traced

    def make_a_function(self) -> Any:
        traced = torch.fx.symbolic_trace(polynomial)
        return traced

    def test_runs_its_graph(self) -> None:
        x = torch.tensor([1.0, -2.0], device=device_type)
        module = Scale(2.0).to(device_type)
        self.assertEqual(CLASS(module, torch.fx.Tracer().trace(module))(x), module(x))
        self.assertEqual(CLASS(torch.nn.Module(), sample_graph())(x), x.sin() + 2 * x)

    def give(self) -> Values:
        return {
            "root": [torch.nn.Module(), Scale(2.0).to(device_type)],
            "target": ["activation", "extra.inner"],
            "print_output": [False],
        }


class InterpreterInstances(Recipe):
    about = "torch.fx.{Interpreter,Transformer}"

    def make_own_parameters(self) -> Any:
        interpreter = CLASS(torch.fx.symbolic_trace(Scale(2.0).to(device_type)))
        return interpreter

    def make_other_parameters(self) -> Any:
        interpreter = CLASS(torch.fx.symbolic_trace(Scale(-3.0).to(device_type)))
        return interpreter

    def give(self, interpreter: Any) -> Values:
        return {
            "call_function.target": [torch.sin, torch.neg],
            "call_method.target": ["sin", "neg"],
            "call_module.target": ["activation"],
            "target": ["weight", "offset"],
            "run.args": [torch.tensor([1.0, -2.0], device=device_type), torch.ones(2, device=device_type)],
            "args": [(torch.tensor([1.0, -2.0], device=device_type),), (torch.ones(2, device=device_type),)],
            "kwargs": [{}],
            "n": [interpreter.graph.find_nodes(op="get_attr")[0], interpreter.graph.find_nodes(op="get_attr")[1]],
        }


class TracerInstances(Recipe):
    about = "torch.fx.Tracer"

    def make_a_traced_module(self) -> Any:
        root = Scale(2.0).to(device_type)
        tracer = CLASS()
        tracer.trace(root)
        return tracer, root

    def give(self, root: Any) -> Values:
        return {
            "trace.root": [Scale(2.0).to(device_type), polynomial],
            "m mod": [root.activation, root],
            "a": [3, [1, 2], root.weight],
            "kind": ["placeholder", "get_attr"],
            "target": ["y", "z"],
            "args": [()],
            "kwargs": [{}],
        }


class FxSymbolicTraceTests(Recipe):
    about = ("torch.fx.symbolic_trace", "torch.jit.script")

    def test_keeps_what_a_module_computes(self) -> None:
        module = Scale(2.0).to(device_type)
        x = torch.tensor([1.0, -2.0], device=device_type)
        converted = API(module)
        self.assertEqual(converted(x), module(x))
        self.assertIn("self.weight", converted.code)

    def test_keeps_what_a_function_computes(self) -> None:
        x = torch.tensor([1.0, -2.0], device=device_type)
        self.assertEqual(API(polynomial)(x), polynomial(x))


class TransformerTests(Recipe):
    about = ("torch.fx.Transformer", "torch.fx.Transformer.transform")

    def test_keeps_what_the_module_computes(self) -> None:
        x = torch.tensor([1.0, -2.0], device=device_type)
        for factor in (2.0, -3.0):
            module = Scale(factor).to(device_type)
            self.assertEqual(CLASS(torch.fx.symbolic_trace(module)).transform()(x), module(x))


class ProxyInstances(Recipe):
    about = "torch.fx.Proxy"

    def make_a_placeholder(self) -> Any:
        proxy = torch.fx.Proxy(torch.fx.Graph().placeholder("x"))
        return proxy
