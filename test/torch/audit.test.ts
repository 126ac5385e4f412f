import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { auditFile } from "../../server/src/features/audit/io/audit";
import { configIn } from "../../server/src/workspace/config/load";
import { Folder } from "../support/cli";
import { python } from "../support/standin";

const read = (name: string) => readFileSync(path.join(import.meta.dirname, "audits", name), "utf8");

function audit(text: string, ...more: string[]) {
  const ran = new Folder({ "test_a.py": text }).npukit(["audit", "test_a.py", "--python", python, ...more]);
  return { ...ran, apis: more.includes("json") && ran.stdout ? JSON.parse(ran.stdout) : [] };
}

const survivors = ({ mutants }) => mutants.filter(({ killed }) => !killed).map(({ name }) => name);

test("each weak test lets the mutants through that it cannot see", () => {
  const { code, apis } = audit(read("test_weak.py"), "--format", "json");
  const found = Object.fromEntries(apis.map((each) => [each.api.split(".").at(-1), each]));
  expect(code).toBe(1);
  expect(survivors(found.add)).toEqual(["returns-input", "ignores-argument:alpha"]);
  expect(survivors(found.cosh)).toEqual(["returns-input", "five-percent-off", "one-element-wrong", "result-on-cpu"]);
  expect(survivors(found.tanh)).toEqual(["wrong-gradient"]);
  expect(survivors(found.sort)).toEqual(["one-element-wrong:1"]);
  expect(survivors(found.mul_)).toContain("does-nothing");
  expect(survivors(found.Softplus)).toEqual(
    expect.arrayContaining(["__init__:ignores-argument:beta", "forward:five-percent-off"]),
  );
  expect(survivors(found.detach_variable)).toContain("returns-input");
  expect(survivors(found.preserve_node_meta)).toContain("does-nothing:context");
  expect(survivors(found.nbytes)).toEqual(["fails-on-npu"]);
  expect([found.erf.tests, found.erf.mutants]).toEqual([[], []]);

  expect(found.cosh).toMatchObject({
    tests: [{ name: "TestWeak.test_wide_tolerance", line: 29, direct: true, devices: ["cpu", "npu"] }],
    lines: null,
    dtypesNeverTried: expect.arrayContaining(["float16"]),
  });
  expect(found.Softplus.parametersNeverGiven).toEqual(["threshold"]);
  expect(found.preserve_node_meta.lines.run).toBe(0);
  const [missed] = found.detach_variable.lines.missed;
  expect(readFileSync(missed.file, "utf8").split("\n")[missed.line - 1].trim()).toBe("x = inp.detach()");
});

test("a strong file has no survivor, and each mutant has all the tests that kill it", async () => {
  const folder = new Folder({ "test_a.py": read("test_strong.py") });
  const counted: number[] = [];
  const options = { python, everyKiller: true, onMutant: (done) => counted.push(done) };
  const { apis } = await auditFile(folder.path("test_a.py"), await configIn(folder.path(".")), options);
  expect(apis.flatMap(survivors)).toEqual([]);
  expect(counted).toEqual(apis.flatMap(({ mutants }) => mutants).map((_, index) => index));
  const killers = Object.fromEntries(apis[1].mutants.map(({ name, killedBy }) => [name, killedBy]));
  expect(killers).toMatchObject({
    "does-nothing": ["TestStrong.test_detaches", "TestStrong.test_refuses_a_list"],
    "swallows-errors": ["TestStrong.test_refuses_a_list"],
  });
  expect(apis[1].lines).toMatchObject({ missed: [] });
  expect(existsSync(folder.path(".npukit"))).toBe(false);
});

test("the terminal has a sentence for each survivor, on the line of the call", () => {
  const { code, stdout } = audit(read("test_weak.py"), "--api", "torch.add");
  expect([code, stdout]).toEqual([
    1,
    expect.stringContaining("test_a.py:24: warning: The tests still pass if `alpha` is ignored."),
  ]);
  expect(audit(read("test_strong.py"), "--api", "torch.sub").code).toBe(0);
});

test("a mutant that hangs a test is ended, and counts as killed", () => {
  const text = `import unittest
import torch
class T(unittest.TestCase):
    def test_a(self):
        while torch.is_tensor(1) is not False:
            pass
unittest.main()
`;
  const [{ mutants }] = audit(text, "--api", "torch.is_tensor", "--format", "json").apis;
  expect(mutants.find(({ name }) => name === "does-nothing").killedBy).toEqual(["T.test_a"]);
});

test("two APIs that share their source each have the lines that they ran", () => {
  const text = `import unittest
import torch
class T(unittest.TestCase):
    def test_a(self):
        self.assertEqual(torch.nn.Dropout1d(0.25).p, 0.25)
        self.assertRaises(ValueError, torch.nn.Dropout2d, 2)
unittest.main()
`;
  const { apis } = audit(text, "--api", "torch.nn.Dropout1d,torch.nn.Dropout2d", "--format", "json");
  const ran = apis.map(({ lines }) => lines.covered.map(({ source }) => source).join("\n"));
  expect(ran.map((each) => [each.includes("self.p = p"), each.includes("raise")])).toEqual([
    [true, false],
    [false, true],
  ]);
});

test("two names of one method each have its calls, and a closure's lines count when they run later", () => {
  const text = `import unittest
import torch
from torch.fx._utils import lazy_format_graph_code
class T(unittest.TestCase):
    def test_mode(self):
        self.assertFalse(torch.nn.Linear(1, 1).eval().training)
    def test_text(self):
        self.assertIn("TRACED GRAPH", str(lazy_format_graph_code("g", torch.fx.symbolic_trace(torch.nn.ReLU()))))
unittest.main()
`;
  const names = "torch.nn.Module.eval,torch.nn.Linear.eval,torch.fx._utils.lazy_format_graph_code";
  const [inner, outer, lazy] = audit(text, "--api", names, "--format", "json").apis;
  expect(inner.tests).toMatchObject([{ name: "T.test_mode", direct: true }]);
  expect([inner.tests, inner.mutants]).toEqual([outer.tests, outer.mutants]);
  expect(lazy.lines.covered.map(({ source }) => source)).toContain("return name");
});

test("a call that torch.compile inlines is seen, with its device, though no mutant reaches it", () => {
  const text = `import unittest
import torch
class T(unittest.TestCase):
    def test_a(self):
        compiled = torch.compile(lambda x: torch.nn.utils.parameters_to_vector(x), backend="eager", fullgraph=True)
        self.assertEqual(compiled(torch.ones(1, 1).npu()).item(), 1)
unittest.main()
`;
  expect(audit(text, "--api", "torch.nn.utils.parameters_to_vector", "--format", "json")).toMatchObject({
    code: 2,
    apis: [{ obstacle: "unwatchable", tests: [{ name: "T.test_a", line: 6, devices: ["npu"] }] }],
  });
});

test("a method of a native object is watched", () => {
  const text = `import unittest
import torch
class T(unittest.TestCase):
    def test_a(self):
        x = torch.ones(1, device="npu", requires_grad=True)
        (3 * x).backward()
        self.assertEqual(x.grad.item(), 3)
unittest.main()
`;
  const [api] = audit(text, "--api", "torch.autograd.Variable._execution_engine.run_backward", "--format", "json").apis;
  expect(api.tests).toMatchObject([{ name: "T.test_a", direct: false, devices: ["npu"] }]);
  expect(api.mutants).toContainEqual(expect.objectContaining({ name: "does-nothing", killed: true }));
});

test("a hook that autograd's own thread calls is watched", () => {
  const text = `import unittest
import torch
class T(unittest.TestCase):
    def test_a(self):
        x = torch.ones(1, device="npu", requires_grad=True)
        x.register_hook(torch.neg)
        (3 * x).backward()
        self.assertEqual(x.grad.item(), -3)
unittest.main()
`;
  const [api] = audit(text, "--api", "torch.neg", "--format", "json").apis;
  expect(api.tests).toMatchObject([{ name: "T.test_a", direct: false, devices: ["npu"] }]);
  expect(api.mutants).toContainEqual(expect.objectContaining({ name: "returns-input", killed: true }));
});

test.each([
  ["beside its API is left out", "torch._C._nn.gelu", [null]],
  ["beside only another module is not audited, and says so", "torch._C._fft", ["module", "module"]],
])("a private module that the docstring names %s", (_, other, obstacles) => {
  const text = `"""Tests torch._C._nn and ${other}."""
import unittest
import torch
class T(unittest.TestCase):
    def test_a(self):
        self.assertEqual(torch._C._nn.gelu(torch.zeros(1).npu()).item(), 0)
unittest.main()
`;
  expect(audit(text, "--format", "json").apis.map(({ obstacle }) => obstacle)).toEqual(obstacles);
});

test("what cannot be audited is never called clean", () => {
  const failing = read("test_strong.py").replace("alpha=3)\n", "alpha=4)\n");
  const { code, stdout } = audit(failing, "--api", "torch.sub,torch.no_such_api");
  expect([code, ...stdout.match(/error: .*/g)]).toEqual([
    2,
    "error: torch.sub was not audited: no test that calls it passed.",
    "error: torch.no_such_api was not audited: this PyTorch does not have it.",
  ]);
  expect(audit("import torch\n")).toMatchObject({ code: 2, stderr: expect.stringContaining("--api") });
  expect(audit("import torch\n1 / 0\n", "--api", "torch.sub")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("ZeroDivisionError"),
  });
});
