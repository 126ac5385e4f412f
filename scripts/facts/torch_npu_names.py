"""Writes server/src/facts/generated/names.json: names that some release of torch_npu has, outside `torch.npu`'s modules.

    python scripts/facts/torch_npu_names.py TORCH_NPU OP_PLUGIN

Both are clones with their release branches. The names are read from source, since an import needs Ascend's libraries.
"""

from __future__ import annotations

import ast
import json
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from npu_names import scope_names

OUTPUT = Path(__file__).resolve().parents[2] / "server/src/facts/generated/names.json"
RELEASE = re.compile(r"/(master|v2\.([7-9]|\d\d)\.\d(-.*)?|(7\.[23]|[2-9]\d\.\d)\.\d)$")
# The classes that the stand-in models, with the files that give them members.
CLASSES = {
    "Stream": ("npu/streams.py", "csrc/npu/Stream.cpp"),
    "Event": ("npu/streams.py", "csrc/npu/Event.cpp"),
    "GradScaler": ("npu/amp/grad_scaler.py",),
}
# Importing these is the user's choice.
OPTIONAL = [f":!torch_npu/{each}" for each in ("_inductor", "onnx", "testing", "contrib/transfer_to_npu.py")]


class Clone:
    def __init__(self, path: str) -> None:
        self.path = path
        self.releases = list(filter(RELEASE.search, self.git("for-each-ref", "--format=%(refname)", "refs/remotes").split()))

    def git(self, *arguments: str) -> str:
        return subprocess.run(["git", "-C", self.path, *arguments], capture_output=True, text=True, errors="replace").stdout

    def texts(self, file: str) -> set[str]:
        return {self.git("show", f"{release}:{file}") for release in self.releases}

    def find(self, pattern: str, *paths: str) -> set[str]:
        """The first group of each match in any release."""
        return set(re.findall(pattern, self.git("grep", "-hP", pattern, *self.releases, "--", *paths), re.MULTILINE))


def top_level(torch_npu: Clone, op_plugin: Clone) -> Iterator[str]:
    for release in torch_npu.releases:
        entries = torch_npu.git("ls-tree", "--name-only", f"{release}:torch_npu").split()
        yield from filter(str.isidentifier, (each.removesuffix(".py") for each in entries))
    for text in torch_npu.texts("torch_npu/__init__.py"):
        yield from scope_names(Path(), ast.parse(text))
    yield from torch_npu.find(r'(?:^    "|globals_dict\[")(\w+)(?:": \(|"\] =)', "torch_npu/_init/core/_exports.py")
    yield from op_plugin.find(r"^    '(_npu\w+)',", "op_plugin/python/atb/_atb_ops.py")
    yield from op_plugin.find(r"^ATB_MODULE_NAME = '(\w+)'", "op_plugin/python/atb/_atb_ops.py")


def members(torch_npu: Clone, name: str, python: str, *native: str) -> Iterator[str]:
    for text in torch_npu.texts(f"torch_npu/{python}"):
        for node in ast.parse(text).body:
            if isinstance(node, ast.ClassDef) and node.name == name:
                yield from scope_names(Path(), node)
    for file in native:
        yield from torch_npu.find(r'\{ *(?:\(char\*\))?"(\w+)",', f"torch_npu/{file}")


def main(torch_npu: Clone, op_plugin: Clone) -> None:
    owners: dict[str, set[str]] = defaultdict(set, torch_npu=set(top_level(torch_npu, op_plugin)))
    for path in torch_npu.find(r"^\s*(torch(?:_npu)?(?:\.\w+)+) = ", "torch_npu/*.py", *OPTIONAL):
        owner, _, name = path.rpartition(".")
        owners[owner].add(name)
    owners["torch.ops.npu"] = torch_npu.find(r'(?:"npu::|_npu_lib\.define\(")(\w+)', "torch_npu/*.py", ":!torch_npu/onnx")
    owners.update({name: set(members(torch_npu, name, *files)) for name, files in CLASSES.items()})
    variables = torch_npu.find(r'(?:getenv|get_and_log_env|GetBoolTypeOption)\("([A-Z_\d]+)"', "torch_npu/csrc")
    variables |= torch_npu.find(r'"(TORCH_HCCL_\w+|PYTORCH_(?:NPU_)?ALLOC_CONF)"', "torch_npu/csrc")
    # One record a line, so that a diff shows what a new release changed.
    records = (f"{json.dumps(owner)}:{json.dumps(sorted(names))}" for owner, names in sorted(owners.items()))
    lines = ",\n".join(records)
    OUTPUT.write_text(f'{{\n"members":{{\n{lines}\n}},\n"variables":{json.dumps(sorted(variables))}\n}}\n', encoding="utf-8")


if __name__ == "__main__":
    main(*map(Clone, sys.argv[1:]))
