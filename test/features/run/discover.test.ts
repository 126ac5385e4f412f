import fc from "fast-check";
import picomatch from "picomatch";
import { beforeAll, expect, test } from "vitest";
import { discoverTests } from "../../../server/src/features/run/discover";
import { patternsFor, sourceOf, testsNamed } from "../../../server/src/features/run/names";
import { parseModule } from "../../../server/src/syntax/module";
import { loadParser } from "../../../server/src/syntax/parser";

beforeAll(() => loadParser("dist"));

const discover = (text: string) => discoverTests(parseModule(text));
const selects = (patterns: string[], name: string) => picomatch(patterns, { posix: true })(`__main__.${name}`);

const generic = `
class TestOps(TestCase):
    def test_add(self, device): pass
    def test_add_out(self, device): pass
class TestOpsRNN(TestCase):
    def test_add(self): pass
    def test_add_out(self): pass
    @parametrize("dim", [0, 1])
    def test_sum(self, dim): pass
if True:
    instantiate_device_type_tests(TestOps, globals(), only_for="privateuse1")
`;

test("finds the classes that unittest loads, with inherited tests", () => {
  const classes = discover(`
from torch_npu.testing.testcase import TestCase as Base
class Mixin:
    def test_shared(self): pass
    def testCamel(self): pass
    def _test_helper(self): pass
    def test_dropped(self): pass
class TestModel(torch.nn.Module):
    def test_mode(self): pass
class Checks(Mixin, Base):
    test_dropped = None
    def helper(self):
        class TestInner(Base):
            def test_inner(self): pass
    async def test_中文(self): pass
class Template(Base):
    def test_gone(self): pass
if HAS_NPU:
    class Child(Template): pass
del Template
`);
  expect(classes.map(({ name, tests }) => [name, tests.map((each) => each.name)])).toEqual([
    ["Checks", ["test_shared", "testCamel", "test_中文"]],
    ["Child", ["test_gone"]],
  ]);
});

test.each([
  ["TestOpsNPU", "test_add_npu_float32", "TestOps", "test_add"],
  ["TestOpsPRIVATEUSE1", "test_add_out_npu", "TestOps", "test_add_out"],
  ["TestOpsCPU", "test_add_alpha_2_cpu", "TestOps", "test_add"],
  ["TestOpsRNN", "test_add", "TestOpsRNN", "test_add"],
  ["TestOpsRNN", "test_sum_dim_1", "TestOpsRNN", "test_sum"],
  ["TestOpsRNN", "test_add_made_by_setattr", "TestOpsRNN", undefined],
  ["TestOpsNPU", "setUpClass", "TestOps", undefined],
])("%s.%s comes from %s.%s", (printedClass, printedName, className, name) => {
  expect(sourceOf(discover(generic), printedClass, printedName)).toEqual({ className, test: name });
});

test("-k selects a device-generic test under all its names, and no neighbour", () => {
  const classes = discover(generic);
  const patterns = patternsFor(classes, testsNamed(classes, "TestOps.test_add"));
  const names = [
    "TestOpsNPU.test_add_npu",
    "TestOpsCPU.test_add_outer_1_cpu",
    "TestOpsNPU.test_add_out_npu",
    "TestOpsRNN.test_add",
  ];
  expect(names.filter((name) => selects(patterns, name))).toEqual(names.slice(0, 2));
});

test("-k selects exactly the names that are matched back to the test", () => {
  const suffix = fc.stringMatching(/^[ab][ab_]{0,3}$/);
  const property = fc.property(fc.uniqueArray(suffix, { maxLength: 4 }), suffix, (siblings, generated) => {
    const methods = ["", ...siblings.map((each) => `_${each}`)].map(
      (each) => `    @p\n    def test_x${each}(self): pass\n`,
    );
    const classes = discover(`class T(TestCase):\n${methods.join("")}`);
    const name = `test_x_${generated}`;
    const patterns = patternsFor(classes, [{ className: "T", test: "test_x" }]);
    expect(selects(patterns, `T.${name}`)).toBe(sourceOf(classes, "T", name)?.test === "test_x");
  });
  fc.assert(property, { seed: 3, numRuns: 300 });
});
