import { beforeAll, describe, expect, test, vi } from "vitest";
import { analyze, carryOver } from "../../server/src/engine/analysis";
import { findProblems } from "../../server/src/engine/problems";
import { defaultSettings } from "../../server/src/engine/settings";
import { rules } from "../../server/src/rules/registry";
import { editsFor } from "../../server/src/syntax/changes";
import { parseModule } from "../../server/src/syntax/module";
import { loadParser } from "../../server/src/syntax/parser";
import { descendants } from "../../server/src/syntax/walk";
import { contains } from "../../server/src/text/edits";
import { allCases } from "../support/cases";
import { repository } from "../support/cli";
import { among } from "../support/project";
import { Random } from "../support/random";
import { mutated, seeds } from "../support/seeds";

const shapes = vi.hoisted(() => ({ areOn: true }));

vi.mock("../../server/src/syntax/shape", async (original) => {
  const real = await original();
  return { ...real, shapeOf: (...args) => (shapes.areOn ? real.shapeOf(...args) : undefined) };
});

beforeAll(() => loadParser(`${repository}/dist`));

let projects = 0;

/** The same project in a folder that no check has seen, so that no summary is shared. */
function elsewhere(text, files) {
  return among(text, files, undefined, `/project${projects++}`);
}

/** Every line is parsed as it is written, and nothing is reused. */
function fullAnalysis(text, files) {
  shapes.areOn = false;
  try {
    const analysis = analyze(files ? elsewhere(text, files) : { text }, defaultSettings);
    descendants(analysis.module);
    return analysis;
  } finally {
    shapes.areOn = true;
  }
}

function findingsOf(analysis) {
  const { found, failures } = findProblems(analysis, rules);
  expect(failures).toEqual([]);
  return found.map(({ rule, problem: { contexts, related, ...problem } }) => ({
    ...problem,
    // Offsets in another file depend on when it was first read.
    related: related?.map((each) => (contains(analysis.module, each) ? each : each.message)),
    reach: contexts?.map(({ reach, undecided }) => [reach, undecided?.start <= analysis.module.end]),
    rule: rule.name,
    fixes: problem.fixes?.map(({ title, safe, changes }) => [title.en, safe, editsFor(analysis.module, changes())]),
  }));
}

function syntaxOf({ module }) {
  const isPlain = (value) => typeof value !== "function" && (typeof value !== "object" || value === null);
  return descendants(module)
    .slice(1)
    .map((node) => `${Object.values(node).filter(isPlain).join(" ")} ${node.operators ?? ""} in ${node.parent.kind}`)
    .join("\n");
}

const typedLines = [
  "extra = torch.ones(2).npu()",
  "extra.numpy()",
  "torch.zeros(2, device='cuda') + extra",
  "if not torch.cuda.is_available(): return",
  "self.assertTrue(1, extra)",
  "import torch_npu.testing",
  "from torch_npu.contrib import transfer_to_npu",
];

/** Two bursts of edits, each in one test as typing is, and then some anywhere. */
function* editsOf(original, random) {
  let text = original;
  for (let burst = 0; burst < 2; burst++) {
    const bodies = [...text.matchAll(/(?<=^( *)def test\w*\(.*\):\n)(?:\1 +.*\n|\n)+/gm)];
    if (bodies.length === 0) break;
    const { index, 0: body, 1: indent } = random.pick(...bodies);
    const [above, below] = [text.slice(0, index), text.slice(index + body.length)];
    // A line of the file's own brings in its helpers and its flags.
    const borrowed = () => random.pick(...random.pick(...bodies)[0].split("\n")).trim();
    const added = (line) => `${indent}    ${line}\n`;
    let now = body;
    for (let step = 0; step < 4; step++) {
      now = random.oneOf(
        () => mutated(now, random).replace(/\n?$/, "\n"),
        () => now + added(random.pick(...typedLines)),
        () => added(borrowed()) + now,
        () => added("pass"),
      );
      yield above + now + below;
    }
    text = above + now + below;
  }
  for (let step = 0; step < 2; step++) {
    text = mutated(text, random);
    yield text;
  }
}

describe.each(seeds)("$name", ({ text }) => {
  test("a check gives the syntax, findings and fixes of a full analysis", () => {
    const [usual, full] = [analyze({ text }, defaultSettings), fullAnalysis(text)];
    expect(findingsOf(usual)).toEqual(findingsOf(full));
    expect(syntaxOf(usual)).toBe(syntaxOf(full));
  });

  test("and so does one that starts from the last, edit after edit", () => {
    const random = new Random(text.length);
    let file = { text };
    for (const edited of editsOf(text, random)) {
      findingsOf(analyze(file, defaultSettings));
      const next = { text: edited };
      carryOver(file, next);
      file = next;
      const usual = analyze(file, defaultSettings);
      expect(findingsOf(usual), edited).toEqual(findingsOf(fullAnalysis(edited)));
      expect(syntaxOf(usual), edited).toBe(syntaxOf({ module: parseModule(edited) }));
    }
  });
});

const projectCases = allCases().filter(({ files }) => Object.keys(files).length > 0);

test.each(projectCases)(
  "$title: so does a check that shares what other files gave, as they change",
  ({ text, files }) => {
    const random = new Random(text.length);
    let file = among(text, files);
    const expectSame = (now) =>
      expect(findingsOf(analyze(file, defaultSettings)), file.text).toEqual(findingsOf(fullAnalysis(file.text, now)));
    expectSame(files);
    for (const edited of editsOf(text, random)) {
      const next = { ...file, text: edited };
      carryOver(file, next);
      file = next;
      expectSame(files);
    }
    for (const name of Object.keys(files)) {
      const changed = {
        ...files,
        [name]: random.pick(mutated(files[name], random), files[name].replaceAll("npu", "cpu")),
      };
      file = among(text, changed);
      expectSame(changed);
    }
  },
);
