import { readFileSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { portChoices } from "../../../server/src/features/port/io/port";
import { retitled } from "../../../server/src/features/port/title";
import { environmentOn, hostOf } from "../../support/card";
import { Folder } from "../../support/cli";
import { numbered, patchOf, place, target } from "../../support/patches";
import { cloneOf, pytorchOf, testOf } from "../../support/releases";

function port(folder: Folder, to: string, ...flags: string[]) {
  const { code, stdout, stderr } = folder.npukit(["port", "--to", to, "--format", "json", ...flags]);
  return { code, stderr, results: stdout ? JSON.parse(stdout) : [] };
}

const outcomes = ({ results }) => results.map(({ outcome }) => outcome);
const show = (folder: Folder, branch: string, name: string) => folder.git("show", `topic-${branch}:${name}`);
const titles = (folder: Folder, branch: string) =>
  folder.git("log", "--format=%s", `origin/${branch}..topic-${branch}`);
const old = "test/test_old.py";
const lines = numbered(30);
const edit = (text: string, line: number, value: string) => text.replace(`line_${line} = 0`, `line_${line} = ${value}`);

test.each([
  ["[v2.12.0] test: x\n\n[v2.12.0] stays", "[master] test: x\n\n[v2.12.0] stays"],
  ["【2.12】[test] x[2]", "【master】[test] x[2]"],
  ["fix(v2.12.0): as in (v2.7.1)", "fix(master): as in (v2.7.1)"],
  ["test: new in v2.12.0", "test: new in v2.12.0"],
])("the title %j", (message, expected) => expect(retitled(message, "v2.12.0", "master")).toBe(expected));

test("each target gets a branch or a conflict, and the user's own state stays", () => {
  const folder = cloneOf({
    "v2.12.0": { [old]: lines },
    "v2.11.0": { [old]: edit(lines, 20, "theirs") },
    "v2.7.1": { [old]: edit(lines, 1, "theirs") },
    master: { "test/moved/test_elsewhere.py": lines },
  });
  folder.write({ [old]: edit(lines, 20, "ours"), "test/test_新 a.py": "x = 1\n" }).commit("[v2.12.0] test: add x");
  folder.write({ [old]: "staged = 1\n" }).git("add", "--all");
  const state = () => [
    folder.git("status", "--porcelain", "--branch", "--ignored"),
    folder.git("ls-files", "--stage"),
    folder.read(old),
  ];
  const before = state();

  const { code, stdout, stderr } = folder.npukit(["port", "--to", "v2.11.0,v2.7.1,master"]);
  expect(code).toBe(1);
  expect(stderr).toContain(`Uncommitted changes are not ported: ${old}`);
  expect(stdout).toContain("git push origin topic-v2.7.1\ngit push origin topic-master\n");
  expect(stdout).toMatch(/v2.11.0 +conflict +test\/test_old.py\n.*v2.7.1 +ported .*\n.*master +ported .*\n$/);
  expect(state()).toEqual(before);
  expect(folder.git("for-each-ref")).not.toContain("topic-v2.11.0");
  expect(show(folder, "v2.7.1", old)).toBe(edit(edit(lines, 1, "theirs"), 20, "ours"));
  expect(show(folder, "master", "test/moved/test_elsewhere.py")).toBe(edit(lines, 20, "ours"));
  expect(show(folder, "master", "test/test_新 a.py")).toBe("x = 1\n");
  expect(titles(folder, "v2.7.1")).toBe("[v2.7.1] test: add x\n");
});

test("a changed file that the target lacks, or another new file of that name, is a conflict", () => {
  const folder = cloneOf({ "v2.12.0": { [old]: lines }, "v2.11.0": { [old]: lines, "test/a.py": "b\n" }, master: {} });
  folder.write({ [old]: edit(lines, 2, "ours"), "test/a.py": "a\n" }).commit();
  expect(port(folder, "v2.11.0,master").results.map(({ conflicts }) => conflicts)).toEqual([["test/a.py"], [old]]);
});

test("porting again updates its own branches and drafts, and no one else's", () => {
  const folder = cloneOf({ "v2.12.0": {}, "v2.7.1": {}, master: {} });
  folder.write({ [old]: testOf("pass") }).commit("First");
  const first = port(folder, "v2.7.1,master");
  expect(outcomes(port(folder, "v2.7.1,master"))).toEqual(["unchanged", "unchanged"]);
  folder.git("update-ref", "refs/remotes/origin/topic-v2.7.1", "topic-v2.7.1");
  const draft = folder.path(first.results[0].draft);
  writeFileSync(draft, `Mine\n${readFileSync(draft, "utf8")}`);
  folder.git("switch", "--quiet", "topic-master");
  folder.write({ [old]: "mine = 1\n" }).git("commit", "--all", "--amend", "--no-edit");
  folder.git("switch", "--quiet", "topic");

  folder.write({ [old]: testOf("torch.abs(x)") }).commit("Second");
  const second = port(folder, "v2.7.1,master");
  expect(outcomes(second)).toEqual(["updated", "refused"]);
  expect(second.results[0].push).toBe("git push origin topic-v2.7.1");
  expect(titles(folder, "v2.7.1")).toBe("Second\nFirst\n");
  expect(show(folder, "master", old)).toBe("mine = 1\n");
  expect(readFileSync(draft, "utf8")).toMatch(/^Mine/);
  expect(folder.read(second.results[0].draft)).toContain("`abs`");

  folder.git("reset", "--soft", "HEAD~2");
  expect(port(folder.commit("Squashed"), "v2.7.1").results[0].push).toContain("--force-with-lease");
  folder.git("worktree", "add", "--quiet", new Folder().root, "topic-v2.7.1");
  expect(port(folder.write({ [old]: "" }).commit(), "v2.7.1").results[0].notes).toEqual([
    expect.stringContaining("checked out"),
  ]);
});

test("a branch that has merged its base is ported as one commit, without the base's work", () => {
  const folder = cloneOf({ "v2.12.0": {}, master: {} })
    .write({ [old]: lines })
    .commit("Mine");
  folder.git("switch", "--quiet", "--detach", "origin/v2.12.0");
  folder.write({ "theirs.py": "" }).commit().git("update-ref", "refs/remotes/origin/v2.12.0", "HEAD");
  folder.git("switch", "--quiet", "topic");
  folder.git("merge", "--no-edit", "origin/v2.12.0");
  expect(port(folder, "master").code).toBe(0);
  expect(folder.git("log", "--format=%s", "--name-only", "origin/master..topic-master")).toBe(`Mine\n\n${old}\n`);
});

test("refuses a misspelt target, or a branch with no commit, before it makes anything", () => {
  const folder = cloneOf({ "v2.12.0": {}, master: {} });
  expect(port(folder, "master")).toMatchObject({ code: 2, stderr: expect.stringContaining("has no commit since") });
  expect(port(folder.commit(), "master,mastre")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/mastre.*master/),
  });
  expect(folder.git("branch")).not.toContain("topic-master");
});

test("each result is checked among its own branch's files, and drafted with its own release's logs", () => {
  const transfer = { "test/conftest.py": "from torch_npu.contrib import transfer_to_npu\n" };
  const streams = { "torch_npu/npu/streams.py": "class ExternalStream: ...\n" };
  const folder = cloneOf({
    "v2.12.0": { ...transfer, ...streams },
    "v2.10.0": { ...transfer, ...streams },
    "v2.7.1": {},
  });
  const text = testOf(
    "torch.ones(2).cuda()",
    "torch.accelerator.memory_reserved()",
    "torch.npu.ExternalStream(0)",
    'if hasattr(torch, "AcceleratorError"): print(torch.AcceleratorError)',
  );
  folder.write({ [old]: text }).commit();
  folder.write({ "npukit.toml": environmentOn("a", hostOf("2.7.1")) + environmentOn("b", hostOf("2.12.0")) });
  folder.npukit(["run", old]);
  const [newer, older] = port(folder, "v2.10.0,v2.7.1").results;
  expect(newer.findings).toEqual([]);
  expect(older.findings).toMatchObject([
    { line: 7, rule: "cuda-without-transfer" },
    { line: 8, message: "PyTorch 2.7.1 has no torch.accelerator.memory_reserved." },
    { line: 9, message: "torch_npu v2.7.1 has no torch.npu.ExternalStream." },
  ]);
  expect(folder.read(older.draft).match(/torch `.*?`/g)).toEqual(["torch `2.7.1+cpu`"]);
  expect(folder.read(newer.draft)).toContain("没有运行日志");
});

test("the push replaces only commits that npukit made, with flags that git 2.25 has", () => {
  const [folder, fork] = [cloneOf({ "v2.12.0": {}, master: {} }), new Folder()];
  fork.git("init", "--bare");
  folder.git("remote", "add", "fork", fork.root);
  const push = (text: string) => {
    folder.write({ [old]: text }).git("add", "--all");
    folder.git("commit", "--message", "Mine", ...(text === "a = 1\n" ? [] : ["--amend"]));
    const command = port(folder, "master").results[0].push;
    expect(command).not.toContain("--force-if-includes");
    return folder.run("sh", ["-c", command]).code;
  };
  expect([push("a = 1\n"), push("a = 2\n")]).toEqual([0, 0]);
  const theirs = fork.git("commit-tree", "topic-master^{tree}", "-p", "topic-master", "-m", "Theirs").trim();
  fork.git("update-ref", "refs/heads/topic-master", theirs);
  expect(push("a = 3\n")).toBe(1);
  folder.git("fetch", "fork");
  expect(push("a = 4\n")).toBe(1);
});

test("a commit that is only on a fork's release branch is still the user's own", () => {
  const folder = cloneOf({ "v2.12.0": {}, master: {} });
  folder.git("remote", "set-url", "origin", "https://example.invalid/Ascend/pytorch.git");
  folder.git("remote", "rename", "origin", "ascend");
  folder.git("remote", "add", "origin", "https://example.invalid/someone/pytorch.git");
  folder.write({ "test/test_pushed.py": testOf("pass") }).commit("Pushed");
  folder.git("update-ref", "refs/remotes/origin/v2.12.0", "HEAD");
  port(folder.write({ [old]: lines }).commit("Later"), "master");
  expect(folder.git("log", "--format=%s", "ascend/master..topic-master")).toBe("Later\nPushed\n");
  expect(folder.npukit(["pr"]).stdout).toContain("test_pushed.py");
});

test.each([
  ["rebase", "--exec", "false", "HEAD~1"],
  ["bisect", "start", "HEAD", "HEAD~2"],
])("a branch stays while another worktree is in a %s of it", (...args) => {
  const [folder, other] = [cloneOf({ "v2.12.0": {}, master: {} }), new Folder()];
  port(folder.write({ [old]: lines }).commit(), "master");
  folder.git("worktree", "add", "--quiet", other.root, "topic-master");
  other.run("git", args);
  expect(outcomes(port(folder.write({ [old]: "" }).commit(), "master"))).toEqual(["refused"]);
  expect(show(folder, "master", old)).toBe(lines);
});

test.runIf(process.platform === "linux")("a file name that is not UTF-8 keeps its bytes", () => {
  const folder = cloneOf({ "v2.12.0": {}, master: {} }).write({ [old]: lines });
  writeFileSync(
    Buffer.concat([Buffer.from(folder.path("test/")), Buffer.from("test_\xd6\xd0.py", "latin1")]),
    "a = 1\n",
  );
  port(folder.commit(), "master");
  expect(folder.git("ls-tree", "topic-master:test")).toBe(folder.git("ls-tree", "topic:test"));
  expect(folder.npukit(["pr"]).code).toBe(0);
});

describe("a patch", () => {
  const stored = `test_upstream/${place}`;
  const older = edit(`first = 1\n${lines}`, 18, "older");
  const releases = () => pytorchOf({ "v2.6.0": {}, "v2.7.1": { [target]: older }, "v2.12.0": { [target]: lines } });
  const patched = (folder: Folder, name: string) => {
    const scratch = new Folder({ [target]: older });
    scratch.git("init");
    expect(scratch.run("git", ["apply"], { input: show(folder, "v2.7.1", name) }).code).toBe(0);
    return scratch.read(target);
  };

  test("is merged as a change to the upstream file, into the patch that the target has under any name", () => {
    const theirs = "test_upstream/test/nn/misspelt.diff";
    const folder = cloneOf({
      "v2.12.0": { [stored]: patchOf(lines, edit(lines, 5, "earlier")) },
      "v2.7.1": { [theirs]: patchOf(older, edit(older, 22, "theirs")).replaceAll("\n", "\r\n") },
      "v2.6.0": { "test_upstream/readme.md": "" },
      master: {},
    });
    folder.write({ [stored]: patchOf(lines, edit(edit(lines, 5, "earlier"), 20, "ours")), [old]: "x = 1\n" }).commit();
    const { results } = port(folder, "v2.7.1,v2.6.0,master", "--upstream", releases().root);
    expect(patched(folder, theirs)).toBe(edit(edit(older, 22, "theirs"), 20, "ours"));
    expect(results[1].notes[0]).toContain(`PyTorch v2.6.0 has no ${target}`);
    expect(results[2].notes[0]).toContain("master has no test_upstream folder");
    for (const branch of ["v2.6.0", "master"]) {
      expect(folder.git("diff", "--name-only", `origin/${branch}`, `topic-${branch}`)).toBe(`${old}\n`);
    }
  });

  test("that meets the release's own lines is a conflict, and needs the tags", () => {
    const folder = cloneOf({
      "v2.12.0": {},
      "v2.7.1": { "test_upstream/readme.md": "" },
      "v2.9.0": { "test_upstream/readme.md": "" },
    });
    folder.write({ [stored]: patchOf(lines, edit(lines, 18, "ours")) }).commit();
    expect(port(folder, "v2.7.1,v2.9.0", "--upstream", releases().root).results).toMatchObject([
      { outcome: "conflict", conflicts: [stored] },
      { outcome: "refused", notes: [expect.stringContaining("fetch origin tag v2.9.0")] },
    ]);
    expect(port(folder, "v2.7.1").results[0].notes[0]).toContain("set `upstream`");
    expect(folder.git("branch")).not.toContain("topic-");
  });

  test("that is deleted takes only its own work from the target's", () => {
    const folder = cloneOf({
      "v2.12.0": { [stored]: patchOf(lines, edit(lines, 5, "both")) },
      "v2.7.1": { [stored]: patchOf(older, edit(edit(older, 5, "both"), 22, "theirs")) },
    });
    folder.git("rm", stored);
    port(folder.commit(), "v2.7.1", "--upstream", releases().root);
    expect(patched(folder, stored)).toBe(edit(older, 22, "theirs"));
  });

  test("is checked for private names that the release's sources lack", () => {
    const original = testOf("pass");
    const upstream = pytorchOf({
      "v2.11.0": { [target]: original, "torch/_utils.py": "def _old(): ...\n" },
      "v2.12.0": { "torch/_utils.py": "def _old(): ...\ndef _new(): ...\n" },
    });
    const folder = cloneOf({ "v2.12.0": {}, "v2.11.0": { "test_upstream/readme.md": "" } });
    folder.write({ [stored]: patchOf(original, testOf("torch._utils._old()", "torch._utils._new()")) }).commit();
    expect(port(folder, "v2.11.0", "--upstream", upstream.root).results[0].findings).toMatchObject([
      { file: target, line: 8, message: "PyTorch v2.11.0 has no torch._utils._new." },
    ]);
  });
});

test("the maintained branches are offered first", () => {
  const folder = cloneOf({ "v2.12.0": {}, "v2.7.1-26.1.0": {}, "v2.7.1": {}, master: {} });
  const env = { GIT_COMMITTER_DATE: "2020-01-01T00:00:00Z" };
  const idle = folder.run("git", ["commit-tree", "-m", "Old", "main^{tree}"], { env }).stdout.trim();
  folder.git("update-ref", "refs/remotes/origin/v2.8.0", idle);
  expect(portChoices(folder.root).map(({ name, isMaintained }) => `${name} ${isMaintained}`)).toEqual([
    "master true",
    "v2.7.1 true",
    "v2.8.0 false",
    "v2.7.1-26.1.0 false",
  ]);
});
