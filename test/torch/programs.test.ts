import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { check } from "../../server/src/engine/check";
import { fixSafely } from "../../server/src/engine/fix";
import { defaultSettings } from "../../server/src/engine/settings";
import { loadParser } from "../../server/src/syntax/parser";
import { Lines } from "../../server/src/text/lines";
import { repository } from "../support/cli";
import { deviceProgram } from "../support/programs/program";
import { runOnStandin } from "../support/standin";

const count = 2000;
const firstSeed = Number(process.env.NPUKIT_SEED ?? 0);

const deviceError = new RegExp(
  [
    "Expected all tensors to be on the same device",
    "indices should be either on cpu or on the same device",
    "batch_sizes should always be on CPU",
    "'lengths' argument should be a (1D CPU int64|CPU) tensor",
    "tensor_indices_or_sections to be on cpu",
    "RNG state must be a torch.ByteTensor",
    "can't convert npu:0 device type tensor to numpy",
    "only dense CPU tensors can be pinned",
    "Attempted to set the storage of a tensor on device",
    "only implemented on CPU tensors",
    "map_: expected npuFloatType",
    "The values for attribute 'device' do not match",
  ].join("|"),
);

type Failure = { lines: number[]; message: string } | null;

async function execute(sources: string[]): Promise<Failure[]> {
  const folder = mkdtempSync(join(tmpdir(), "npukit-programs-"));
  try {
    const file = join(folder, "sources.json");
    writeFileSync(file, JSON.stringify(sources));
    const { exitCode, stdout, stderr } = await runOnStandin(join(import.meta.dirname, "programs.py"), [file]);
    expect(exitCode, stderr).toBe(0);
    return JSON.parse(stdout);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function judged(seed: number) {
  const text = deviceProgram(seed);
  // The programs do swallow their only check at times, which no run can show.
  const { findings, failures } = check({ text }, { ...defaultSettings, ignore: ["swallowed-check"] });
  expect(failures, text).toEqual([]);
  const lines = new Lines(text);
  const reports = findings
    .filter(({ severity }) => severity === "warning" || severity === "error")
    .map(({ rule, start }) => `${rule} on line ${lines.positionAt(start).line + 1}`);
  return { seed, text, reports, fixed: fixSafely({ text }, defaultSettings).text };
}

type Program = ReturnType<typeof judged> & { failure: Failure; failureOnceFixed: Failure };

let programs: Program[];

beforeAll(async () => {
  await loadParser(`${repository}/dist`);
  const checked = Array.from({ length: count }, (_, index) => judged(firstSeed + index));
  const sources = [...new Set(checked.flatMap(({ text, fixed }) => [text, fixed]))];
  const failures = await execute(sources);
  const failureOf = (text: string) => failures[sources.indexOf(text)];
  programs = checked.map((each) => ({
    ...each,
    failure: failureOf(each.text),
    failureOnceFixed: failureOf(each.fixed),
  }));
});

const running = () => programs.filter(({ failure }) => !failure);
const raising = () => programs.filter(({ failure }) => failure);
const isReported = ({ reports }: Program) => reports.length > 0;

/** The shortest few, in full, for a failure's message. */
function shortest(some: Program[]): string {
  return [...some]
    .sort((a, b) => a.text.length - b.text.length)
    .slice(0, 3)
    .map(({ seed, text, reports, failure }) => `# seed ${seed}: ${JSON.stringify({ reports, failure })}\n${text}`)
    .join("\n");
}

function expectNone(some: Program[]) {
  expect(some.length, shortest(some)).toBe(0);
}

test("about half of the programs run, and the rest raise a device error", () => {
  expectNone(raising().filter(({ failure }) => !deviceError.test(failure.message)));
  expect(running().length / count).toBeGreaterThan(0.4);
  expect(running().length / count).toBeLessThan(0.6);
});

test("no program that runs is reported", () => {
  const wrong = running().filter(isReported);
  console.log(`${running().length} of ${count} programs run; ${wrong.length} of them are reported`);
  expectNone(wrong);
});

test("at least 95% of the programs that raise are reported", () => {
  const missed = raising().filter((program) => !isReported(program));
  const share = 1 - missed.length / raising().length;
  console.log(`${raising().length} of ${count} programs raise; ${(100 * share).toFixed(1)}% of them are reported`);
  expect(share, shortest(missed)).toBeGreaterThanOrEqual(0.95);
});

test("the safe fixes break no program, and bring in no error of another kind", () => {
  const changed = programs.filter(({ text, fixed }) => text !== fixed);
  const cured = changed.filter(({ failure, failureOnceFixed }) => failure && !failureOnceFixed);
  console.log(`The safe fixes change ${changed.length} programs, and ${cured.length} of those then run`);
  expect(cured.length).toBeGreaterThan(0);
  expectNone(running().filter(({ failureOnceFixed }) => failureOnceFixed));
  expectNone(changed.filter(({ failureOnceFixed: error }) => error && !deviceError.test(error.message)));
});
