import { beforeAll, expect, test } from "vitest";
import { engineReady } from "../../server/src/features/check/io/check";
import { probe } from "./harness";

beforeAll(engineReady);

const { marked, fixed } = probe("duplicate-test");

const method = (name: string, value: number, decorator = "") =>
  `${decorator && `    ${decorator}\n`}    def ${name}(self):\n        f(${value})\n`;
const testClass = (name: string, ...methods: string[]) => `class ${name}:\n${methods.join("\n")}`;
const [one, two] = [method("test_a", 1), method("test_a", 2)];

test("each later definition is marked, and renamed to a name that is free", () => {
  expect(marked(testClass("TestA", one, two, method("test_a", 3)))).toEqual(["test_a", "test_a"]);
  const taken = method("test_a_2", 0);
  expect(fixed(testClass("TestA", taken, one, two))).toBe(testClass("TestA", taken, one, method("test_a_3", 2)));
});

test("an exact copy is removed, with its decorators and without the comments around it", () => {
  const slow = method("test_a", 1, "@slow");
  const other = method("test_b", 2);
  expect(fixed(testClass("TestA", slow, slow, other))).toBe(testClass("TestA", slow, other));
  expect(fixed(testClass("TestA", one, `    # again\n${one}`))).toBe(testClass("TestA", one, "    # again\n"));
});

test("functions and classes of the module count too", () => {
  expect(marked("def test_a():\n    f(1)\n\ndef test_a():\n    f(2)\n")).toEqual(["test_a"]);
  const classes = testClass("TestA", one) + testClass("TestA", two);
  expect(fixed(classes)).toBe(testClass("TestA", one) + testClass("TestA2", two));
  expect(fixed(`${classes}instantiate(TestA)\n`)).toBeUndefined();
});

test.each([
  ["two classes", testClass("TestA", one) + testClass("TestB", two)],
  ["helpers", testClass("TestA", method("check", 1), method("check", 2))],
  ["the arms of an if", "if a:\n    def test_a(): f(1)\nelse:\n    def test_a(): f(2)\n"],
  ["functions inside a test", "def test_a():\n    def test(): f(1)\n    def test(): f(2)\n"],
  ["an overload", testClass("TestA", method("test_a", 1, "@typing.overload"), two)],
  ["a property", testClass("TestA", method("test_a", 1, "@property"), method("test_a", 2, "@test_a.setter"))],
  ["an expanded test", testClass("TestA", method("test_a", 1, "@parameterized.expand([1])"), two)],
  ["a test kept under another name", testClass("TestA", one, "    test_old = test_a\n", two)],
  ["a class that was instantiated", `${testClass("TestA", one)}instantiate(TestA)\n${testClass("TestA", two)}`],
  ["a class that extends its namesake", testClass("TestA", one) + testClass("TestA(TestA)", method("test_b", 2))],
])("it is silent on %s", (_, text) => {
  expect(marked(text)).toEqual([]);
});
