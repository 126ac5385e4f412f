import { beforeAll, expect, test } from "vitest";
import { parseModule } from "../../server/src/syntax/module";
import { loadParser } from "../../server/src/syntax/parser";
import { descendants, dottedName } from "../../server/src/syntax/walk";

beforeAll(() => loadParser("dist"));

const textsOf = (source, kind) =>
  descendants(parseModule(source))
    .filter((node) => node.kind === kind)
    .map(({ start, end }) => source.slice(start, end));

test.each([
  ["a block on its header's line", "if a: f(1); g(2)\nelse: h(3)\n", ["f(1)", "g(2)", "h(3)"]],
  ["a continuation left of its block", "def f():\n    a = (g(1) +\n  h(2))\n", ["g(1)", "h(2)"]],
  ["colons in a header", "if (n := f(a[1:2], {1: 2})) and lambda: g(): h()\n", ["f(a[1:2], {1: 2})", "g()", "h()"]],
  ["brackets in strings and comments", "f('(', \"#\")  # )(\n'''\nno(1)\n'''\ng()\n", ["f('(', \"#\")", "g()"]],
  ["a lone CR after a comment", "# c\rf()\r", ["f()"]],
  ["a backslash and CRLF", "a = f() + \\\r\n  g()\r\n", ["f()", "g()"]],
  ["a BOM, tabs and a form feed", "\uFEFFif a:\n\tf()\n\f\n\tg()", ["f()", "g()"]],
  ["Chinese and emoji", '名 = "😀"; f(名)\n', ["f(名)"]],
  ["match as a keyword and as a name", "match = f()\nmatch g():\n    case 1: h()\n", ["f()", "g()", "h()"]],
  ["a call of type as a target", "type(a).b = f()\n", ["type(a)", "f()"]],
  [
    "names that start like keywords",
    "format(inner.index(), notes, Nonesuch())\n",
    ["format(inner.index(), notes, Nonesuch())", "inner.index()", "Nonesuch()"],
  ],
  ["fields of strings", "f'{a.b(1)} {{c(2)}}' r'{d(3)}' \"\"\n", ["a.b(1)"]],
  ["a star before a call", "[*a.b(), 1]\n", ["a.b()"]],
])("calls are found with %s", (_, source, calls) => {
  expect(textsOf(source, "call")).toEqual(calls);
  expect(textsOf(source, "unfinished")).toEqual([]);
});

test("an open bracket ends with its statement, and marks the module as not whole", () => {
  const source = "def f():\n    a = g(1,\n    b = h()\n\nclass C:\n    pass\n";
  expect(textsOf(source, "assignment").at(-1)).toBe("b = h()");
  expect(textsOf(source, "class")).toEqual(["class C:\n    pass"]);
  expect(parseModule(source).isWhole).toBe(false);
});

test("lines of one shape have nodes and words of their own, at their own places", () => {
  const source = "cached(1)\nif a:\n    b.other(None)\n";
  const calls = descendants(parseModule(source)).filter(({ kind }) => kind === "call");
  expect(calls.map(({ start }) => start)).toEqual([0, 20]);
  expect(calls.map(({ callee, args }) => [dottedName(callee), args[0].value])).toEqual([
    ["cached", 1],
    ["b.other", null],
  ]);
  expect(calls.map((call) => call.parent.parent.kind)).toEqual(["module", "arm"]);
});

test("an import after a semicolon keeps its names", () => {
  expect(textsOf("import os; from a import (b as c, d)\n", "alias")).toEqual(["os", "b as c", "d"]);
});

test("nesting past the limit is refused", () => {
  expect(() => parseModule(`${"(".repeat(201)}1${")".repeat(201)}`)).toThrow(/brackets nest more than 200/);
  expect(textsOf(`${"(".repeat(200)}1${")".repeat(200)}`, "constant")).toEqual(["1"]);
});

test.each([
  ["names", `a${".b".repeat(501)}`],
  ["calls", `a${"()".repeat(501)}`],
  ["names between calls", `a${`${".b".repeat(150)}()`.repeat(60)}`],
  ["operators, spread over brackets", `${"(".repeat(20)}a${`)${" - a".repeat(30)}`.repeat(20)}`],
])("a chain of %s past the limit is refused", (_, source) => {
  expect(() => parseModule(source)).toThrow(/chains more than 500/);
});
