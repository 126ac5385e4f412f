"""How a callable is called: from its Python signature or, for one written in C++, from its ATen schema."""
import ast
import inspect
import re

import torch

# Where a parameter with one of these names and no annotation is a tensor.
TENSOR_MODULES = {"torch", "torch._tensor", "torch.functional", "torch.nn.functional", "torch.nn.init",
                  "torch._lowrank"}
TENSOR_NAMES = {"input", "input1", "input2", "other", "target", "tensor", "weight", "x", "x1", "x2", "a", "b", "A", "B"}


class Written:
    """A default value as a signature shows it: no address, path or other trace of the generating machine."""

    def __init__(self, value: object):
        is_word = isinstance(value, str) and re.fullmatch(r"[\w-]{0,20}", value)
        is_plain = value is None or isinstance(value, (int, float, torch.dtype)) or (type(value) is tuple and not value)
        self.text = repr(value) if is_word or is_plain else "..."

    def __repr__(self) -> str:
        return self.text


def tensor_type(annotation: str) -> str | None:
    annotation = re.sub(r"<class |[>']|\b(torch|typing|collections\.abc)\.", "", annotation)
    if re.match(r"(Union\[)?Tensor\b", annotation):
        return "tensor"
    return "tensors" if re.match(r"(?i)(Union\[)?(list|sequence|iterable|tuple)\[Tensor\b", annotation) else None


def parameter(name: str, type: str | None, keyword_only: bool) -> dict:
    return {"name": name, "type": type, "keywordOnly": keyword_only}


def from_python(function: object, is_bound: bool) -> dict | None:
    try:
        signature = inspect.signature(function)
    except (ValueError, TypeError):
        return None
    parameters = list(signature.parameters.values())[is_bound:]
    guesses = getattr(function, "__module__", None) in TENSOR_MODULES

    def type_of(p: inspect.Parameter) -> str | None:
        if p.annotation is p.empty:
            return "tensor" if guesses and p.name in TENSOR_NAMES else None
        return tensor_type(str(p.annotation))

    shown = [p.replace(annotation=p.empty, default=p.default if p.default is p.empty else Written(p.default))
             for p in parameters]
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    # (*args, **kwargs) alone says nothing of what a call needs.
    is_opaque = not named and any(p.kind == p.VAR_POSITIONAL for p in parameters)
    return {
        "signature": str(inspect.Signature(shown, __validate_parameters__=False)),
        "required": None if is_opaque else [parameter(p.name, type_of(p), p.kind == p.KEYWORD_ONLY)
                                            for p in named if p.default is p.empty],
        "takesDevice": "device" in signature.parameters,
        "returns": tensor_type(str(signature.return_annotation)),
    }


def overloads(operator: str) -> list:
    """Those that Python can call, less the `out=` forms."""
    packet = getattr(torch.ops.aten, operator, None) if not operator.startswith("__") else None
    found = [getattr(packet, name) for name in packet.overloads()] if hasattr(packet, "overloads") else []
    return [op for op in found
            if torch._C._dispatch_has_kernel(op.name()) and not any(a.is_out for a in op._schema.arguments)]


def is_random(operator: str) -> bool:
    return "empty" in operator or any(torch.Tag.nondeterministic_seeded in op.tags for op in overloads(operator))


def from_schema(operator: str, is_bound: bool, documented: list[dict] | None) -> dict:
    """The overload that needs as many arguments as the documentation shows, and the fewest that are not tensors."""
    def required(schema: torch.FunctionSchema) -> list[dict]:
        return [parameter("input" if a.name == "self" else a.name, tensor_type(str(a.type)), a.kwarg_only)
                for a in schema.arguments if not a.has_default_value() and not (is_bound and a.name == "self")]

    def effort(schema: torch.FunctionSchema) -> tuple[bool, int, int]:
        needed = required(schema)
        differs = documented is not None and len(needed) != len(documented)
        return differs, sum(not p["type"] for p in needed), len(needed)

    schema = min((op._schema for op in overloads(operator)), key=effort, default=None)
    if schema is None:
        return {}
    results = [tensor_type(str(result.type)) for result in schema.returns]
    return {
        "required": [] if documented == [] else required(schema),
        "takesDevice": any(a.name == "device" for a in schema.arguments),
        "returns": results[0] if len(results) == 1 else "tensors" if results and all(results) else None,
    }


def from_docstring(function: object) -> dict:
    """PyTorch starts the docstring of a C++ function with its signature."""
    first_line = (inspect.getdoc(function) or "").partition("\n")[0].replace("\\*", "*")
    call = re.sub(r"<[^<>]*>", "...", first_line.partition("->")[0]).strip()
    try:
        arguments = ast.parse(f"def {re.sub(r'^[A-Za-z0-9_.]+[.]', '', call)}: pass").body[0].args
    except SyntaxError:
        return {}
    arguments.args = [argument for argument in arguments.args if argument.arg != "self"]
    for node in ast.walk(arguments):
        if isinstance(node, ast.arg):
            node.annotation = None
    positional = arguments.posonlyargs + arguments.args
    required = [parameter(a.arg, None, False) for a in positional[:len(positional) - len(arguments.defaults)]]
    is_factory = first_line.endswith("-> Tensor") and any(a.arg == "device" for a in positional + arguments.kwonlyargs)
    return {"signature": f"({ast.unparse(arguments)})", "required": None if arguments.vararg else required,
            **({"takesDevice": True, "returns": "tensor"} if is_factory and inspect.isbuiltin(function) else {})}


def call_facts(function: object, is_bound: bool, is_operator: bool) -> dict:
    """`is_bound`: the first parameter is `self`. `is_operator`: an ATen operator of the same name is this function."""
    name = getattr(function, "__name__", "")
    facts = from_python(function, is_bound)
    if facts is None:
        facts = from_docstring(function)
        if is_operator:
            facts |= from_schema(name, is_bound, facts.get("required"))
        if facts.get("signature", "").startswith("(*args"):
            facts["required"] = None
    return facts | {"isRandom": is_operator and is_random(name)}
