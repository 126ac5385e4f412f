import { beforeAll, describe, expect, test } from "vitest";
import { check } from "../../server/src/engine/check";
import { loadParser } from "../../server/src/syntax/parser";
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
});
