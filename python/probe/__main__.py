"""Answers a ProbeRequest on stdin with one ProbeAnswer a line (see server/src/features/api/io/probe.ts)."""

from __future__ import annotations

import gc
import importlib
import json
import os
import signal
import sys
import traceback
import warnings
from typing import Any


def stand_in_fault() -> str | None:
    """Loads PyTorch with the stand-in device, or says why tests cannot be tried."""
    if not hasattr(os, "fork"):
        return "this system has no fork()"
    try:
        importlib.import_module("npukit_standin").install()
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return None


def about(name: str) -> dict[str, Any]:
    from .describe import describe
    from .names import MISSING, find, instance_attributes, name_of, resolve

    def name_of_base(base: type) -> str:
        return name_of(base) or f"{base.__module__}.{base.__name__}"

    # The stand-in's names are no evidence of torch_npu's.
    if name.startswith("torch_npu."):
        return {"definitions": {}}
    parts = name.split(".")
    paths = [".".join(parts[:count]) for count in range(2, len(parts) + 1)]
    definitions = {path: describe(api, name_of_base) for path in paths if (api := find(path))}
    if name in definitions:
        return {"definitions": definitions}
    # The names that would do in place of the first part that is not there.
    at = next(index for index, path in enumerate(paths) if path not in definitions) + 1
    parent = resolve(".".join(parts[:at]))
    members = (
        {*dir(parent), *(instance_attributes(parent) if isinstance(parent, type) else ())}
        if parent is not MISSING
        else ()
    )
    rest = parts[at + 1 :]
    siblings = (".".join([*parts[:at], each, *rest]) for each in sorted(members) if not each.startswith("__"))
    # Parts that follow the wrong one must be there too.
    return {"definitions": definitions, "siblings": [each for each in siblings if not rest or find(each)]}


def agreeing(request: dict[str, Any]) -> set[str]:
    from .generate import passing

    return passing(request["revise"]["recordings"], request["seconds"])


def recording_of(name: str, request: dict[str, Any]) -> dict[str, Any] | None:
    revise = request.get("revise") or {"recordings": {}}
    if name not in request["record"] and name not in revise["recordings"]:
        return None
    from .generate import agreed, generate, scored
    from .names import find

    gc.freeze()
    api, seconds = find(name), request["seconds"]
    if api is None:
        return None
    if name in request["record"]:
        return generate(
            api, seconds, request.get("effort", 4), request["testFiles"], request.get("upstream", {}).get(name, {})
        )
    recording = revise["recordings"][name]
    return scored(api, recording, seconds) if revise["task"] == "score" else agreed(recording, seconds)


def main() -> None:
    request = json.load(sys.stdin)
    # PyTorch prints, from C++ too.
    answers = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    # So that a cancelled probe ends the fork that it is waiting for.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    warnings.simplefilter("ignore")
    # A real torch_npu would take the stand-in's place, and an NPU that someone else is waiting for.
    os.environ.update(TORCH_DEVICE_BACKEND_AUTOLOAD="0", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
    os.environ.pop("TORCH_TRANSFER_TO_NPU", None)
    fault = stand_in_fault() if request["record"] or request.get("revise") else None
    torch = importlib.import_module("torch")
    settled = agreeing(request) if not fault and request.get("revise", {}).get("task") == "agree" else set()
    for name in request["names"]:
        answer: dict[str, Any] = {
            "name": name,
            "torch": torch.__version__.partition("+")[0],
            **about(name),
            "fault": fault,
        }
        if (name in answer["definitions"] or name.startswith("torch_npu.")) and not fault and name not in settled:
            try:
                answer["recording"] = recording_of(name, request)
            except Exception:
                # Some of PyTorch's objects raise when they are merely looked at. The other names still get their tests.
                traceback.print_exc()
        print(json.dumps({key: each for key, each in answer.items() if each is not None}), file=answers, flush=True)


if __name__ == "__main__":
    main()
