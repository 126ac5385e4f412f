"""Runs generated programs in one process, and prints each one's error, or null. Its argument is a JSON list of sources."""
import json
import sys
import traceback
import warnings
from pathlib import Path
from typing import Optional

import torch


def run(source: str) -> None:
    scope = {"__name__": "program"}
    exec(compile(source, "<program>", "exec"), scope)
    if "test_devices" in scope:
        scope["test_devices"]()
    elif "TestDevices" in scope:
        scope["TestDevices"]("test_devices").debug()


def outcome(source: str) -> Optional[dict]:
    torch.manual_seed(0)
    try:
        run(source)
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == "<program>"]
        return {"lines": lines, "message": f"{type(error).__name__}: {error}"}
    finally:
        torch.set_default_device(None)
    return None


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(json.dumps([outcome(source) for source in json.loads(Path(sys.argv[1]).read_text())]))
