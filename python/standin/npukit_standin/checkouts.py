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


@functools.cache
def schemas_of_atb() -> dict[str, list[str]]:
    """Those of `torch.ops.atb`, which op-plugin defines in C++."""
    root, schemas = op_plugin(), defaultdict(list)
    for file in sorted(Path(root, "op_plugin/ops/atb").glob("*.cpp")) if root else ():
        for pieces, name in re.findall(r'^\s*m\.def\((\s*"(\w+)[^;]*)\);', file.read_text(encoding="utf-8"), re.M):
            schemas[name].append("".join(re.findall(r'"((?:\\.|[^"\\])*)"', pieces)).replace('\\"', '"'))
    return dict(schemas)


@functools.cache
def names_of_atb(listed_in: str) -> list[str]:
    """`API_LIST` has those in `torch_npu`, and `ATB_API_LIST` those in `torch_npu.atb`."""
    file = file_in(op_plugin(), "op_plugin.python.atb._atb_ops")
    found = file and re.search(rf"^{listed_in} = \[(.*?)\]", file.read_text(encoding="utf-8"), re.M | re.S)
    return [name for name in re.findall(r"\w+", found[1]) if name in schemas_of_atb()] if found else []
