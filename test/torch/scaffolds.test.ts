import path from "node:path";
import { expect, test } from "vitest";
import { Folder } from "../support/cli";
import { sampledScaffolds, scaffoldOf } from "../support/scaffolds";
import { runOnStandin, runTextOnStandin } from "../support/standin";

test.each([
  ["torch.nn.utils.rnn.PackedSequence", "npu"],
  ["torch.autograd.profiler_util.Kernel.index", "none"],
  ["torch.BoolStorage", "npu"],
])("%s is looked up, scaffolded, run, and then found to be tested", async (name, device) => {
  const folder = new Folder({ "test/test_other.py": "def test_other():\n    assert [1].index(1) == 0\n" });
  const lookUp = () => JSON.parse(folder.npukit(["api", name, "--tests", "test", "--format", "json"]).stdout);
  expect(lookUp()).toMatchObject({ known: true, tests: [] });

  const file = folder.npukit(["new", name]).stdout.trim();
  expect(folder.npukit(["check", file, "--select", "all", "--format", "json"]).stdout.trim()).toBe("[]");
  expect(await runOnStandin(folder.path(file))).toMatchObject({
    exitCode: 0,
    stderr: expect.stringMatching(/Ran [3-9] tests.*\n\nOK\n?$/),
  });
  expect(lookUp().tests).toContainEqual(expect.objectContaining({ file, use: "direct", asserted: true, device }));
});

test("other APIs of each kind share a file, and need no filling in", async () => {
  const members = (owner: string, names: string) => names.split(" ").map((name) => `${owner}.${name}`);
  const { text, blanks } = scaffoldOf(
    ...members("torch", "cos add cat sort linalg.det nn.ReLU nn.functional.gelu Tensor.mul_ Tensor.T Tensor.numel"),
    ...members("torch", "IntStorage BFloat16Storage ComplexFloatStorage TypedStorage UntypedStorage"),
    ...members("torch.IntStorage", "fill_ clone copy_ cpu resize_ nbytes float"),
    ...members("Kernel", "count duration _replace _make _asdict _fields"),
    ...members("PackedSequence", "count index is_pinned to cuda is_cuda half sorted_indices"),
  );
  expect(blanks).toBe(0);
  expect(await runTextOnStandin(text)).toMatchObject({
    exitCode: 0,
    stderr: expect.stringMatching(/Ran \d\d tests.*\n\nOK\n?$/),
  });
});

test("a scaffold fails until it is filled in", async () => {
  const { text } = scaffoldOf("torch.cumsum");
  expect(await runTextOnStandin(text)).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("TODO: a value for dim"),
  });
  expect(await runTextOnStandin(text.replace(/self\.fail\(.*\)/, "0"))).toMatchObject({ exitCode: 0 });
});

test("a scaffold catches an NPU kernel that computes something else", async () => {
  const broken = `library = torch.library.Library("aten", "IMPL")
library.impl("cos", torch.sin, "PrivateUse1")
device_type =`;
  const run = await runTextOnStandin(scaffoldOf("torch.cos").text.replace("device_type =", broken));
  expect(run).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("not close") });
});

test("across the listed APIs, a scaffold compiles, and passes if and only if it has no blank", async () => {
  const scaffolds = sampledScaffolds(600);
  const folder = new Folder({
    "sources.json": JSON.stringify(Object.fromEntries(scaffolds.map(({ name, text }) => [name, text]))),
  });
  const run = await runOnStandin(path.join(import.meta.dirname, "run_scaffolds.py"), [folder.path("sources.json")]);
  expect(run.exitCode, run.stderr).toBe(0);
  const outcomes = JSON.parse(run.stdout);
  const passes = (name: string) => outcomes[name].ran > 0 && outcomes[name].problems.length === 0;
  const wrong = scaffolds.filter(({ name, blanks }) => passes(name) !== (blanks === 0));
  expect(wrong.map(({ name }) => [name, outcomes[name]])).toEqual([]);
  expect(scaffolds.filter(({ name }) => passes(name)).length).toBeGreaterThan(scaffolds.length / 10);
});
