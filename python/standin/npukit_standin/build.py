"""Compiles the native half into the user's cache, once for each build of PyTorch."""

from __future__ import annotations

import hashlib
import importlib.util
import os
import shlex
import subprocess
import sys
from pathlib import Path

SOURCES = Path(__file__).resolve().parent / "csrc"


def cache_folder() -> Path:
    usual = Path.home() / ("Library/Caches" if sys.platform == "darwin" else ".cache")
    return Path(os.environ.get("XDG_CACHE_HOME") or usual) / "npukit"


def compiler() -> list[str]:
    return shlex.split(os.environ.get("CXX") or "c++")


def library_path() -> Path:
    spec = importlib.util.find_spec("torch")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("No module named 'torch'", name="torch")
    torch = Path(spec.origin).resolve().parent
    digest = hashlib.sha256(os.fsencode(torch))
    for file in [torch / "version.py", *sorted(SOURCES.iterdir())]:
        digest.update(file.read_bytes())
    return cache_folder() / f"standin-{digest.hexdigest()[:16]}.so"


def build() -> Path:
    library = library_path()
    if library.exists():
        return library
    import torch
    from torch.utils.cpp_extension import include_paths, library_paths

    library.parent.mkdir(parents=True, exist_ok=True)
    # Another run may be building too, and neither may load half a file.
    part = library.with_suffix(f".{os.getpid()}.part")
    flags = [
        "-O0",
        "-w",
        "-Wfatal-errors",
        "-shared",
        "-fPIC",
        f"-D_GLIBCXX_USE_CXX11_ABI={int(torch.compiled_with_cxx11_abi())}",
    ]
    paths = [*(f"-I{each}" for each in include_paths()), *(f"-L{each}" for each in library_paths())]
    source = str(SOURCES / "backend.cpp")
    arguments = [*flags, source, "-o", str(part), *paths, "-ltorch_cpu", "-lc10"]
    # gcc 9 has no -std=c++20, which only the headers of newer releases need.
    older = subprocess.run([*compiler(), "-std=c++17", *arguments], stderr=subprocess.DEVNULL)
    if older.returncode != 0:
        subprocess.run([*compiler(), "-std=c++20", *arguments], check=True)
    return part.replace(library)
