import { beforeAll, expect, test } from "vitest";
import { engineReady } from "../../server/src/features/check/io/check";
import { rules } from "../../server/src/rules/registry";
import { findingsIn } from "../rules/harness";
import { Random } from "../support/random";
import { seeds } from "../support/seeds";

beforeAll(engineReady);

// "Rewrite all" stands for the rewrites of all the rules that ran.
const ownFixes = (fixes) => fixes.filter(({ title }) => !title.en.startsWith("Rewrite all"));
const shown = (findings) =>
  findings.map(({ fixes, ...finding }) => ({
    ...finding,
    fixes: ownFixes(fixes).map(({ title, safe }) => [title.en, safe]),
  }));

// A suppression is unused only among the rules that ran.
const names = rules.map(({ name }) => name).filter((name) => name !== "unused-suppression");

test.each(seeds)("in $name, a rule's findings do not depend on which others run", ({ text }) => {
  const random = new Random(text.length);
  const all = findingsIn({ text }, { select: names });
  const alone = [...new Set(all.map(({ rule }) => rule))].map((rule) => [rule]);
  const mixed = names.filter(() => random.pick(true, false));
  for (const select of [...alone, mixed]) {
    const expected = all.filter(({ rule }) => select.includes(rule));
    expect(shown(findingsIn({ text }, { select })), select.join()).toEqual(shown(expected));
  }
});
