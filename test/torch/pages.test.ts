import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { rules } from "../../server/src/rules/registry";
import { pageOf } from "../support/rule-pages";
import { hasTorchNpuSource, runOnStandin } from "../support/standin";

/** The stand-in has no NPU kernels, so it says nothing of dtypes, layouts, captures or support; and a patch is not run. */
const notModelled = [
  "npu-operator-on-cpu",
  "channels-last-on-npu",
  "sync-in-graph-capture",
  "float64-on-npu",
  "unsupported-api",
  "malformed-patch",
];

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
    isSkipped: notModelled.includes(name) || (needsCheckout(page.faulty + page.fixed) && !hasTorchNpuSource),
  };
});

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
    await writeFile(file, JSON.stringify(Object.fromEntries(sources)));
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
