import { readFileSync, rmSync } from "node:fs";
import { hostname } from "node:os";
import path from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { portChange } from "../../../server/src/features/port/io/port";
import { evidenceOf } from "../../../server/src/features/pr/evidence";
import { draftPullRequest } from "../../../server/src/features/pr/io/draft";
import { keptLogs } from "../../../server/src/features/run/io/logs";
import { environmentsOf, runTests } from "../../../server/src/features/run/io/run";
import { loadParser } from "../../../server/src/syntax/parser";
import { configFor, configIn } from "../../../server/src/workspace/config/load";
import { environmentOn, hostOf, torchNpuOf } from "../../support/card";
import type { Files, Folder } from "../../support/cli";
import { patchOf } from "../../support/patches";
import { cloneOf, pytorchOf, testOf } from "../../support/releases";

beforeAll(() => loadParser("dist"));

const file = "test/test_x.py";
const onNpu = "torch.ones(2).npu()";
const withTest = (text: string, name: string, body: string, decorator = "") =>
  text.replace("\n\nif __name__", `\n    ${decorator}\n    def ${name}(self):\n        ${body}\n$&`);

/** On a branch from v2.12.0, with one environment `a2` that git does not see. */
function checkout(base: Files = {}, environments = environmentOn("a2", hostOf("2.12.0")), older: Files = base) {
  const folder = cloneOf({ "v2.12.0": base, "v2.7.1": older });
  return folder.write({ ".git/info/exclude": "npukit.toml\n", "npukit.toml": environments });
}

async function run(folder: Folder, select?: string, name = file) {
  const [environment] = environmentsOf(await configFor(folder.path(name)));
  return runTests(folder.path(name), environment, { select });
}

const draft = async (folder: Folder, typed?: Map<string, string>) =>
  (await draftPullRequest(folder.root, await configIn(folder.root), { typed })).text;
const rowsIn = (text: string) => text.match(/^\| .* \| (`\w+`|—) \| .*(?= \|$)/gm)?.slice(-1)[0];
const row = async (folder: Folder) => rowsIn(await draft(folder));

async function ported(folder: Folder) {
  const { results } = await portChange(folder.root, ["v2.7.1"], await configIn(folder.root));
  return readFileSync(results[0].draft, "utf8");
}

test("a pass on an NPU is quoted with what the process saw", async () => {
  const folder = checkout().write({ [file]: testOf(onNpu) });
  expect(await run(folder)).toMatchObject({ release: "2.12.0", warnings: [], results: [{ touchedNpu: true }] });
  const text = await draft(folder);
  expect(text).toContain("| `2.12.0` | `a2` | 通过（1 个通过） |");
  expect(text).toMatch(/设备 `Ascend910B4`，CANN `8.5.0`，torch `2.12.0\+cpu`，torch_npu `2.12.0.post1`，Python `3\./);
  expect(text).toContain("$ python");
});

test("with no NPU, `run` passes and says so, and the draft keeps a blank", async () => {
  const body = [
    'device = acc.type if (acc := torch.accelerator.current_accelerator()) else "cpu"',
    "torch.ones(2).to(device)",
  ];
  const folder = checkout({}, environmentOn("a2", hostOf("2.12.0", false))).write({ [file]: testOf(...body) });
  expect(folder.npukit(["run", file])).toMatchObject({ code: 0, stdout: expect.stringContaining("There was no NPU") });
  const text = await draft(folder);
  expect(rowsIn(text)).toContain("【待填写】** 运行时未见 NPU");
  expect(text).not.toMatch(/通过|\| NPU \|/);
});

test("the release is the one that was seen, whatever the label", async () => {
  const folder = checkout({}, environmentOn("a2", hostOf("2.12.0"), 'release = "2.7.1"'));
  const { release, warnings } = await run(folder.write({ [file]: testOf(onNpu) }).commit());
  expect([release, warnings[0].en]).toEqual(["2.12.0", expect.stringMatching(/is 2\.7\.1, but it ran PyTorch 2\.12/)]);
  expect(await row(folder)).toContain("| `2.12.0` | `a2` | 通过");
  expect(await ported(folder)).not.toMatch(/通过|\$ python/);
});

describe("a log is stale", () => {
  const usesHelper = testOf("import helper", onNpu);

  test("once a helper has changed, saved or not, or has gone", async () => {
    const folder = checkout({ "test/helper.py": "a = 1\n" }).write({ [file]: usesHelper });
    await run(folder);
    expect(await row(folder.write({ "test/helper.py": "a = 1\r\n" }))).toContain("通过");
    expect(await draft(folder, new Map([[folder.path("test/helper.py"), "a = 2\n"]]))).not.toContain("通过");
    expect(await draft(folder, new Map([[folder.path(file), `${usesHelper}# typed\n`]]))).not.toContain("通过");
    expect(await draft(folder.write({ "test/helper.py": "a = 2\n" }))).toContain(
      "日志已过期：所运行的 `test/helper.py`",
    );
    rmSync(folder.path("test/helper.py"));
    expect(await draft(folder)).not.toContain("通过");
  });

  test("on a ported branch whose helper differs", async () => {
    const environment = environmentOn("a2", hostOf("2.7.1"));
    for (const [theirs, expected] of [
      ["a = 1\n", "通过"],
      ["a = 2\n", "日志已过期"],
    ]) {
      const folder = checkout({ "test/helper.py": "a = 1\n" }, environment, { "test/helper.py": theirs });
      await run(folder.write({ [file]: usesHelper }).commit());
      expect(rowsIn(await ported(folder))).toContain(expected);
    }
  });

  test("once the checkout's torch_npu, which it ran a build of, has changed", async () => {
    const folder = checkout(torchNpuOf("2.12.0")).write({ [file]: testOf(onNpu) });
    await run(folder);
    expect(await row(folder)).toContain("通过");
    expect(await row(folder.write({ "torch_npu/feature.py": "answer = 2\n" }))).toContain("`torch_npu/feature.py`");
  });

  test("if it ran a released torch_npu, only where the pull request changes that", async () => {
    const folder = checkout(torchNpuOf("2.12.1")).write({ [file]: testOf(onNpu) });
    await run(folder);
    expect(await row(folder)).toContain("通过");
    await run(folder.write({ "torch_npu/feature.py": "answer = 2\n" }));
    expect(await row(folder)).toContain("`torch_npu/feature.py`");
  });

  test("for a patch, if a helper has an edit that no patch holds", async () => {
    const original = testOf("import helper");
    const upstream = pytorchOf({ "v2.12.0": { [file]: original, "test/helper.py": "a = 1\n" } });
    upstream.write({ [file]: usesHelper, "npukit.toml": environmentOn("a2", hostOf("2.12.0")) });
    const folder = checkout({}, `upstream = '${upstream.root}'`);
    folder.write({ [`test_upstream/${file}.patch`]: patchOf(original, usesHelper, file) });
    await run(upstream);
    expect(await row(folder)).toContain("| `a2` | 通过");
    await run(upstream.write({ "test/helper.py": "a = 2\n" }));
    expect(await row(folder)).toContain("`test/helper.py`");
  });
});

test("a worker's use of the NPU, and its imports, count for the test that started it", async () => {
  const worker = "import multiprocessing; p = multiprocessing.get_context(%).Process(target=work); p.start(); p.join()";
  for (const method of ["'fork'", "'spawn'"]) {
    const text = testOf(worker.replace("%", method)).replace("class", `def work(): import helper; ${onNpu}\nclass`);
    const folder = checkout().write({ [file]: text, "test/helper.py": "" });
    expect((await run(folder)).results).toMatchObject([{ status: "passed", touchedNpu: true }]);
    expect(Object.keys(keptLogs(folder.path(file))[0].files)).toEqual(["test/helper.py"]);
  }
});

const old = testOf(onNpu).replace("import torch", "import os, unittest\n$&");

test.each([
  ["is skipped", withTest(old, "test_new", onNpu, '@unittest.skip("later")'), "被跳过"],
  ["is an expected failure", withTest(old, "test_new", "self.fail()", "@unittest.expectedFailure"), "预期失败"],
  [
    "is below the main block",
    `${old}\n\nclass TestY(TestCase):\n    def test_new(self):\n        ${onNpu}\n`,
    "未运行",
  ],
  [
    "is in no test case",
    old.replace("if __name__", `class Y:\n    def test_new(self):\n        ${onNpu}\n$&`),
    "未运行",
  ],
  [
    "gives way to a namesake",
    old.replace("    def test_x", "    def test_x(self, n=1):\n        pass\n\n$&"),
    "未运行",
  ],
  ["does not reach the NPU", withTest(old, "test_new", `if os.environ.get("NEVER"): ${onNpu}`), "未见使用 NPU"],
])("a whole run proves nothing of a new test that %s", async (_, text, why) => {
  const folder = checkout({ [file]: old }).write({ [file]: text });
  expect((await run(folder)).verdict).toBe("passed");
  expect(await row(folder)).toContain(`| \`a2\` | **【待填写】** ${why}：\``);
  expect(await draft(folder)).not.toContain("通过");
});

test("a test with no tensor needs no device, and the draft says that it used none", async () => {
  const folder = checkout().write({ [file]: testOf("self.assertEqual(1, 1)") });
  await run(folder);
  expect(await row(folder)).toContain("通过（1 个通过）；其中未使用 NPU：`TestX.test_x`");
});

test("a selection counts for its own tests, until a later run crashes", async () => {
  const text = withTest(old, "test_y", onNpu).replace("class", 'assert not os.path.exists("broken")\n$&');
  const folder = checkout().write({ [file]: text });
  await run(folder, "test_x");
  expect(await row(folder)).toContain("（`-k`）：`TestX.test_x` 通过；**【待填写】** 未运行：`TestX.test_y`");
  await run(folder);
  await run(folder, "misspelt");
  expect(await row(folder)).toContain("通过（2 个通过）");
  await run(folder.write({ "test/broken": "" }), "test_y");
  expect(await row(folder)).toContain("异常退出");
  expect(await draft(folder)).not.toContain("通过");
});

test("the log of an environment that is no longer configured is left out", async () => {
  const folder = checkout().write({ [file]: testOf(onNpu) });
  await run(folder);
  for (const settings of ["[environments.other]\n", ""]) {
    expect(await draft(folder.write({ "npukit.toml": settings }))).not.toMatch(/a2|通过|\$ python/);
  }
});

describe("a draft gives nothing away", () => {
  test("from a traceback, even after the configuration has changed", async () => {
    const [token, host] = ["hf_Zq81LmNoPq4RsTuVwXyZ0123", hostOf("2.12.0")];
    const folder = checkout({}, environmentOn("a2", host, `env.TOKEN = "${token}"\nenv.USER = "zhangsan"`));
    const told =
      'os.environ["TOKEN"], os.environ["TOKEN"][:9], os.uname().nodename, os.environ["USER"], torch.__file__';
    const others = '"/home/lisi/x", "10.1.2.3:22", "fe80::1c2:3", "wangwu@gate.corp.example", "http://proxy.corp/x"';
    await run(
      folder.write({
        [file]: testOf(`import os; self.fail([${told}, *eval(open("others").read())])`),
        "test/others": others,
      }),
    );
    const text = await draft(folder.write({ "npukit.toml": "[environments.a2]\n" }));
    expect(text).toMatch(/File "<project>\/test\/test_x.py", line 7.*Ran 1 test in 0\./s);
    const secrets = [
      "hf_Zq81",
      "zhangsan",
      "lisi",
      "10.1.2",
      "fe80",
      "wangwu",
      "corp",
      hostname(),
      host.root,
      folder.root,
    ];
    expect(secrets.filter((each) => text.includes(each))).toEqual([]);
  });

  test("from a lost connection", async () => {
    const folder = checkout().write({ [file]: testOf(onNpu) });
    await run(folder);
    const said = "Connection to real-name-behind-alias closed by remote host.";
    const lost = {
      ...keptLogs(folder.path(file))[0],
      verdict: "disconnected",
      detail: { en: said, zh: said },
    } as const;
    const [table] = evidenceOf([{ environment: "a2", label: "", runs: [lost], differing: "", redact: String }], []);
    expect(table).toContain("| 连接中断，**【待填写】** 原因 |");
  });
});

describe("what a released npukit wrote", () => {
  const released = (name: string) => readFileSync(path.join(import.meta.dirname, "released", name), "utf8");

  test.each([
    ["87a9e48.log.txt", "a2.log"],
    ["a2ffed6.log.txt", "a2.log"],
    ["a2ffed6-selected.log.txt", "selected/a2.00000000.log"],
  ])("the log %s is quoted, with blanks for what it lacks", async (name, place) => {
    const folder = checkout({}, '[environments.a2]\nrelease = "2.7.1"\n').write({ [file]: released("test_x.py.txt") });
    folder.commit().write({
      ".npukit/.gitignore": "*\n",
      [`.npukit/logs/${file}/${place}`]: released(name),
      [`.npukit/logs/${file}/later.log`]: '{"version":3,"environment":"a2"}\nfrom the future\n',
    });
    expect(keptLogs(folder.path(file))).toMatchObject([
      { verdict: "passed", tests: [{ name: "test_x", status: "passed" }] },
    ]);
    for (const text of [await draft(folder), await ported(folder)]) {
      expect(text).toMatch(/日志中没有：设备、CANN、torch、torch_npu、Python.*\nRan 1 test/s);
      expect(text).not.toMatch(/通过|future/);
    }
  });

  test("a port's draft that nobody edited is brought up to date", async () => {
    const kept = ".git/npukit/drafts/topic-v2.7.1.md";
    const folder = checkout().write({ [file]: testOf(onNpu), [kept]: released("a2ffed6-draft.md.txt") });
    expect(await ported(folder.commit())).toBe(folder.read(kept));
    expect(folder.read(kept)).not.toContain("通过");
  });
});
