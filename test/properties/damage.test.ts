import { beforeAll, describe, expect, test } from "vitest";
import { trace } from "../../server/src/devices/trace";
import { check } from "../../server/src/engine/check";
import { findProblems } from "../../server/src/engine/problems";
import { rulesFor } from "../../server/src/engine/selection";
import { defaultSettings } from "../../server/src/engine/settings";
import { parseModule } from "../../server/src/python/module";
import { loadParser } from "../../server/src/python/parser";
import { repository } from "../support/cli";
import { Random } from "../support/random";
import { allRules, everyFix, mutated, seeds } from "../support/seeds";

beforeAll(() => loadParser(`${repository}/dist`));

describe.each(seeds)("$name", ({ text }) => {
  test("checking and fixing survive damage", () => {
    const random = new Random(text.length);
    for (let round = 0; round < 3; round++) {
      const damaged = mutated(mutated(text, random), random);
      const { findings, failures } = check({ text: damaged }, allRules);
      expect(failures, damaged).toEqual([]);
      expect(findings.filter(({ start, end }) => !(0 <= start && start <= end && end <= damaged.length))).toEqual([]);
      expect(() => everyFix(damaged), damaged).not.toThrow();
    }
  });

  test("skipping functions and caching lines change no finding, edit after edit", () => {
    const random = new Random(text.length);
    let edited = text;
    for (let round = 0; round < 6; round++) {
      const file = { text: edited };
      const rules = rulesFor(defaultSettings);
      const whole = parseModule(edited);
      const flow = trace(whole, { neighbours: undefined, transferIsOn: false, cues: undefined });
      const { found } = findProblems({ module: whole, flow, neighbours: undefined, unsupported: undefined }, rules);
      const usual = check(file, defaultSettings).findings;
      expect(usual.map(({ rule, start, end, message }) => [rule, start, end, message.en])).toEqual(
        found.map(({ rule, problem: { start, end, message } }) => [rule.name, start, end, message.en]),
      );
      edited = mutated(edited, random);
    }
  });
});
