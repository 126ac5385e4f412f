import { chmodSync, existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { Folder } from "../support/cli";
import { section } from "../support/tables";

const kernelTest = `from torch.autograd.profiler_util import Kernel as K

def test_index():
    kernel = K("名字", 0, 1)
    assert kernel.index("名字") == [0].index(0)
`;

describe("api", () => {
  test("prints the table, in the locale's language", () => {
    const folder = new Folder();
    expect(folder.npukit(["api", "torch.BoolStorage"])).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^2\.12\.0 +✔ +✔ +✘$/m),
    });
    expect(folder.npukit(["api", "torch.BoolStorage"], { env: { LC_ALL: "zh_CN.UTF-8" } }).stdout).toContain(
      "版本    A2",
    );
  });

  test("shows the notes of the checkout that it runs in, or that the configuration names", () => {
    const folder = new Folder({
      "torch-npu/docs/zh/api/native_api/pytorch_2-12-0/torch.md": section("### torch.abs", { note: "本地的说明" }),
      "other/npukit.toml": 'checkout = "../torch-npu"',
    });
    const shows = (cwd: string) => folder.npukit(["api", "torch.abs"], { cwd }).stdout.includes("本地的说明");
    expect(["torch-npu/docs", "other", "."].map(shows)).toEqual([true, true, false]);
  });

  test("lists the tests that use it, as text and as JSON", () => {
    const folder = new Folder({ "test/test_kernel.py": `\uFEFF${kernelTest.replaceAll("\n", "\r\n")}` });
    const args = ["api", "Kernel.index", "--tests", "."];
    expect(folder.npukit(args).stdout).toContain(
      "test/test_kernel.py:5:19  test_index  [direct, asserted, no tensors]",
    );
    expect(JSON.parse(folder.npukit([...args, "--format", "json"]).stdout).tests).toEqual([
      {
        file: "test/test_kernel.py",
        line: 5,
        column: 19,
        test: "test_index",
        use: "direct",
        asserted: true,
        device: "none",
        code: 'assert kernel.index("名字") == [0].index(0)',
      },
    ]);
  });

  test.each([
    [["api", "torch.abs;"], "not a dotted Python name"],
    [["api", "torch.abs", "--tests", "nowhere"], "nowhere: no such file"],
    [["api", "torch.abs", "--tests", "."], "no test files"],
  ])("%j is an error", (args, message) => {
    expect(new Folder().npukit(args)).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
  });
});

describe("new", () => {
  test("writes to the proposed path in the checkout, with the configured header", () => {
    const folder = new Folder({ "torch_npu/npu/__init__.py": "", "npukit.toml": 'license-header = "Ours"' });
    expect(folder.npukit(["new", "Kernel.index"], { cwd: "torch_npu" })).toMatchObject({ code: 0, stderr: "" });
    expect(folder.read("test/autograd/test_kernel_api.py")).toMatch(/^# Ours\n\n"""/);
  });

  test("does not create a configured checkout that is not there", () => {
    const folder = new Folder({ "npukit.toml": 'checkout = "torch-nup"' });
    const stderr = "npukit: torch-nup: no such file or folder\n";
    expect(folder.npukit(["new", "Kernel.index"])).toEqual({ code: 2, stdout: "", stderr });
  });

  test("refuses a misspelt name, unless that is forced", () => {
    const folder = new Folder();
    const args = ["new", "torch.gathr", "--out", "a b/test_新.py"];
    expect(folder.npukit(args)).toEqual({
      code: 2,
      stdout: "",
      stderr: expect.stringMatching(/did you mean "torch\.gather".*--force/),
    });
    expect(folder.npukit([...args, "--force"])).toEqual({
      code: 0,
      stdout: "a b/test_新.py\n",
      stderr: expect.stringMatching(/did you mean "torch\.gather".*\n.*fails until you fill in/),
    });
  });

  test("takes a private name on trust, and runs no Python that is merely on PATH", () => {
    const folder = new Folder({ "bin/python3": '#!/bin/sh\ntouch "$0.ran"\n' });
    chmodSync(folder.path("bin/python3"), 0o755);
    const env = { PATH: `${folder.path("bin")}:${process.env.PATH}` };
    expect(folder.npukit(["new", "torch._stack"], { env })).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("--python"),
    });
    expect(existsSync(folder.path("bin/python3.ran"))).toBe(false);
  });

  test("counts a Python without PyTorch as none, and says so", () => {
    const found = JSON.stringify({ executable: "python", version: "3.11", torch: null, missing: [] });
    const folder = new Folder({ python: `#!/bin/sh\necho '${found}'\n` });
    chmodSync(folder.path("python"), 0o755);
    expect(folder.npukit(["new", "torch.abs", "--python", "./python"])).toMatchObject({
      code: 0,
      stderr: expect.stringMatching(/^Using the shipped data\..*has none/),
    });
    expect(folder.npukit(["new", "torch.neg", "--python", "./pyhton"])).toMatchObject({ code: 2 });
  });

  test("writes into op-plugin, even inside torch_npu", () => {
    const folder = new Folder({ "torch_npu/npu/__init__.py": "", "third_party/op-plugin/op_plugin/config/a.yaml": "" });
    const written = (name: string) => folder.npukit(["new", name], { cwd: "third_party/op-plugin" }).stdout;
    expect(written("torch.abs")).toBe("test/test_base_ops/test_abs.py\n");
    expect(written("torch_npu.npu_silu")).toBe("test/test_custom_ops/test_npu_silu.py\n");
  });

  test("appends to a file as it is saved, and says that the checkout has a test already", () => {
    const before = `\uFEFF${kernelTest.replaceAll("\n", "\r\n")}`;
    const folder = new Folder({ "torch_npu/npu/__init__.py": "", "test/test_kernel.py": before });
    expect(folder.npukit(["new", "Kernel.index", "--append", "test/test_kernel.py"])).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("already has a direct test: test/test_kernel.py:5 (test_index)"),
    });
    expect(folder.read("test/test_kernel.py")).toMatch(/^\uFEFFfrom .*\.index\(0\)\r\n\r\n\r\nclass TestKernel/s);
    expect(folder.npukit(["new", "Kernel.index", "--append", "nowhere.py"]).code).toBe(2);
  });

  test("never overwrites, and writes nothing if one name is refused", () => {
    const folder = new Folder({ "mine.py": "mine" });
    expect(folder.npukit(["new", "torch.abs", "--out", "mine.py"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("already exists"),
    });
    expect(folder.read("mine.py")).toBe("mine");
    expect(folder.npukit(["new", "torch.abs", "not a name"]).code).toBe(2);
    expect(existsSync(folder.path("test"))).toBe(false);
  });
});
