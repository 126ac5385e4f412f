"""The user's checkouts of torch_npu and op-plugin, which the environment names so that workers find them too."""

from __future__ import annotations

import functools
import os
import re
from collections import defaultdict
from pathlib import Path

CHECKOUT_VARIABLE = "NPUKIT_CHECKOUT"


def checkout() -> str | None:
    return os.environ.get(CHECKOUT_VARIABLE) or None


def op_plugin() -> str | None:
    return os.environ.get("NPUKIT_OP_PLUGIN") or None


def file_in(root: str | Path | None, module: str) -> Path | None:
    if root is None:
        return None
    path = Path(root, *module.split("."))
    return next((each for each in (path / "__init__.py", path.with_suffix(".py"), path) if each.exists()), None)


@functools.cache
def schemas_of_checkouts() -> dict[str, list[str]]:
    """Those of torch_npu's own operators, by name. A contributor may be adding or changing one."""
    lists = [
        (op_plugin(), "op_plugin/config/op_plugin_functions.yaml"),
        (checkout(), "torch_npu/csrc/aten/npu_native_functions.yaml"),
    ]
    schemas = defaultdict(list)
    for file in (Path(root, name) for root, name in lists if root and Path(root, name).is_file()):
        # The user's Python need not have a YAML parser.
        for section in re.findall(r"^custom:\s*$(.*?)(?=^\w|\Z)", file.read_text(encoding="utf-8"), re.M | re.S):
            for schema, name in re.findall(r"^\s*- func: *[\"']?((\w+).*?)[\"']?\s*(?: #.*)?$", section, re.M):
                schemas[name].append(schema)
    return dict(schemas)
