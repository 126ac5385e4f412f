"""Writes server/src/facts/generated/kit-flags.json: the flags of PyTorch's test kit that ask for any card and know no NPU.

    python scripts/facts/kit_flags.py

Each is evaluated on the stand-in, and again as if the host had one CUDA card, or two.
"""

from __future__ import annotations

import ast
import importlib
import json
import re
import sys
from pathlib import Path
from types import ModuleType
from unittest import mock

ROOT = Path(__file__).resolve().parents[2]
OUTPUT = ROOT / "server/src/facts/generated/kit-flags.json"
KIT = "torch.testing._internal"
# A name that says more, as TEST_CUDNN does, asks for a part of CUDA that an NPU has no counterpart of.
ASKS_FOR_A_CARD = re.compile(r"(HAS|RUN|TEST)_(MULTI_?)?(GPU|ACCELERATOR|CUDA)(_MULTI_GPU)?")
MODULES = ("common_utils", "common_cuda", "common_device_type", "common_distributed", "inductor_utils", "jit_utils")


def flags_with_cards(module: ModuleType, cards: int) -> set[str]:
    """Runs the module's assignments of constants again, on a host with CUDA and Triton."""
    given = {"TEST_CUDA": True, "HAS_TRITON": True, "_desired_test_bases": [mock.Mock(device_type="cuda")]}
    names = {**vars(module), **given}
    with mock.patch.multiple("torch.cuda", is_available=lambda: True, device_count=lambda: cards):
        for statement in ast.parse(Path(str(module.__file__)).read_text()).body:
            target = statement.targets[0] if isinstance(statement, ast.Assign) else None
            if isinstance(target, ast.Name) and target.id not in given and re.search("GPU|ACCEL|CUDA", target.id):
                try:
                    exec(ast.unparse(statement), names)
                except Exception as error:
                    print(f"Left {target.id} as it is: {error}", file=sys.stderr)
    return {name for name in vars(module) if ASKS_FOR_A_CARD.fullmatch(name) and names[name] is True}


def main() -> None:
    sys.path.insert(0, str(ROOT / "python/standin"))
    importlib.import_module("npukit_standin").install(None)
    flags = {}
    for name in MODULES:
        module = importlib.import_module(f"{KIT}.{name}")
        with_one = flags_with_cards(module, 1)
        for flag in sorted(flags_with_cards(module, 2)):
            if not getattr(module, flag):
                flags[f"{name}.{flag}"] = "flag" if flag in with_one else "count"
    OUTPUT.write_text(json.dumps({"torch": sys.modules["torch"].__version__, "flags": flags}, indent=1) + "\n")


if __name__ == "__main__":
    main()
