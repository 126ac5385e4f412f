import { beforeAll, expect, test } from "vitest";
import { engineReady } from "../../server/src/features/check/io/check";
import { linearize } from "../../server/src/semantic/classes";
import { testCasesOf } from "../../server/src/semantic/tests";
import { parseModule } from "../../server/src/syntax/module";
import { among } from "../support/project";

beforeAll(engineReady);

function testsIn(text, files) {
  const cases = testCasesOf({ module: parseModule(text), neighbours: among(text, files).neighbours });
  return Object.fromEntries(cases.map(({ node, tests }) => [node.name.id, tests.map(({ name }) => name.id)]));
}

test("ancestors come in Python's order", () => {
  const orders = ["K1 A B C O", "K2 D B E O", "K3 D A O"].map((order) => order.split(" "));
  expect(linearize(orders).join(" ")).toBe("K1 K2 K3 D A B C E O");
});

test("a base from another file is judged by what it is, and brings its tests", () => {
  const files = {
    "kit/__init__.py": "from .bases import *\n",
    "kit/bases.py":
      "import unittest\nclass Shared(unittest.TestCase):\n def test_shared(self): pass\n def test_off(self): pass\nclass TestData: pass\n",
  };
  const text = `import kit
Alias = kit.Shared
class Rows(Alias):
    test_off = None
    def test_own(self): pass
class TestPlain(kit.TestData):
    def test_never_loaded(self): pass
`;
  expect(testsIn(text, files)).toEqual({ Rows: ["test_shared", "test_own"] });
});

test("files that import a base from each other end", () => {
  const files = { "a.py": "from b import Base\n", "b.py": "from a import Base\n" };
  expect(testsIn("from a import Base\nclass Rows(Base):\n def test_a(self): pass\n", files)).toEqual({});
});
