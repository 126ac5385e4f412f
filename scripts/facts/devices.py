"""Prints the device facts as JSON.  Usage: devices.py CHECKOUT..."""
import ast
import importlib
import inspect
import json
import pkgutil
import re
import sys
from pathlib import Path

import torch

from npu_names import npu_names, parse
from transfer import transfer_facts

FACTORY_MODULES = ("torch", "torch.fft", "torch.nested", "torch.signal.windows", "torch.testing")


def cuda_names() -> dict[str, set[str]]:
    paths = ["torch.cuda", *(info.name for info in pkgutil.walk_packages(torch.cuda.__path__, "torch.cuda."))]
    # All are imported before any is listed, since an import adds the submodule to its parent.
    modules = [importlib.import_module(path) for path in paths]
    return {path.removeprefix("torch.cuda").lstrip("."): set(dir(module)) for path, module in zip(paths, modules)}


def cuda_bindings() -> set[str]:
    """The names for CUDA that the stubs of torch._C declare, and that a build without CUDA leaves out."""
    if torch.backends.cuda.is_built():
        sys.exit("Use a build of PyTorch without CUDA, as an NPU host has.")
    stubs = parse(Path(torch.__file__).parent / "_C/__init__.pyi")
    declared = {node.name for node in stubs.body if isinstance(node, (ast.FunctionDef, ast.ClassDef))}
    return {name for name in declared if re.match(r"(?i)_(cuda|cudnn|nccl|host)_", name) and not hasattr(torch._C, name)}


def schemas(operator: str) -> list[torch.FunctionSchema]:
    return torch._C._jit_get_schemas_for_operator(f"aten::{operator}")


def stub_functions_with_device() -> set[str]:
    """Functions written in C++ have no signature at run time; PyTorch's type stubs give it."""
    stubs = parse(Path(torch.__file__).parent / "_C/_VariableFunctions.pyi")
    return {node.name for node in stubs.body if isinstance(node, ast.FunctionDef)
            and any(argument.arg == "device" for argument in node.args.args + node.args.kwonlyargs)}


def device_functions() -> set[str]:
    in_stubs = stub_functions_with_device()

    def takes_device(function: object) -> bool:
        if inspect.isfunction(function):
            return "device" in inspect.signature(function).parameters
        if not inspect.isbuiltin(function):
            return False
        arguments = (argument for schema in schemas(function.__name__) for argument in schema.arguments)
        return function.__name__ in in_stubs or any(argument.name == "device" for argument in arguments)

    return {f"{path}.{name}" for path in FACTORY_MODULES
            for name, value in vars(importlib.import_module(path)).items()
            if not name.startswith("_") and takes_device(value)}


def union(first, second):
    if isinstance(first, dict):
        return {key: union(first[key], second[key]) if key in first and key in second else {**first, **second}[key]
                for key in first | second}
    return first | second if isinstance(first, set) else first


def main(checkouts: list[Path]) -> None:
    facts = {"torch": torch.__version__.partition("+")[0], "cuda": cuda_names(), "cudaBindings": cuda_bindings(),
             "deviceFunctions": device_functions()}
    for checkout in checkouts:
        facts = union(facts, {"npu": npu_names(checkout), "transfer": transfer_facts(checkout)})
    json.dump(facts, sys.stdout, default=sorted, sort_keys=True)


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
