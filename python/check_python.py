"""Prints, as JSON, what this Python has of all that a dry run needs. With `build`, compiles the stand-in instead."""

import ctypes
import importlib.util
import json
import os
import re
import shutil
import sys


def torch_version() -> "str | None":
    """Importing PyTorch would take seconds, and would load an installed torch_npu."""
    spec = importlib.util.find_spec("torch")
    if spec is None or spec.origin is None:
        return None
    with open(os.path.join(os.path.dirname(spec.origin), "version.py"), encoding="utf-8") as file:
        written = re.search(r"""__version__ = ["'](.*)["']""", file.read())
    return written.group(1) if written else None


def describe() -> "dict[str, object]":
    torch = torch_version()
    debugpy = importlib.util.find_spec("debugpy")
    found: dict[str, object] = {
        "executable": sys.executable,
        "version": "{}.{}".format(*sys.version_info),
        "torch": torch,
        "isConda": os.path.isdir(os.path.join(sys.prefix, "conda-meta")),
        "prefix": sys.prefix,
        "missing": [name for name in ("numpy", "setuptools") if importlib.util.find_spec(name) is None],
        "debugpy": debugpy.origin if debugpy else None,
    }
    if torch and sys.version_info >= (3, 9):
        from npukit_standin import build

        found.update(isBuilt=build.library_path().exists(), hasCompiler=bool(shutil.which(build.compiler()[0])))
    return found


if __name__ == "__main__":
    sys.path[0] = os.path.join(os.path.dirname(os.path.abspath(__file__)), "standin")
    if sys.argv[1:] == ["build"]:
        os.environ["TORCH_DEVICE_BACKEND_AUTOLOAD"] = "0"
        sys.path.append(sys.path.pop(0))
        from npukit_standin import build

        library = build.build()
        try:
            ctypes.CDLL(str(library))
        except OSError:
            # The compiler's C++ library may be newer than this Python's. The next run must try again.
            library.unlink()
            raise
    else:
        print(json.dumps(describe()))
