"""Marks as gaps the members that some release of torch_npu adds to a class or to PyTorch, and the stand-in does not."""

from __future__ import annotations

import sys

from npukit_standin.facts import table
from npukit_standin.gaps import gap, is_dunder

from . import npu
from .npu.amp import GradScaler

MODELLED = {"Stream": npu.Stream, "Event": npu.Event, "GradScaler": GradScaler}


def loaded(path: str) -> object:
    """A module of PyTorch's or a class in one. Nothing is imported for this."""
    module, _, name = path.rpartition(".")
    return sys.modules.get(path) or (vars(sys.modules[module]).get(name) if module in sys.modules else None)


def add_gaps() -> None:
    for path, names in table("names")["members"].items():
        owner = MODELLED.get(path) or (loaded(path) if path.partition(".")[0] == "torch" else None)
        if owner is None or path.startswith("torch.ops"):
            continue
        for name in set(names) - set(dir(owner)):
            if not is_dunder(name):
                setattr(owner, name, gap(f"{'torch.npu.' if path in MODELLED else ''}{path}.{name}"))
