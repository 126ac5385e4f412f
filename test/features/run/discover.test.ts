import { beforeAll, expect, test } from "vitest";
import { discoverTests } from "../../../server/src/features/run/discover";
import { parseModule } from "../../../server/src/syntax/module";
import { loadParser } from "../../../server/src/syntax/parser";

beforeAll(() => loadParser("dist"));

const discover = (text: string) => discoverTests(parseModule(text));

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
