import { beforeAll, expect, test } from "vitest";
import { faultyShapes } from "../../scripts/bench/shapes";
import { defaultSettings } from "../../server/src/engine/settings";
import { engineReady } from "../../server/src/features/check/io/check";
import { migrate } from "../../server/src/features/migrate/migrate";
import { findingsIn } from "../rules/harness";
import { pathological } from "../support/pathological";

beforeAll(engineReady);

const rulesIn = (text) => new Set(findingsIn({ text }).map(({ rule }) => rule));

test.each(Object.entries(pathological))(
  "after %s, a fault is found or a limit is named",
  (_, { size, write, refusal }) => {
    const text = `import torch\n${write(size)}\ntorch.ones(1).cuda()\n`;
    if (refusal) return expect(() => findingsIn({ text })).toThrow(refusal);
    const last = findingsIn({ text }).findLast(({ rule }) => rule === "cuda-without-transfer");
    expect(last?.end).toBe(text.length - 1);
  },
);

test.each(Object.entries(faultyShapes))("the fault among %s is found", (_, { size, write }) => {
  expect(rulesIn(write(size))).toContain("mixed-devices");
});

const helpers = Array.from({ length: 20 }, (_, n) => `def f${n + 1}(): return f${n}()\n`).join("");
const classes = Array.from({ length: 110 }, (_, n) => `class C${n + 1}(C${n}): pass\n`).join("");

test.each([
  ["a test's steps", faultyShapes["calls of a helper"].write(600), /This test takes too many steps/],
  ["a file's steps", faultyShapes["tests that as many classes inherit"].write(150), /This file takes too many steps/],
  ["the depth of calls", `def f0(): return 1\n${helpers}def test_a(): f20()\n`, /nest too deep/],
  ["a class's ancestors", `class C0: pass\n${classes}`, /too many ancestors/],
])("the budget for %s is reported when it ends, and migrate lists the place", (_, text, message) => {
  const notice = findingsIn({ text }).find(({ rule }) => rule === "analysis-limit");
  expect(notice).toMatchObject({ severity: "info", message: { en: expect.stringMatching(message) } });
  const { leftovers } = migrate({ text }, defaultSettings, { strategy: "explicit", moveTensors: false });
  expect(leftovers).toContainEqual(expect.objectContaining({ rule: "analysis-limit", start: notice.start }));
});
