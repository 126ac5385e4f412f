"""Writes server/src/facts/generated/tags.json: what each release of torch_npu lacks of what its branches have.

Usage: python scripts/facts/tags.py CLONE   (a git clone of torch_npu, with its tags)
"""
import io
import json
import re
import subprocess
import sys
import tarfile
import tempfile
from collections import defaultdict
from pathlib import Path

from npu_names import npu_names

GENERATED = Path(__file__).resolve().parents[2] / "server/src/facts/generated"
FINAL_TAG = re.compile(r"v[\d.]+-pytorch2\.([7-9]|\d\d)\.\d+")
SWITCHES = ("TORCH_TRANSFER_TO_NPU", "TORCH_NPU_DEVICE_CAPABILITY", "use_jit_script")


def git(clone: str, *args: str) -> bytes:
    return subprocess.run(["git", "-C", clone, *args], check=True, stdout=subprocess.PIPE).stdout


def lacked_by(checkout: Path, known: dict[str, list[str]]) -> list[str]:
    own = npu_names(checkout)
    # A submodule that is missing as a whole is listed by its name in its parent.
    names = [".".join(filter(None, ["torch.npu", module, name]))
             for module in known.keys() & own.keys() for name in set(known[module]) - own[module]]
    source = b"".join(file.read_bytes() for file in checkout.rglob("*.py"))
    return [name for name in names if "._" not in name] + [each for each in SWITCHES if each.encode() not in source]


def main(clone: str) -> None:
    known = json.loads((GENERATED / "cuda.json").read_text(encoding="utf-8"))["npu"]
    tags = list(filter(FINAL_TAG.fullmatch, git(clone, "tag", "--sort=version:refname").decode().split()))
    lacking = defaultdict(list)
    for index, tag in enumerate(tags):
        with tempfile.TemporaryDirectory() as folder:
            with tarfile.open(fileobj=io.BytesIO(git(clone, "archive", tag, "torch_npu/*.py"))) as archive:
                archive.extractall(folder, filter="data")
            for name in lacked_by(Path(folder), known):
                lacking[name].append(index)
    groups = defaultdict(list)
    for name, indexes in sorted(lacking.items()):
        groups[tuple(indexes)].append(name)
    table = {"tags": [{"tag": tag, "version": git(clone, "show", f"{tag}:version.txt").decode().strip()} for tag in tags],
             "lacks": [{"tags": indexes, "names": names} for indexes, names in groups.items()]}
    parts = (f'"{key}":[\n' + ",\n".join(map(json.dumps, rows)) + "\n]" for key, rows in table.items())
    (GENERATED / "tags.json").write_text("{" + ",".join(parts) + "}\n", encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1])
