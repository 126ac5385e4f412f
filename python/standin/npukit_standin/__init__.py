"""A stand-in for torch_npu: an `npu` device over host memory, on PyTorch 2.7.1 or later. It is no Ascend hardware."""

from __future__ import annotations

import importlib
import os
import sys
from pathlib import Path

from .checkouts import CHECKOUT_VARIABLE
from .gaps import NotModelled
from .importer import ExpecttestFinder, TorchNpuFinder
from .observer import Observation, Observer

__all__ = ["NotModelled", "Observation", "Observer", "install", "prepare"]

ROOT = str(Path(__file__).resolve().parents[1])


def prepare(checkout: str | Path | None = None) -> None:
    """Has `import torch` and `import torch_npu` load the stand-in, here and in child processes. Loads neither."""
    if checkout:
        os.environ[CHECKOUT_VARIABLE] = str(checkout)
    # With CI set, PyTorch's run_tests() wants xmlrunner and writes reports.
    os.environ.pop("CI", None)
    inherited = [each for each in os.environ.get("PYTHONPATH", "").split(os.pathsep) if each]
    if ROOT not in inherited:
        os.environ["PYTHONPATH"] = os.pathsep.join([ROOT, *inherited])
    if ROOT not in sys.path:
        sys.path.append(ROOT)
    if not any(isinstance(each, TorchNpuFinder) for each in sys.meta_path):
        sys.meta_path[:] = [TorchNpuFinder(), *sys.meta_path, ExpecttestFinder()]


def install(checkout: str | Path | None = None) -> None:
    """Loads PyTorch with the device. A process may fork after this, as long as it has not used the device."""
    prepare(checkout)
    importlib.import_module("torch_npu")
