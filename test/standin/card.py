"""Runs a script as run.py does, with the stand-in passing for a card: it has a card's name, and counts its work."""

import os
import runpy
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "python/standin"))

import npukit_standin  # noqa: E402

npukit_standin.install(os.environ.get("TORCH_NPU_SOURCE"))
npu = sys.modules["torch_npu.npu"]
journal = tempfile.NamedTemporaryFile()
observer = npukit_standin.Observer(journal.name)
operators = []


def memory_stats_as_nested_dict(device):
    operators.extend(observer.take().npu_operators)
    return {"allocation": {"all": {"allocated": len(operators)}}}


vars(npu).update(get_device_name=lambda device=None: "Ascend910B4", memory_stats_as_nested_dict=memory_stats_as_nested_dict)
runpy.run_path(str(Path(__file__).with_name("run.py")), run_name="__main__")
