"""Prints, as JSON, whether this Python can reach an NPU. It is sent as text, so it imports nothing of npukit's."""

import importlib
import json
from typing import Any


def load(name: str) -> Any:
    return importlib.import_module(name)


def describe() -> "dict[str, object]":
    found: dict[str, object] = {}
    step = "torch"
    try:
        found["torch"] = load("torch").__version__
        step = "torch_npu"
        torch_npu = load("torch_npu")
        found["torchNpu"] = torch_npu.__version__
        step = "device"
        if not torch_npu.npu.is_available():
            return {**found, "error": {"step": step, "message": ""}}
        found["device"] = torch_npu.npu.get_device_name(0)
    except Exception as error:
        # PyTorch wraps the error of a back end that does not load.
        cause = str(error.__cause__ or error).strip() or type(error).__name__
        found["error"] = {"step": step, "message": cause.splitlines()[0]}
    return found


print("\nnpukit-environment", json.dumps(describe()))
