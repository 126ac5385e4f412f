import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { rules } from "../../server/src/rules/registry";
import { pageOf } from "../support/rule-pages";
import { hasTorchNpuSource, runOnStandin } from "../support/standin";

/** The stand-in has no custom kernels and no graphs, and says nothing of support; and a patch is not run. */
const notModelled = /^(npu-operator-.*|sync-in-graph-capture|unsupported-api|malformed-patch)$/;

/** torch.npu's full list of names is read from a checkout, as is transfer_to_npu. */
const needsCheckout = (code: string) => /transfer_to_npu|NPUGraph/.test(code);

const breakCos = `import torch
library = torch.library.Library("aten", "IMPL")
library.impl("cos", torch.sin, "PrivateUse1")
`;

const pages = rules.map(({ name }) => {
  const page = pageOf(name);
  return {
    ...page,
    name,
    error: /^This raises `(\w+)`/.exec(page.outcome)?.[1],
    isBlind: page.outcome.startsWith("This passes even if the NPU's `cos` is wrong"),
    isSkipped: notModelled.test(name) || (needsCheckout(page.faulty + page.fixed) && !hasTorchNpuSource),
  };
});

/** The kinds of tests-never-run that its page has no example of. Each has a check that fails if it is run. */
const failing = "self.assertEqual(torch.ones(1).npu().item(), 2)";
const suite = (base: string, body: string) =>
  `import unittest, torch
from torch.testing._internal.common_utils import TestCase, run_tests
class TestOne(${base}):
${body}
run_tests()
`;
const unrun = {
  "a class that is not PyTorch's TestCase": suite("unittest.TestCase", `  def test_one(self): ${failing}`),
  "a test inside another": suite("TestCase", `  def test_outer(self):\n    def test_one(self): ${failing}`),
  "a method with no prefix": suite("TestCase", `  def test_other(self): pass\n  def one(self): ${failing}`),
};
const collected = suite("TestCase", `  def test_one(self): ${failing}`);

let runs: Record<string, { exitCode: number; output: string }>;

beforeAll(async () => {
  const sources = pages
    .filter(({ isSkipped }) => !isSkipped)
    .flatMap(({ name, faulty, fixed, isBlind }) => [
      [`${name} faulty`, isBlind ? breakCos + faulty : faulty],
      [`${name} fixed`, fixed],
      ...(isBlind ? [[`${name} fixed, cos broken`, breakCos + fixed]] : []),
    ]);
  const folder = await mkdtemp(path.join(tmpdir(), "npukit-pages-"));
  try {
    const file = path.join(folder, "sources.json");
    await writeFile(file, JSON.stringify({ ...Object.fromEntries(sources), ...unrun, collected }));
    const { exitCode, stdout, stderr } = await runOnStandin(path.join(import.meta.dirname, "run_scripts.py"), [file]);
    expect(exitCode, stderr).toBe(0);
    runs = JSON.parse(stdout);
  } finally {
    await rm(folder, { recursive: true });
  }
});

function expectError(run: string, error: string) {
  expect(runs[run]).toEqual({ exitCode: 1, output: expect.stringMatching(new RegExp(`^${error}\\b`, "m")) });
  // The stand-in's own refusals are no evidence about an NPU.
  expect(runs[run].output).not.toContain("[stand-in]");
}

for (const { name, outcome, error, isBlind, isSkipped, fixed } of pages) {
  describe.skipIf(isSkipped)(name, () => {
    test(outcome, () => {
      if (error) return expectError(`${name} faulty`, error);
      expect(outcome).toMatch(/^This passes/);
      expect(runs[`${name} faulty`].exitCode, runs[`${name} faulty`].output).toBe(0);
    });

    test("the fixed example passes", () => {
      const { exitCode, output } = runs[`${name} fixed`];
      expect(exitCode, output).toBe(0);
      if (fixed.includes("TestCase")) expect(output).toMatch(/^Ran [1-9]\d* tests? .*\n\nOK$/m);
    });

    if (isBlind)
      test("the fixed example notices a wrong cos", () => expectError(`${name} fixed, cos broken`, "AssertionError"));
  });
}

describe("a failing check", () => {
  test("is noticed in a test that is collected", () => expectError("collected", "AssertionError"));

  test.each(Object.keys(unrun))("is not run in %s", (kind) => {
    expect(runs[kind].output).toMatch(/^OK$|should extend from/m);
    expect(runs[kind].output).not.toContain("AssertionError");
  });
});
