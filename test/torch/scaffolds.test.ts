import { chmodSync, existsSync } from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { probe } from "../../server/src/features/api/io/probe";
import { Folder } from "../support/cli";
import { sampledScaffolds, scaffoldOf, scaffoldWith } from "../support/scaffolds";
import { hasTorchNpuSource, python, runOnStandin, runTextOnStandin } from "../support/standin";

/** By API: why its file does not pass, and the kinds of mutant that it lets through. */
async function outcomesOf(files: { name: string; text: string }[]) {
  const folder = new Folder({
    "sources.json": JSON.stringify(Object.fromEntries(files.map(({ name, text }) => [name, text]))),
  });
  const run = await runOnStandin(path.join(import.meta.dirname, "run_scaffolds.py"), [folder.path("sources.json")]);
  expect(run.exitCode, run.stderr).toBe(0);
  return JSON.parse(run.stdout);
}

const real = { problems: [], survivors: [] };

describe("with the shipped data", () => {
  test.each([
    ["torch.nn.utils.rnn.PackedSequence", "npu"],
    ["torch.autograd.profiler_util.Kernel.index", "unknown"],
    ["torch.BoolStorage", "npu"],
  ])("%s is looked up, scaffolded, run, and then found to be tested", async (name, device) => {
    const folder = new Folder({ "test/test_other.py": "def test_other():\n    assert [1].index(1) == 0\n" });
    const lookUp = () => JSON.parse(folder.npukit(["api", name, "--tests", "test", "--format", "json"]).stdout);
    expect(lookUp()).toMatchObject({ known: true, tests: [] });

    const file = folder.npukit(["new", name]).stdout.trim();
    expect(folder.npukit(["check", file, "--select", "all", "--format", "json"]).stdout.trim()).toBe("[]");
    expect(await runOnStandin(folder.path(file))).toMatchObject({
      exitCode: 0,
      stderr: expect.stringMatching(/Ran [2-9] tests.*\n\nOK\n?$/),
    });
    expect(lookUp().tests).toContainEqual(expect.objectContaining({ file, use: "direct", asserted: true, device }));
  });

  test("APIs of each kind share a file, with two ranks that are really spawned", async () => {
    const names = "cos nn.Linear Tensor.mul_ optim.SGD.step optim.Adam.step nn.Module.eval distributed.all_reduce";
    const { text, blanks } = scaffoldOf(...names.split(" "));
    expect(blanks).toBe(0);
    expect(await runTextOnStandin(text)).toMatchObject({
      exitCode: 0,
      stderr: expect.stringMatching(/Ran \d+ tests.*\n\nOK\n?$/),
    });
  });

  test("a scaffold catches an NPU kernel that computes something else", async () => {
    const broken = `library = torch.library.Library("aten", "IMPL")
library.impl("cos", torch.sin, "PrivateUse1")
device_type =`;
    const run = await runTextOnStandin(scaffoldOf("torch.cos").text.replace("device_type =", broken));
    expect(run).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("not close") });
  });

  test("the test of torch.is_conj fails if it always says no", async () => {
    const text = scaffoldOf("torch.is_conj").text.replace(
      "device_type =",
      "torch.is_conj = lambda x: False\ndevice_type =",
    );
    expect(await runTextOnStandin(text)).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining("False is not True"),
    });
  });

  test("across the listed APIs, a file compiles, passes unless it has a blank, and kills the mutants that it was recorded to", async () => {
    const files = sampledScaffolds(80);
    const outcomes = await outcomesOf(files);
    const isWrong = ({ name, isStrong, blanks }) =>
      isStrong && blanks === 0
        ? JSON.stringify(outcomes[name]) !== JSON.stringify(real)
        : blanks === 0 && outcomes[name].problems.length > 0;
    expect(files.filter(isWrong).map(({ name }) => [name, outcomes[name]])).toEqual([]);
    expect(files.filter(({ isStrong }) => isStrong).length).toBeGreaterThan(files.length / 2);
  }, 3_600_000);

  test.runIf(hasTorchNpuSource)("files in op-plugin's convention pass too", async () => {
    const names = "abs add gather sort Tensor.mul_ nn.Linear is_conj nn.functional.dropout arange fft.ihfft".split(" ");
    const files = [...names, "optim.Optimizer.state_dict"].map((name) =>
      scaffoldWith({ repository: "op-plugin" }, name),
    );
    const outcomes = await outcomesOf(files);
    for (const { name, isStrong } of files)
      expect(outcomes[name], name).toMatchObject(isStrong ? real : { problems: [] });
    expect(files.filter(({ isStrong }) => isStrong).length).toBeGreaterThan(files.length / 2);
  });
});

describe("with a Python", () => {
  test("a private name is described", () => {
    const name = "torch.distributed.checkpoint.filesystem._StoragePrefix";
    const report = JSON.parse(new Folder().npukit(["api", name, "--python", python, "--format", "json"]).stdout);
    expect(report).toMatchObject({
      known: true,
      kind: "class",
      signature: "(prefix)",
      fields: ["prefix"],
      annotations: { prefix: "str" },
    });
  });

  test("private names get tests that can fail, from a search, a getter and a recipe", async () => {
    const names = ["torch._utils._flatten_dense_tensors", "torch._C._set_warnAlways", "torch._check"];
    const folder = new Folder({ "npukit.toml": `python = ${JSON.stringify(python)}` });
    expect(folder.npukit(["new", ...names, "--out", "test_a.py"])).toMatchObject({
      code: 0,
      stderr: expect.not.stringContaining("TODO"),
    });
    expect(folder.read("test_a.py")).toMatch(/recorded from CPU PyTorch 2\.\d+/);
    const outcomes = await outcomesOf(names.map((name) => ({ name, text: folder.read("test_a.py") })));
    expect(Object.values(outcomes)).toEqual([real, real, real]);
  });

  test.each([[[]], [["--python", python]]])(
    "an error's text is expected only where no NPU kernel raises it: %j",
    (flags) => {
      const folder = new Folder();
      folder.npukit(["new", "torch.dot", "torch.fliplr", "--out", "test_a.py", ...flags]);
      expect(
        folder
          .read("test_a.py")
          .match(/(?<=with self\.)assertRaises.*\n.*?\(/g)
          .map((each) => each.replace(/\s+/g, " ")),
      ).toEqual([
        "assertRaises(RuntimeError): torch.dot(",
        'assertRaisesRegex(RuntimeError, "Input must be >= 2-d"): torch.fliplr(',
      ]);
    },
  );

  test("a name that PyTorch lacks is refused, with the private names that are near", () => {
    const folder = new Folder();
    expect(folder.npukit(["new", "torch._utils._get_device_indx", "--python", python])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('did you mean "torch._utils._get_device_index"'),
    });
    expect(existsSync(folder.path("test"))).toBe(false);
  });

  test("a slip in the middle of a name brings only names that exist", () => {
    const { stdout } = new Folder().npukit([
      "api",
      "torch._utilz._element_size",
      "--python",
      python,
      "--format",
      "json",
    ]);
    const { nearNames } = JSON.parse(stdout);
    expect(nearNames[0]).toBe("torch._utils._element_size");
    expect(nearNames).not.toContain("torch.utils._element_size");
  });

  test("a member that a class has from dict gets a test of what it returns and changes", async () => {
    const name = "torch.autograd.profiler_util.StringTable.pop";
    const folder = new Folder();
    folder.npukit(["new", name, "--python", python, "--out", "test_a.py"]);
    expect(await outcomesOf([{ name, text: folder.read("test_a.py") }])).toEqual({ [name]: real });
  });

  test("an abstract method, a shared dict's and a typed storage's are tested through what really runs", () => {
    const names = [
      "torch.distributed.checkpoint.LoadPlanner.load_bytes",
      "torch.fx.graph._origin_type_map.get",
      "torch.FloatStorage.size",
    ];
    const folder = new Folder({ "npukit.toml": `python = ${JSON.stringify(python)}` });
    folder.npukit(["new", ...names, "--out", "test_a.py"]);
    const audited = folder.npukit(["audit", "test_a.py", "--api", names.join(), "--format", "json"]);
    const killed = JSON.parse(audited.stdout).map(({ mutants }) => [...new Set(mutants.map(({ killed }) => killed))]);
    expect([audited.code, killed]).toEqual([0, [[true], [true], [true]]]);
  });

  test("the search gets past a result that answers to anything or cannot be iterated, and any order of tests", async () => {
    const names = ["torch.fx.Proxy", "torch.utils.data.SubsetRandomSampler", "torch.nn.ReLU"];
    const recordings = [];
    for await (const { recording } of probe(python, { names, record: names, seconds: 120, effort: 1, testFiles: [] }))
      recordings.push(recording);
    expect(recordings.map((each) => each?.killed > 0)).toEqual([true, true, true]);
    expect(recordings[2].survivors ?? []).not.toContainEqual(expect.objectContaining({ kind: "one-answer" }));
  });

  test("an object that raises when it is looked at does not cost the other names their tests", () => {
    const folder = new Folder();
    const names = ["torch.backends.cuda.cufft_plan_cache", "torch._utils._element_size"];
    const { stderr } = folder.npukit(["new", ...names, "--python", python, "--out", "test_a.py"]);
    expect(stderr).not.toContain("could not ask");
    expect(folder.read("test_a.py")).toContain("self.assertEqual(_element_size(");
  });

  test("the files that were once weakest have no survivor in a real audit", () => {
    const names = ["torch.utils.checkpoint.detach_variable", "torch.UntypedStorage.cpu", "torch.nn.LayerNorm"];
    const folder = new Folder({ "npukit.toml": `python = ${JSON.stringify(python)}` });
    folder.npukit(["new", ...names, "torch.nn.Module.register_full_backward_hook", "--out", "test_a.py"]);
    const audits = JSON.parse(folder.npukit(["audit", "test_a.py", "--format", "json"]).stdout);
    expect(audits.flatMap(({ mutants }) => mutants.filter(({ killed }) => !killed))).toEqual([]);
    expect(audits.flatMap(({ lines }) => lines.missed)).toEqual([]);
    expect(audits[1].tests[0].devices).toContain("npu");
    expect(audits[2].dtypesNeverTried).not.toContain("float16");
    expect(folder.read("test_a.py")).not.toMatch(/def test_\w+_\d+\(|assert.*\._[a-z]|TODO/);
  });

  test("a context manager is entered, and a nested class is a class", () => {
    const folder = new Folder();
    const names = ["torch.fx.traceback.preserve_node_meta", "torch._C._distributed_c10d.Backend.Options"];
    folder.npukit(["new", ...names, "--python", python, "--out", "test_a.py"]);
    expect(folder.read("test_a.py")).toMatch(
      /with preserve_node_meta\(.*\):\n +self.assertIs\(has_preserved_node_meta\(\), True/,
    );
    expect(folder.read("test_a.py")).toMatch(/class TestOptions\(TestCase\)[\s\S]*Backend\.Options\(/);
  });

  test("PyTorch's own tests are watched unasked, but not those that the branch itself brought", () => {
    const upstream = `import unittest
import torch
class TestSizes(unittest.TestCase):
    def test_complex(self):
        self.assertEqual(torch._utils._element_size(torch.complex128), 16)
`;
    const written = (path: string) => {
      const folder = new Folder({
        "pytorch/test/test_sizes.py": upstream,
        "work/inner/test/test_sizes.py": upstream,
        "work/npukit.toml": `upstream = "${path}"`,
      });
      folder.run("git", ["init", "-q", "work"]);
      const args = ["new", "torch._utils._element_size", "--python", python, "--out", "work/test_a.py"];
      folder.npukit(args);
      return folder.read("work/test_a.py");
    };
    expect(written("../pytorch")).toContain("_element_size(torch.complex128), 16");
    expect(written("inner")).not.toContain("complex128");
  });

  test("with two Pythons, only what both agree on is asserted", () => {
    // The second is the first, with a PyTorch in which one attribute has another value.
    const folder = new Folder({
      other: `#!/bin/sh
[ "$2" = -m ] || exec ${python} "$@"
exec ${python} -B -c 'import os, runpy
os.environ["TORCH_DEVICE_BACKEND_AUTOLOAD"] = "0"
import torch
torch.autograd.profiler_util.Interval.end = property(lambda self: -7, lambda self, value: None)
runpy.run_module("probe", run_name="__main__")'
`,
    });
    chmodSync(folder.path("other"), 0o755);
    const written = (out: string, ...more: string[]) => {
      folder.npukit(["new", "torch.autograd.profiler_util.Interval", "--python", python, ...more, "--out", out]);
      return folder.read(out);
    };
    expect(written("test_a.py")).toMatch(/assertEqual\(\w+\.end,/);
    const agreed = written("test_b.py", "--python", folder.path("other"));
    expect(agreed).toMatch(/assertEqual\(.*\.start,/);
    expect(agreed).not.toMatch(/assertEqual\(.*\.end,/);
    expect(agreed).toContain("#   a case that fails if `self.end = end` is left out");
  });

  test("one of torch_npu's operators gets arguments that its meta function takes, and one blank", () => {
    const folder = new Folder({
      "op_plugin/config/op_plugin_functions.yaml": "custom:\n  - func: npu_halve(Tensor self, int dim) -> Tensor\n",
      "op_plugin/python/meta/_meta_registrations.py": `import torch
from torch.library import Library, impl
@impl(Library("npu", "IMPL", "Meta"), "npu_halve")
def halve(x, dim):
    torch._check(x.dim() == 3)
    torch._check(x.dtype == torch.int8)
    return x.new_empty(x.shape[0] // 2, *x.shape[1:])
`,
    });
    const file = folder.npukit(["new", "torch_npu.npu_halve", "--python", python]).stdout.trim();
    const text = folder.read(file);
    expect(text.match(/TODO: [^,]*/g)).toEqual(["TODO: the reference function"]);
    expect(text).toContain("((1, 16, 32), torch.int8)");
  });

  test("a context manager's own method is tested by entering it", () => {
    const folder = new Folder();
    folder.npukit(["new", "torch.autograd.no_grad.__exit__", "--python", python, "--out", "test_a.py"]);
    expect(folder.read("test_a.py")).toContain("with torch.autograd.no_grad():");
    expect(folder.read("test_a.py")).not.toContain("TODO");
  });

  test("arguments are taken from an existing test on request", () => {
    const folder = new Folder({ "test_old.py": "import torch\ntorch._utils._element_size(torch.complex128)\n" });
    folder.npukit([
      "new",
      "torch._utils._element_size",
      "--python",
      python,
      "--from-tests",
      "test_old.py",
      "--out",
      "test_a.py",
    ]);
    expect(folder.read("test_a.py")).toContain("self.assertEqual(_element_size(torch.complex128), 16)");
  });

  test("the sandbox allows loopback and its own folder, and a crash or a hang ends only its fork", async () => {
    // The audit events are only judged: no socket is opened.
    const run = await runTextOnStandin(`import os, sys, time
sys.path.insert(0, ${JSON.stringify(path.join(import.meta.dirname, "../../python"))})
from probe.sandbox import NEVER_CALLED, isolated, refusal
assert refusal("socket.connect", (None, ("127.0.0.1", 1)), "/scratch") is None
assert refusal("socket.getaddrinfo", ("elsewhere.invalid", 1), "/scratch") == "the network"
assert refusal("subprocess.Popen", (), "/scratch") == "other processes"
assert all(map(NEVER_CALLED.search, ["torch.hub.load", "torch.distributed.TCPStore", "torch.distributed.rpc.init_rpc"]))
outside = os.path.join(os.path.dirname(__file__), "outside")
assert isolated(lambda: open("inside", "w").write("x"), 20) == 1
assert isolated(lambda: open(outside, "w").write("x"), 20) is None and not os.path.exists(outside)
assert isolated(lambda: os._exit(3), 20) is None
assert isolated(lambda: time.sleep(600), 0.2) is None
`);
    expect(run.exitCode, run.stderr).toBe(0);
  });
});
