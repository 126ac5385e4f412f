import { execa } from "execa";
import { expect, test } from "vitest";
import { loadParser } from "../../server/src/syntax/parser";
import { repository } from "../support/cli";
import { Random } from "../support/random";
import { everyFix, mutated, seeds } from "../support/seeds";
import { python } from "../support/standin";

const compiler = `import json, sys
def error(source):
    try:
        compile(source.encode(), "<fix>", "exec")
    except (SyntaxError, ValueError) as error:
        return str(error)
print(json.dumps([error(source) for source in json.load(sys.stdin.buffer)]))`;

async function syntaxErrors(texts: string[]): Promise<(string | null)[]> {
  const input = JSON.stringify(texts.map((text) => text.toWellFormed()));
  return JSON.parse((await execa(python, ["-c", compiler], { input })).stdout);
}

test.each(seeds)("CPython compiles every fix of $name, and of its valid mutants", async ({ text }) => {
  await loadParser(`${repository}/dist`);
  const random = new Random(text.length);
  const texts = [text, ...Array.from({ length: 12 }, () => mutated(text, random))];
  const errors = await syntaxErrors(texts);
  const fixes = texts.filter((_, index) => !errors[index]).flatMap(everyFix);
  const broken = (await syntaxErrors(fixes.map((fix) => fix.text))).flatMap((error, index) =>
    error ? [{ error, ...fixes[index] }] : [],
  );
  expect(broken.slice(0, 1)).toEqual([]);
});
