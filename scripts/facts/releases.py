"""Writes data/generated/releases.json: the names of pytorch.json that each other release of PyTorch lacks.

Usage: python scripts/facts/releases.py PYTHON...   (one interpreter for each release)
"""

import importlib
import inspect
import json
import subprocess
import sys
import warnings
from pathlib import Path

GENERATED = Path(__file__).resolve().parents[2] / "data/generated"


def has_member(owner: type, name: str) -> bool:
    """A property of one release is often a plain attribute of each instance in another."""
    codes = [getattr(member, "__code__", None) for base in owner.__mro__ for member in vars(base).values()]
    is_used = any(name in code.co_names for code in codes if inspect.iscode(code))
    return name in dir(owner) or name in getattr(owner, "__annotations__", ()) or is_used


def missing_head(name: str) -> "str | None":
    """The shortest start of a dotted name that is not there. None if all is, or if this build cannot tell."""
    parts = name.split(".")
    value: object = importlib.import_module(parts[0])
    for count in range(2, len(parts) + 1):
        head, leaf = ".".join(parts[:count]), parts[count - 1]
        if inspect.isclass(value) and has_member(value, leaf):
            return None
        try:
            value = getattr(value, leaf)
            continue
        except AttributeError:
            pass
        except Exception:
            return None
        try:
            value = importlib.import_module(head)
        except ModuleNotFoundError as error:
            # Another package, such as onnxscript, may be what is missing.
            return head if head.startswith(error.name or "?") else None
        except Exception:
            return None
    return None


def probe() -> None:
    warnings.simplefilter("ignore")
    import torch

    known = json.loads((GENERATED / "pytorch.json").read_text(encoding="utf-8"))
    definitions, aliases = known["definitions"], known["aliases"]
    names = [name for name in [*definitions, *aliases] if name.startswith("torch.")]
    # The catalog records a tensor's method on the class that defines it, which a release may change.
    names += [name.replace("_C.TensorBase", "Tensor") for name in names if name.startswith("torch._C.TensorBase.")]
    print(json.dumps({"torch": torch.__version__, "lacks": sorted({missing_head(name) or "" for name in names} - {""})}))


def ask(python: str) -> "dict[str, list[str]]":
    found = json.loads(subprocess.check_output([python, "-B", __file__, "--probe"]).splitlines()[-1])
    return {".".join(found["torch"].split(".")[:2]): found["lacks"]}


def main(pythons: "list[str]") -> None:
    lacks = {line: names for python in pythons for line, names in ask(python).items()}
    own = ".".join(json.loads((GENERATED / "pytorch.json").read_text(encoding="utf-8"))["torch"].split(".")[:2])
    if own not in lacks:
        sys.exit(f"One of the interpreters must have PyTorch {own}: what it seems to lack is a blind spot of the probe.")
    table = {line: [name for name in names if name not in lacks[own]] for line, names in lacks.items()}
    (GENERATED / "releases.json").write_text(json.dumps({"format": 1, "lacks": table}, indent=0) + "\n")


if __name__ == "__main__":
    probe() if sys.argv[1:] == ["--probe"] else main(sys.argv[1:])
