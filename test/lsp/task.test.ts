import { expect, test } from "vitest";
import { environmentOn, hostOf } from "../support/card";
import { connect } from "./client";

const api = "torch.ones";
const file = "torch_npu/test/test_ones.py";
const upstreamFile = "pytorch/test/test_creation.py";
const fileWith = (body: string, docstring = "") => `${docstring}import torch
from torch.testing._internal.common_utils import TestCase, run_tests


class TestOnes(TestCase):
    def test_other(self):
        self.assertIsNone(torch.zeros(1).cuda())

    def test_ones(self):
        ${body}


if __name__ == "__main__":
    run_tests()
`;
const onNpu = "self.assertIsNone(torch.ones(1).npu())";
const newFile = fileWith(onNpu, `"""Tests ${api}."""\n`).replace(/ {4}def test_other.*\n.*\n\n/, "");

async function started(environments = environmentOn("a2", hostOf("2.12.0")), trusted = true) {
  const client = await connect({
    trusted,
    files: {
      "npukit.toml": `upstream = "pytorch"\n${environments}`,
      [upstreamFile]: fileWith("self.assertIsNone(torch.ones(1).cuda())"),
      "torch_npu/.gitcode/PULL_REQUEST_TEMPLATE.md": "# 【修改方案】\n\n# 【功能验证】\n",
      "torch_npu/test_upstream/readme.md": "",
    },
  });
  const { folder, connection } = client;
  const git = (...args: string[]) => folder.git("-C", "torch_npu", ...args);
  for (const name of ["pytorch", "torch_npu"]) {
    const steps = [
      "init -b v2.12.0",
      "config user.name A",
      "config user.email a@example.invalid",
      "add -A",
      "commit -m Start",
    ];
    for (const step of steps) folder.git("-C", name, ...step.split(" "));
  }
  for (const release of ["v2.12.0", "v2.7.1"]) {
    folder.git("-C", "pytorch", "tag", release);
    git("update-ref", `refs/remotes/origin/${release}`, "HEAD");
  }
  const ask = (method: string, params = {}) => connection.sendRequest(`npukit/${method}`, { api, ...params });
  /** Each step as `state: detail`, by its id. */
  const steps = async () =>
    Object.fromEntries(
      (await ask("task", { waitMs: 60_000 })).steps.map(({ id, state, detail }) => [id, `${state}: ${detail}`]),
    );
  const run = (name: string, tests: object[] = []) =>
    client.ask("run", name, { tests, environments: [], partialResultToken: "run" });
  return { client, folder, git, ask, steps, run, checkout: folder.path("torch_npu") };
}

test("a new file's steps follow the files, the logs and git, forwards and back", async () => {
  const { folder, git, ask, steps, run, checkout } = await started();
  // Another task's file is not this one's.
  folder.write({ "torch_npu/test/test_else.py": fileWith("self.assertTrue('ones')") });
  expect(await steps()).toMatchObject({
    existing: "done: 1 in PyTorch",
    write: "todo: choose a Python first",
    runs: "waiting: ",
  });

  const { actions } = (await ask("task", { editorPython: "/a/python" })).steps.find(({ id }) => id === "write");
  expect(actions.map(({ command }) => command)).toEqual(["npukit.adaptTest", "npukit.newTest"]);

  folder.write({ [file]: newFile.replace(".npu()", ".cuda()") });
  expect(await steps()).toMatchObject({ write: "done: test_ones.py", check: "attention: problems: 1" });
  folder.write({ [file]: newFile });
  await run(file);
  expect(await steps()).toMatchObject({
    check: "done: no problems",
    "dry-run": "todo: not run since the last edit",
    runs: "done: 1 of 1 passed",
    commit: "todo: not committed",
    ports: "waiting: commit first",
  });

  const plan = await ask("commitPlan");
  expect(plan).toMatchObject({ branch: "test-ones", message: "[v2.12.0] test: add test cases for torch.ones" });
  await ask("commit", plan);
  expect(git("status", "--short", "--branch")).toBe("## test-ones\n?? test/test_else.py\n");
  expect((await ask("draftPullRequest", { checkout })).text).not.toMatch(/`--\w+`/);
  await ask("port", { checkout, targets: ["v2.7.1"] });
  expect(await steps()).toMatchObject({
    commit: "done: on test-ones",
    draft: expect.stringMatching(/^done/),
    ports: "done: branches: 1",
  });

  folder.write({ [file]: newFile.replace("(1)", "(2)") });
  expect(await steps()).toMatchObject({
    runs: "todo: 0 of 1 passed",
    commit: "todo: not committed",
    draft: "todo: no current draft",
  });
  folder.run("git", ["commit", "-am", "More"], { cwd: "torch_npu", env: { GIT_COMMITTER_DATE: "2001-01-01T00:00" } });
  expect((await steps()).ports).toBe("attention: branches: 1");
});

test("a patch's steps are about the tests that it changes, saved or not", async () => {
  const { client, folder, ask, steps, run, checkout } = await started();
  await client.open(upstreamFile);
  await client.type(upstreamFile, "ones(1).cuda", "ones(1).npu");
  expect(await steps()).toMatchObject({
    write: "done: test_creation.py",
    check: "done: no problems",
    patch: "todo: not exported",
  });

  folder.write({ [upstreamFile]: fileWith(onNpu) });
  const { tests } = (await ask("task")).steps.find(({ id }) => id === "runs").actions[0].given;
  expect(tests).toEqual([{ className: "TestOnes", test: "test_ones" }]);
  await run(upstreamFile, tests);
  await client.ask("exportPatch", upstreamFile, { checkout, force: false });
  expect(await steps()).toMatchObject({ runs: "done: 1 of 1 passed", patch: "done: up to date" });
  expect((await ask("commitPlan")).files).toEqual(["test_upstream/test/test_creation.py.patch"]);
  expect(await client.ask("unappliedPatch", upstreamFile, {})).toBe(null);

  await client.close(upstreamFile);
  folder.git("-C", "pytorch", "checkout", ".");
  expect(await client.ask("unappliedPatch", upstreamFile, {})).toBe(checkout);
  expect((await steps()).write).toBe("attention: the patch is not applied");
});

test("a test that only expects an error need not allocate on the NPU", async () => {
  const { folder, steps, run } = await started();
  const refused = "with self.assertRaises(ValueError): torch.ones(int('x'), device='npu')";
  const withSecond = (body: string) =>
    newFile.replace(onNpu, `${onNpu}\n\n    def test_second(self):\n        ${body}`);
  folder.write({ [file]: withSecond(refused) });
  await run(file);
  expect((await steps()).runs).toBe("done: 1 of 1 passed");
  folder.write({ [file]: withSecond(`${refused}\n        self.assertTrue(torch.ones)`) });
  await run(file);
  expect((await steps()).runs).toBe("attention: 0 of 1 passed");
});

test("a pass with no NPU is not a finished step", async () => {
  const { folder, steps, run } = await started(environmentOn("cpu", hostOf("2.12.0", false)));
  folder.write({ [file]: newFile.replace(".npu()", ".to('cpu')") });
  await run(file);
  expect((await steps()).runs).toBe("attention: 0 of 1 passed");
});

test("a task needs a trusted workspace", async () => {
  await expect((await started("", false)).steps()).rejects.toThrow("trusted workspace");
});
