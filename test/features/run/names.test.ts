import picomatch from "picomatch";
import { beforeAll, expect, test } from "vitest";
import { discoverTests } from "../../../server/src/features/run/discover";
import { selectionOf, sourceOf, testsNamed } from "../../../server/src/features/run/names";
import { parseModule } from "../../../server/src/syntax/module";
import { loadParser } from "../../../server/src/syntax/parser";

beforeAll(() => loadParser("dist"));

const discover = (text: string) => discoverTests(parseModule(text));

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

test("the method that the reporter names wins over the longest name that fits", () => {
  expect(sourceOf(discover(generic), "TestOpsNPU", "test_add_out_1_npu", "test_add")?.test).toBe("test_add");
});

test("a selection takes a device-generic test under all its names, and no neighbour", () => {
  const classes = discover(generic);
  const { select, reject } = selectionOf(classes, testsNamed(classes, "TestOps.test_add"));
  const runs = ([owner, name, method]: string[]) =>
    picomatch([...select])(`m.${owner}.${name}`) && !picomatch([...reject])(`m.${owner}.${method}`);
  const tests = [
    ["TestOpsNPU", "test_add_npu", "test_add"],
    ["TestOpsCPU", "test_add_out_1_cpu", "test_add"],
    ["TestOpsNPU", "test_add_out_npu", "test_add_out"],
    ["TestOpsRNN", "test_add", "test_add"],
  ];
  expect(tests.filter(runs)).toEqual(tests.slice(0, 2));
});
