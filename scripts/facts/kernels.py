"""Writes server/src/facts/generated/kernels.json: the NPU kernels, the devices that each takes, and autocast.

    python scripts/facts/kernels.py OP_PLUGIN TORCH_NPU

Both are checkouts. It needs PyYAML, and PyTorch's newest supported release, which says what decomposes.
"""

from __future__ import annotations

import json
import re
import sys
from pathlib import Path
from typing import Any

import torch
import torchgen
import yaml  # ty: ignore[unresolved-import]

OUTPUT = Path(__file__).resolve().parents[2] / "server/src/facts/generated/kernels.json"
OLDEST, OPEN_END = 7, 99
COMPOSITES = ("CompositeImplicitAutograd", "CompositeExplicitAutograd", "CompositeExplicitAutogradNonFunctional")

# With no check in its wrapper, the kernel reads a CPU index on some versions of CANN: IndexFillKernelNpuOpApi.cpp.
READS_INDEX_ON_HOST = ("index_fill", "index_fill_")


def name_of(entry: str | dict[str, Any]) -> str:
    return (entry if isinstance(entry, str) else entry["func"]).split("(")[0]


def minors_of(written: str | list[str]) -> set[int]:
    """The x of each release 2.x. A list is a range, and a string names releases one by one."""
    if written == "all_version":
        return set(range(OPEN_END + 1))
    names = written if isinstance(written, list) else written.split(",")
    minors = [OPEN_END if name == "newest" else int(name.split(".")[1]) for name in names]
    return set(range(minors[0], minors[1] + 1) if isinstance(written, list) else minors)


def npu_kernels(plugin: dict[str, Any], native: dict[str, Any], sources: Path) -> dict[str, list[str]]:
    minors: dict[str, set[int]] = {}
    for entry in plugin["official"] + plugin["autograd"]:
        for key in ("acl_op", "op_api"):
            minors.setdefault(name_of(entry), set()).update(minors_of(entry[key]) if key in entry else ())
    by_hand = re.findall(r'm\.impl\("([\w.]+)"', (sources / "BinaryOps.cpp").read_text(encoding="utf-8"))
    minors.update({name: minors_of("all_version") for name in [*map(name_of, native["supported"]), *by_hand]})
    spans = {name: (max(min(each), OLDEST), max(each)) for name, each in minors.items() if each and max(each) >= OLDEST}
    return {name: [f"2.{x}" for x in span if x != OPEN_END] for name, span in sorted(spans.items())}


def device_rules(plugin: dict[str, Any], native: dict[str, Any], sources: Path) -> dict[str, str]:
    """What each kernel does with tensors on several devices. The static rules and the stand-in both go by this.

    same          its wrapper refuses them, scalars too (gen_device_check in torchnpugen/utils.py)
    broadcast     a CPU tensor with no dimensions may join any
    comparison    the same, but Ascend 950 moves any CPU operand itself
    host          whether its index may be on the CPU depends on the version of CANN
    """
    text = (Path(torchgen.__path__[0]) / "packaged/ATen/native/native_functions.yaml").read_text(encoding="utf-8")
    # Only a comment tells which of PyTorch's operators leave the check to their TensorIterator.
    entries = yaml.safe_load(re.sub(r"NoCheck +# TensorIterator", "TensorIterator", text))
    upstream = {name_of(entry): entry for entry in entries}
    files = (each.read_text(encoding="utf-8") for each in sources.glob("*.cpp"))
    on_950 = {name for each in files if "is_ascend950_path" in each for name in re.findall(r"^at::Tensor (\w+)\(", each, re.M)}
    rules = {}
    for entry in plugin["official"] + native["supported"]:
        name = name_of(entry)
        # Indices may be on the CPU.
        if name not in upstream or "Tensor?[]" in upstream[name]["func"]:
            continue
        packet, check = name.partition(".")[0], upstream[name].get("device_check")
        if packet in READS_INDEX_ON_HOST:
            rules[name] = "host"
        elif check == "TensorIterator" or "pointwise" in upstream[name].get("tags", ""):
            rules[name] = "comparison" if packet.rstrip("_") in on_950 else "broadcast"
        elif check is None and (isinstance(entry, str) or "device_check" not in entry):
            rules[name] = "same"
    return dict(sorted(rules.items()))


def cpu_fallbacks(kernels: dict[str, list[str]]) -> list[str]:
    has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key
    return sorted(
        name.removeprefix("aten::")
        for name in torch._C._dispatch_get_all_op_names()
        if name.startswith("aten::")
        and name.removeprefix("aten::") not in kernels
        and has_kernel(name, "CPU")
        and not any(has_kernel(name, key) for key in COMPOSITES)
    )


def autocast_policies(sources: Path) -> dict[str, str]:
    text = (sources / "AutoCastOps.cpp").read_text(encoding="utf-8")
    plain = [re.split(r",\s*", each) for each in re.findall(r"^\s*KERNEL_PRIVATEUSEONE\((.*)\)", text, re.MULTILINE)]
    policies = {".".join(name): policy for *name, policy in plain}
    policies.update(dict.fromkeys(re.findall(r'ADD_NS\(\w+\),\s*"([\w.]+)"', text), "fp32"))
    policies.update(dict.fromkeys(re.findall(r"&(\w+)_banned", text), "banned"))
    return dict(sorted(policies.items()))


def main(op_plugin: Path, torch_npu: Path) -> None:
    sources = torch_npu / "torch_npu/csrc/aten"
    plugin = yaml.safe_load((op_plugin / "op_plugin/config/op_plugin_functions.yaml").read_bytes())
    native = yaml.safe_load((sources / "npu_native_functions.yaml").read_bytes())
    kernels = npu_kernels(plugin, native, sources)
    tables = {
        "source": {"torch": torch.__version__, "torchNpu": (torch_npu / "version.txt").read_text().split()[0]},
        "npuKernels": kernels,
        "devices": device_rules(plugin, native, op_plugin / "op_plugin/ops/opapi"),
        "cpuFallbacks": cpu_fallbacks(kernels),
        "custom": sorted({name_of(entry).split(".")[0] for entry in plugin["custom"] + native["custom"]}),
        "autocast": autocast_policies(sources),
    }
    # One record a line, so that a diff shows what a new release changed.
    text = re.sub(r"\[\s+(\"2\.[^]]*?)\s+]", lambda span: f"[{''.join(span[1].split())}]", json.dumps(tables, indent=1))
    OUTPUT.write_text(f"{text}\n", encoding="utf-8")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
