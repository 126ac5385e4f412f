import { join } from "node:path";
import { expect, test } from "vitest";
import { Folder } from "../support/cli";
import { snippetFiles } from "../support/snippets";
import { hasTorchNpuSource, runOnStandin, runTextOnStandin } from "../support/standin";

const [transfer] = snippetFiles.filter(({ prefix }) => prefix === "npu-transfer");

test("every snippet passes on the stand-in, with each of its choices", async () => {
  const sources = snippetFiles
    .filter((snippet) => snippet !== transfer)
    .flatMap(({ prefix, files }) => files.map((text, index) => [`${prefix} ${index}`, text]));
  const folder = new Folder({ "sources.json": JSON.stringify(Object.fromEntries(sources)) });
  const runner = join(import.meta.dirname, "run_scaffolds.py");
  const { stdout } = await runOnStandin(runner, [folder.path("sources.json")]);
  const outcomes = Object.entries(JSON.parse(stdout));

  expect(outcomes).toHaveLength(sources.length);
  expect(outcomes.filter(([, { problems }]) => problems.length > 0)).toEqual([]);
  expect(sources.filter(([, text]) => !/^ +def test_/m.test(text))).toEqual([]);
});

// It patches the whole process, so it runs in one of its own.
test.skipIf(!hasTorchNpuSource)("the transfer header sends a CUDA test to the NPU", async () => {
  const { exitCode, stderr } = await runTextOnStandin(transfer.files[0]);
  expect(exitCode, stderr).toBe(0);
  expect(stderr).toContain("Ran 1 test");
});
