import { beforeAll, describe, expect, test, vi } from "vitest";
import { trace } from "../../server/src/devices/trace";
import { analyze } from "../../server/src/engine/analysis";
import { findProblems } from "../../server/src/engine/problems";
import { rulesFor } from "../../server/src/engine/selection";
import { defaultSettings } from "../../server/src/engine/settings";
import { editsFor } from "../../server/src/python/changes";
import { parseModule } from "../../server/src/python/module";
import { loadParser } from "../../server/src/python/parser";
import { descendants } from "../../server/src/python/walk";
import { repository } from "../support/cli";
import { Random } from "../support/random";
import { mutated, seeds } from "../support/seeds";

const shapes = vi.hoisted(() => ({ areOn: true }));

vi.mock("../../server/src/python/shape", async (original) => {
  const real = await original();
  return { ...real, shapeOf: (...args) => (shapes.areOn ? real.shapeOf(...args) : undefined) };
});

beforeAll(() => loadParser(`${repository}/dist`));

/** Every line is parsed as it is written, and every function is run. */
function fullAnalysis(text) {
  shapes.areOn = false;
  try {
    const module = parseModule(text);
    descendants(module);
    const flow = trace(module, { neighbours: undefined, transferIsOn: false, cues: undefined, needsNames: true });
    return { module, flow, neighbours: undefined, unsupported: undefined };
  } finally {
    shapes.areOn = true;
  }
}

function findingsOf(analysis) {
  return findProblems(analysis, rulesFor(defaultSettings)).found.map(({ rule, problem }) => ({
    ...problem,
    rule: rule.name,
    fixes: problem.fixes?.map(({ title, safe, changes }) => [title.en, safe, editsFor(analysis.module, changes())]),
  }));
}

function syntaxOf({ module }) {
  const isPlain = (value) => typeof value !== "function" && (typeof value !== "object" || value === null);
  return descendants(module)
    .slice(1)
    .map((node) => `${Object.values(node).filter(isPlain).join(" ")} ${node.operators ?? ""} in ${node.parent.kind}`);
}

describe.each(seeds)("$name", ({ text }) => {
  test("a check gives the syntax, findings and fixes of a full analysis, edit after edit", () => {
    const random = new Random(text.length);
    let edited = text;
    for (let round = 0; round < 6; round++) {
      const [usual, full] = [analyze({ text: edited }, defaultSettings), fullAnalysis(edited)];
      expect(findingsOf(usual)).toEqual(findingsOf(full));
      const [shaped, written] = [syntaxOf(usual), syntaxOf(full)];
      const first = written.findIndex((node, index) => node !== shaped[index]);
      expect([shaped[first], shaped.length]).toEqual([written[first], written.length]);
      edited = mutated(edited, random);
    }
  });
});
