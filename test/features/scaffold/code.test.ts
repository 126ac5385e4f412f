import { expect, test } from "vitest";
import { wrapped } from "../../../server/src/features/scaffold/code";

const long = "x".repeat(70);

test.each([
  ["items", `  f(${long}, ${long})`, ["  f(", `      ${long},`, `      ${long},`, "  )"]],
  [
    "a lambda's parameters",
    `f(lambda a, b: ${long}, ${long})`,
    ["f(", `    lambda a, b: ${long},`, `    ${long},`, ")"],
  ],
  ["a comprehension", `y = [${long} for a, b in ${long}]`, ["y = [", `    ${long} for a, b in ${long}`, "]"]],
  ["a string's brackets", `f("(${long}, ", ${long})`, ["f(", `    "(${long}, ",`, `    ${long},`, ")"]],
])("a long line with %s keeps its meaning", (_, line, lines) => {
  expect(wrapped(line)).toEqual(lines);
});
