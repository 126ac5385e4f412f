import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { builtCli, Folder } from "../support/cli";
import { patchOf, place, target } from "../support/patches";
import { cloneOf, pytorchOf, testOf } from "../support/releases";
import { python } from "../support/standin";
import { section } from "../support/tables";

const ask = "import importlib.metadata as m; print(m.version('torch'))";
const release = /\d+\.\d+/.exec(execFileSync(python, ["-c", ask], { encoding: "utf8" }))[0];
const own = `v${release}.0`;
const file = "test/test_sub.py";
const sub = "torch.sub(torch.tensor([5.0, 3.0]).npu(), torch.tensor([1.0, 0.0]).npu(), alpha=1)";

test("a draft has the audit's survivors, marked as from a dry run, and runs nothing unasked", () => {
  const text = testOf('open(__file__ + ".ran", "w").close()', `self.assertEqual(${sub}.tolist(), [4, 3])`);
  const folder = cloneOf({ [own]: {} }).write({ [file]: text, "npukit.toml": `python = '${python}'` });
  expect(folder.npukit(["pr", "--api", "torch.sub"]).stdout).not.toContain("存活");
  expect(readdirSync(folder.path("test"))).toEqual(["test_sub.py"]);

  const { stdout } = folder.npukit(["pr", "--api", "torch.sub", "--python", python]);
  expect(stdout).toMatch(/模拟运行\*\*，未使用昇腾硬件.*杀死 [1-9].*存活：`alpha` 被忽略.*待填写】\*\* 存活的变异体/s);
  expect(stdout).not.toContain("通过");
});

test("a member that a title names is the task, and is defined where its base is", () => {
  const table = "torch.autograd.profiler_util.StringTable";
  const text = `"""${table}, ${table}.default_factory"""\n${testOf(`self.assertIsNone(${table}().default_factory)`)}`;
  const folder = cloneOf({ [own]: {} })
    .write({ [file]: text })
    .commit("test: StringTable.default_factory");
  const { stdout } = folder.write({ "npukit.toml": `python = '${python}'` }).npukit(["pr"]);
  expect(stdout.match(/^- `.*`：.*/gm)).toEqual([`- \`${table}.default_factory\`：属性，定义于 \`collections\`。`]);
});

test("a port is run among its own branch's files, and a release with no Python is named", () => {
  const text = `import helper\n${testOf("self.assertEqual(torch.ones(1).npu().item(), helper.one)")}`;
  const helper = (body: string) => ({ "test/helper.py": body });
  const folder = cloneOf({
    "v1.0.0": helper("one = 1\n"),
    [own]: helper("other = 1\n"),
    master: { ...helper("one = 1\n"), "version.txt": `${release}.0\n` },
    "v2.1.0": helper("one = 1\n"),
  });
  folder.write({ [file]: text }).commit();
  const args = ["port", "--to", `${own},master,v2.1.0`, "--verify", "--python", python, "--format", "json"];
  const { code, stdout } = folder.npukit(args);
  expect([code, ...JSON.parse(stdout)]).toMatchObject([
    1,
    { findings: [{ file, line: 8, rule: "dry-run", message: expect.stringContaining("AttributeError") }] },
    { findings: [], dryRuns: [{ file, verdict: "passed" }] },
    { dryRuns: [], notes: expect.arrayContaining([expect.stringContaining("no Python here has PyTorch 2.1.0")]) },
  ]);
  expect(folder.git("status", "--porcelain", "--ignored")).toBe("");
});

test("a ported patch is run on its release's file, and only its own tests", () => {
  const original = testOf("x = torch.ones(1)", "y = z = 0", 'self.assertEqual(x.device.type, "npu")');
  const broken = original.replace("\n\n\nif", "\n\n    def test_other(self):\n        self.fail()$&");
  const upstream = pytorchOf({ [own]: { [target]: broken }, "v1.0.0": { [target]: original } });
  const branch = { "test_upstream/readme.md": "" };
  const folder = cloneOf({ "v1.0.0": branch, [own]: branch });
  folder.write({ [`test_upstream/${place}`]: patchOf(original, original.replace("(1)", "(1).npu()")) }).commit();
  const { stdout } = folder.npukit(["port", "--to", own, "--upstream", upstream.root, "--python", python]);
  expect(stdout).toMatch(/no new findings, dry run on [\d.]+: passed/);
});

test("each command of the skill runs as it is written, and prints JSON", () => {
  const original = testOf("self.assertEqual(torch.neg(torch.ones(1)).item(), -1)").replace("test_x", "test_neg");
  const upstream = pytorchOf({ [own]: { [target]: original } });
  const branch = {
    "docs/zh/api/native_api/pytorch_2-12-0/torch.md": section("### torch.abs"),
    [`test_upstream/${place}`]: patchOf(original, `# Adapted for the NPU.\n${original}`),
  };
  const folder = cloneOf({ [own]: branch, master: { ...branch, "version.txt": `${release}.0\n` } });
  const tools = new Folder();
  expect(tools.npukit(["skill"]).stdout).toBe(".agents/skills/torch-npu-api-tests/SKILL.md\n");
  const skill = tools.read(".agents/skills/torch-npu-api-tests/SKILL.md");
  const commands = skill.match(/^npukit .*/gm);
  expect(commands.length).toBeGreaterThan(8);

  const env = {
    API: "torch.neg",
    PYTHON: python,
    PYTORCH: upstream.root,
    HARDWARE: "A2",
    BRANCHES: "master",
    FILE: "",
  };
  for (const command of commands) {
    if (command.startsWith("npukit port")) folder.commit();
    if (command.startsWith("npukit patch")) env.FILE = upstream.path(target);
    const script = `npukit() { "$NODE" "$CLI" "$@"; }; ${command}`;
    const { code, stdout, stderr } = folder.run("sh", ["-c", script], {
      env: { ...env, NODE: process.execPath, CLI: builtCli },
    });
    expect(code, `${command}\n${stderr}${stdout}`).toBeLessThan(/audit|doctor/.test(command) ? 2 : 1);
    const answer = JSON.parse(stdout);
    env.FILE = answer.file ?? env.FILE;
  }
}, 300_000);
