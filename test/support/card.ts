import { execFileSync } from "node:child_process";
import { type Files, Folder } from "./cli";

export const plainPython = execFileSync("python3", ["-c", "import sys; print(sys.executable)"], {
  encoding: "utf8",
}).trim();

/** As much of torch_npu as a run looks at, with the names and shapes that the real one has. */
export const torchNpuOf = (release: string): Files => ({
  "torch_npu/__init__.py": `from . import npu, feature\n__version__ = "${release}.post1"\n`,
  "torch_npu/feature.py": "answer = 1\n",
  "torch_npu/npu/utils.py": 'def get_cann_version(): return "8.5.0"\n',
  "torch_npu/npu/__init__.py": `from . import utils
allocated = 0
def is_available(): return True
def is_initialized(): return allocated > 0
def device_count(): return 1
def get_device_name(index): return "Ascend910B4"
def memory_stats_as_nested_dict(index): return {"allocation": {"all": {"allocated": allocated}}}
`,
});

const torchOf = (release: string, hasCard: boolean): Files => ({
  "torch/testing/_internal/common_utils.py": "from unittest import TestCase, main as run_tests\n",
  "torch/__init__.py": `from types import SimpleNamespace
__version__ = "${release}+cpu"
${hasCard ? "from torch_npu import npu" : ""}
accelerator = SimpleNamespace(current_accelerator=lambda: ${hasCard ? 'SimpleNamespace(type="npu")' : "None"})
class ones:
    def __init__(self, size): pass
    def npu(self): npu.allocated += 1
    def to(self, device): device == "npu" and self.npu()
`,
});

/** Plays a host with a release of PyTorch, and an NPU or none. It needs no real PyTorch, so a run takes a moment. */
export function hostOf(release: string, hasCard = true) {
  return new Folder({ ...torchOf(release, hasCard), ...(hasCard && torchNpuOf(release)) });
}

/** The lines of npukit.toml for an environment on such a host. */
export const environmentOn = (name: string, host: Folder, more = "") => `[environments.${name}]
python = '${plainPython}'
env.PYTHONPATH = '${host.root}'
env.PYTHONDONTWRITEBYTECODE = '1'
${more}
`;
