import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { Folder, type RunOptions, repository } from "../support/cli";
import { hasTorchNpuSource, python } from "../support/standin";

const read = (name: string) => readFileSync(path.join(import.meta.dirname, name), "utf8");
const wanted = (name: string) => /_is_(\w+)$/.exec(name)?.[1].replace("_", "-") ?? "passed";
const unit = (imports: string, body: string) => `${imports}
import unittest
class T(unittest.TestCase):
    def test_a(self):
        ${body}
unittest.main()
`;

function dryRun(folder: Folder, file = "test_a.py", more: string[] = [], options?: RunOptions) {
  const { code, stdout } = folder.npukit(
    ["run", file, "--dry-run", "--python", python, "--format", "json", ...more],
    options,
  );
  return { code, ...JSON.parse(stdout)[0] };
}

test("from the installed package, each check of the device has its status and its operators", () => {
  const folder = new Folder({ "package.json": "{}", "test_a.py": read("device_checks.py") });
  const tarball = folder
    .run("npm", ["pack", "--silent", "--ignore-scripts", repository])
    .stdout.trim()
    .split("\n")
    .at(-1);
  expect(folder.run("npm", ["install", "--offline", `./${tarball}`]).code).toBe(0);
  const flags = ["--dry-run", "--python", python, "--format", "json"];
  const [report] = JSON.parse(folder.run("node_modules/.bin/npukit", ["run", "test_a.py", ...flags]).stdout);
  const tests = Object.fromEntries(report.tests.map((each) => [each.name, each]));

  expect(report.tests).toHaveLength(read("device_checks.py").match(/def test_/g).length);
  expect(report.tests.filter(({ name, status }) => status !== wanted(name))).toEqual([]);
  expect(tests).toMatchObject({
    test_stays_on_cpu: { npuOperators: [], touchedNpu: false },
    test_adds: { npuOperators: expect.arrayContaining(["aten::add"]), cpuFallbacks: [], touchedNpu: true },
    test_falls_back: { cpuFallbacks: ["aten::lgamma"] },
    test_layers_agree_with_the_cpu: { cpuFallbacks: [] },
    test_only_a_stream: { npuOperators: [], touchedNpu: true },
    test_looks_at_a_fixture: { npuOperators: [], touchedNpu: true },
    test_hccl: { npuOperators: expect.arrayContaining(["c10d::allreduce_"]) },
    test_a_gap_in_a_worker_is_not_modelled: { notModelled: ["torch_npu.npu_rms_norm"], failures: [] },
    test_a_kernel_that_falls_back_inside: {
      cpuFallbacks: [
        "aten::_upsample_bilinear2d_aa_backward",
        "aten::adaptive_max_pool3d",
        "aten::adaptive_max_pool3d_backward",
        "aten::scatter_reduce",
        "aten::var",
      ],
    },
    test_a_kernel_that_does_not: { cpuFallbacks: [] },
  });
  const doubted = report.tests.filter(({ doubts }) => doubts.length > 0).map(({ name, doubts }) => [name, ...doubts]);
  expect(doubted).toEqual([
    ["test_layers_agree_with_the_cpu", expect.stringContaining("aten::gru (float32)")],
    ["test_complex32", expect.stringContaining("complex32")],
    ["test_nine_dimensions", expect.stringContaining("more than 8 dimensions")],
  ]);
  expect([report.dryRun, report.log, existsSync(folder.path(".npukit"))]).toEqual([true, null, false]);
});

test("the terminal labels a dry run, and says what stayed on the CPU or fell back to it", () => {
  const folder = new Folder({ "test_a.py": read("device_checks.py"), "npukit.toml": `python = "${python}"\n` });
  const { code, stdout } = folder.npukit(["run", "test_a.py", "--dry-run", "-k", "*test_[sf][ta][al]*"]);
  expect([code, ...stdout.split("\n").map((line) => line.replace(/ {2,}/g, "|"))]).toEqual([
    0,
    "test_a.py: [dry run] TestDevice.test_falls_back: falls back to the CPU: aten::lgamma",
    "test_a.py: [dry run] TestDevice.test_stays_on_cpu: never touched the NPU",
    "Release|Environment|Result|Detail",
    expect.stringMatching(/^2\.\S+\|dry run\|passed\|2 passed$/),
    "",
  ]);
});

test.runIf(process.platform === "linux")(
  "Python does not abort as it ends while autograd's thread frees its task",
  () => {
    // On one core, the script keeps the interpreter's lock from the end of `backward` to its own.
    const folder = new Folder({
      "test_a.py": `import os, sys, time, torch
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
sys.setswitchinterval(10)
x = torch.ones(1, device="npu", requires_grad=True)
torch.autograd.Variable._execution_engine.run_backward((x * x,), (torch.ones_like(x),), False, False, (x,), True, False)
del x
end = time.monotonic() + 0.05
while time.monotonic() < end:
    pass
`,
    });
    expect(folder.run(python, [path.join(repository, "test/standin/run.py"), "test_a.py"]).code).toBe(0);
  },
);

test.each([
  ["in its only test", unit("import torch_npu", "torch_npu.npu_fast_gelu(None)")],
  ["as it is imported", unit("import torch_npu; torch_npu.npu_fast_gelu(None)", "pass")],
  ["under pytest", "import torch_npu\ndef test_a(): torch_npu.npu_fast_gelu(None)\n"],
])("a file that calls a custom kernel %s is not modelled", (_, text) => {
  const report = dryRun(new Folder({ "test_a.py": text }));
  expect(report).toMatchObject({ code: 2, verdict: "not-modelled", detail: expect.stringContaining("npu_fast_gelu") });
});

test("with op-plugin, a test of its operators goes on until it needs their values", () => {
  const folder = new Folder({
    "test/test_a.py": read("operator_checks.py"),
    "op_plugin/config/op_plugin_functions.yaml": `custom:
  - func: npu_halves(Tensor self, int dim=-1) -> (Tensor, Tensor)
    op_api: all_version
  - func: npu_bump_(Tensor(a!) self) -> Tensor(a!)
  - func: npu_shapeless(Tensor self) -> Tensor
symint:
  - func: npu_elsewhere(Tensor self) -> Tensor
`,
    "op_plugin/ops/atb/Fill.cpp": `TORCH_LIBRARY_FRAGMENT(atb, m) {
  m.def(
      "_npu_fill(Tensor lengths, *,"
      " Tensor(a!) out) -> ()");
  m.def("npu_load(Tensor cache) -> Tensor");
}
`,
    "op_plugin/python/atb/_atb_ops.py": "API_LIST = [\n    '_npu_fill',\n]\nATB_API_LIST = ['npu_load']\n",
    "op_plugin/python/atb/_atb_meta_registrations.py": `from torch.library import Library, impl
impl(Library("atb", "IMPL", "Meta"), "npu_load")(lambda cache: cache[0])
`,
    "op_plugin/python/meta/_meta_registrations.py": `import torch
from torch.library import Library, impl
m = Library("npu", "IMPL", "Meta")
@impl(m, "npu_halves")
def halves(x, dim=-1):
    torch._check(x.size(dim) % 2 == 0, lambda: "the size is odd")
    return tuple(torch.empty_like(each) for each in x.chunk(2, dim))
`,
  });
  const { tests } = dryRun(folder, "test/test_a.py");
  expect(tests).toHaveLength(read("operator_checks.py").match(/def test_/g).length);
  expect(tests.filter(({ name, status }) => status !== wanted(name))).toEqual([]);
  expect(Object.fromEntries(tests.map((each) => [each.name, each]))).toMatchObject({
    test_comparing_is_not_modelled: {
      notModelled: ["torch_npu.npu_halves"],
      shapesChecked: ["torch_npu.npu_halves"],
      doubts: [],
    },
    test_atb_is_not_modelled: { shapesChecked: ["torch_npu.atb.npu_load", "torch_npu._npu_fill"] },
    test_comparing_other_shapes_is_not_modelled: { doubts: [expect.stringContaining("(2, 2), (2, 4) mismatch")] },
    test_comparing_other_dtypes_is_not_modelled: { doubts: [expect.stringContaining("'dtype' do not match")] },
    test_what_the_meta_function_refuses_is_not_modelled: { doubts: [expect.stringContaining("the size is odd")] },
  });
});

test("the hardware and TORCH_NPU_FALLBACK_CPU_DISABLE change what is refused", () => {
  const body = `dist.init_process_group("hccl", store=dist.HashStore(), rank=0, world_size=1)
        dist.all_reduce(torch.ones(1).double().npu())
        assert (torch.ones(2).npu() == torch.ones(2)).all() and "950" in torch.npu.get_device_name()
        self.assertRaisesRegex(RuntimeError, "CPU fallback is disabled", torch.lgamma, torch.ones(1).npu())`;
  const folder = new Folder({
    "test_a.py": unit("import torch, torch.distributed as dist", body),
    "npukit.toml": 'hardware = "950DT"\n',
  });
  const { tests } = dryRun(folder, "test_a.py", [], { env: { TORCH_NPU_FALLBACK_CPU_DISABLE: "1" } });
  expect(tests).toMatchObject([{ status: "passed", failures: [] }]);
});

test("a checkout's own Python runs, as far as it needs no native code", () => {
  const folder = new Folder({
    "test/test_a.py": `import unittest, torch, torch_npu
class T(unittest.TestCase):
    def test_a(self): self.assertEqual([torch.npu.cards(), torch.npu.root()], ["2 cards", 2])
    def test_b(self): self.assertEqual(torch.npu.cards(), "8 cards")
    def test_c(self): torch_npu.npu.extras.heat()
    def test_d(self): self.assertIs(torch_npu.npu.extras.runtime(), torch_npu.npu.extras.runtime())
unittest.main()
`,
    "torch_npu/__init__.py": "",
    "torch_npu/testing/__init__.py": "",
    "torch_npu/npu/__init__.py":
      "import no_such_driver\nfrom .extras import cards\nfrom ._leaky import *\ndef root(): return math.sqrt(4)\n",
    "torch_npu/npu/_leaky.py": "import math\n",
    "torch_npu/npu/extras.py": `import torch_npu
def device_count(): return torch_npu._C._count_cards()
def cards(): return f"{device_count()} cards"
def heat(): return torch_npu._C._heat()
def runtime(): return torch_npu._C._runtime
`,
  });
  expect(dryRun(folder, "test/test_a.py").tests).toMatchObject([
    { status: "passed" },
    { status: "failed" },
    { status: "not-modelled", notModelled: ["torch_npu._C._heat"] },
    { status: "passed" },
  ]);
});

test("a failure goes to the method that its test was generated from, which -k selects exactly", () => {
  const folder = new Folder({ "test_a.py": read("verdicts/test_similar_names.py") });
  const { tests } = dryRun(folder, "test_a.py", ["-k", "test_add"]);
  expect(tests.map(({ name, source, status }) => [name, source.test, status])).toEqual([
    ["test_add_n_1", "test_add", "passed"],
    ["test_add_n_2", "test_add", "failed"],
  ]);
});

test("an installed torch_npu, which would want a card, is not loaded", () => {
  const folder = new Folder({
    "test_a.py": unit("import torch", "torch.ones(1).npu()"),
    "torch_npu.py": "raise ImportError('beside the test')\n",
    "site/torch_npu/__init__.py": "raise ImportError('libhccl.so: cannot open shared object file')\n",
    "site/torch_npu-2.7.1.dist-info/METADATA": "Name: torch_npu\nVersion: 2.7.1\n",
    "site/torch_npu-2.7.1.dist-info/entry_points.txt": "[torch.backends]\ntorch_npu = torch_npu:_autoload\n",
  });
  expect(
    dryRun(folder, "test_a.py", [], { env: { PYTHONPATH: folder.path("site"), TORCH_DEVICE_BACKEND_AUTOLOAD: "0" } })
      .verdict,
  ).toBe("passed");
});

test("torch_npu.testing comes from the file's checkout, else the setting's, else it is asked for", () => {
  const text = unit("from torch_npu.testing import origin", "self.fail(origin)");
  const folder = new Folder({
    "test_a.py": text,
    "own/test/test_a.py": text,
    "own/torch_npu/__init__.py": "",
    "own/torch_npu/testing/__init__.py": "origin = 'own'\n",
    "named/torch_npu/testing/__init__.py": "origin = 'named'\n",
  });
  expect(dryRun(folder)).toMatchObject({
    code: 2,
    verdict: "unavailable",
    detail: expect.stringContaining("`checkout`"),
  });
  folder.write({ "npukit.toml": 'checkout = "named"\n' });
  const origins = ["test_a.py", "own/test/test_a.py"].map((file) => dryRun(folder, file).tests[0].failures[0].message);
  expect(origins).toEqual(["AssertionError: named", "AssertionError: own"]);
  expect(existsSync(folder.path("own/torch_npu/testing/__pycache__"))).toBe(false);
});

test.skipIf(!hasTorchNpuSource)("the real transfer_to_npu and create_common_tensor work", () => {
  // Under transfer, the test kit of PyTorch 2.10 and earlier compares the capability, which is None unless it is set.
  const imports = `import os; os.environ.update(TORCH_TRANSFER_TO_NPU="1", TORCH_NPU_DEVICE_CAPABILITY="8.0")
import numpy, torch
from torch_npu.testing.common_utils import create_common_tensor`;
  const body =
    "host, device = create_common_tensor([numpy.float16, 3, (2, 2)], 0, 1); assert host.cuda().equal(device)";
  const folder = new Folder({
    "test_a.py": unit(imports, body),
    "npukit.toml": `checkout = "${process.env.TORCH_NPU_SOURCE}"\n`,
  });
  expect(dryRun(folder).verdict).toBe("passed");
});

test("a missing piece gets one message, with the command that installs it", () => {
  const folder = new Folder({
    "test_a.py": unit("", "pass"),
    "old/torch/__init__.py": "",
    "old/torch/version.py": "__version__ = '2.6.0'\n",
  });
  execFileSync(python, ["-m", "venv", "--without-pip", folder.path("bare")]);
  const detail = (program: string, env = {}) => {
    const report = dryRun(folder, "test_a.py", ["--python", program], { env });
    expect([report.code, report.verdict]).toEqual([2, "unavailable"]);
    return report.detail;
  };
  expect(detail("bare/bin/python")).toMatch(
    /has none\. Install it with: '.*bare\/bin\/python' -m pip install 'torch>=2\.7\.1' numpy/,
  );
  expect(detail(python, { PYTHONPATH: folder.path("old") })).toMatch(/has 2\.6\.0\. Install it with: /);
  expect(detail(python, { CXX: "no-such-c++", XDG_CACHE_HOME: folder.path("cache") })).toMatch(
    /no-such-c\+\+ .*install g\+\+/,
  );
  expect(detail("no-such-python")).toMatch(/^The Python no-such-python was not found/);
});
