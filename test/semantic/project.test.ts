import { rmSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { loadParser } from "../../server/src/syntax/parser";
import { sourceAt } from "../../server/src/workspace/files/neighbours";
import { disk, diskForOnePass } from "../../server/src/workspace/files/tree";
import { Folder, repository } from "../support/cli";

beforeAll(() => loadParser(`${repository}/dist`));

const project = (...names: string[]) =>
  new Folder(Object.fromEntries(["p/setup.py", ...names].map((name) => [name, ""])));
const around = (folder: Folder, name: string, tree = disk) => sourceAt(folder.path(name), "", tree).neighbours;
const pathsOf = (neighbours, files: readonly string[]) => files.map((file) => neighbours.at(file).path());
const conftestsOf = (neighbours) => pathsOf(neighbours, neighbours.conftests());

test("conftest.py files come outermost first, and none from above the project", () => {
  const folder = project("conftest.py", "p/conftest.py", "p/test/conftest.py", "p/test/other/conftest.py");
  expect(conftestsOf(around(folder, "p/test/nn/test_a.py"))).toEqual(["conftest.py", "test/conftest.py"]);
  expect(conftestsOf(around(folder, "p/test/conftest.py"))).toEqual(["conftest.py"]);
});

test("outside any project, a neighbour is named by its full path", () => {
  const folder = new Folder({ "conftest.py": "" });
  expect(conftestsOf(around(folder, "test_a.py"))).toContain(folder.path("conftest.py"));
});

test.each([
  ["near", ["test/nn/near.py"]],
  ["near.function", ["test/nn/near.py"]],
  ["far", ["far.py"]],
  ["pkg.mod", ["test/pkg/__init__.py", "test/pkg/mod.py"]],
  ["plain.mod", ["test/plain/mod.py"]],
  ["test.near", ["test/near.py"]],
  [".near", ["test/nn/near.py"]],
  ["..near", ["test/near.py"]],
  ["..pkg", ["test/pkg/__init__.py"]],
  [".far", []],
  ["torch_npu.contrib", []],
  ["outside", []],
  ["test_a", []],
])("importing %s runs %j", (module, files) => {
  const inside = "far.py torch_npu/__init__.py test/near.py test/nn/near.py test/nn/test_a.py test/plain/mod.py";
  const packaged = "test/pkg.py test/pkg/__init__.py test/pkg/mod.py";
  const folder = project("outside.py", ...`${inside} ${packaged}`.split(" ").map((name) => `p/${name}`));
  const neighbours = around(folder, "p/test/nn/test_a.py");
  const found = neighbours.imported(module).map(({ file }) => file);
  expect(pathsOf(neighbours, found)).toEqual(files);
});

describe.each([
  ["the disk", () => disk],
  ["one pass", diskForOnePass],
])("the collector, on %s", (_, tree) => {
  test.each([
    ["test/test_jit.py", "from jit.test_x import TestX  # noqa", "jit.test_x"],
    ["test/test_jit.py", "from jit import (\n    other,\n    test_x,\n)", "jit.test_x"],
    ["test/test_jit.py", "try:\r\n    import os, test.jit.test_x as x\r\nexcept ImportError: pass", "test.jit.test_x"],
    ["test/test_jit.py", "from\tjit.test_x \\\n  import TestX", "jit.test_x"],
    ["test/jit/test_all.py", "from test_x import *", "test_x"],
    ["test/jit/test_all.py", "from . import test_x", ".test_x"],
    ["test/test_jit.py", "from fx.test_x import TestX", undefined],
    ["test/test_jit.py", '"""\nfrom jit.test_x import TestX\n"""\n# import jit.test_x', undefined],
    ["test/helper.py", "from jit.test_x import TestX", undefined],
  ])("%s with %j", (name, text, module) => {
    const folder = project("p/test/jit/test_x.py").write({ [`p/${name}`]: text });
    const found = around(folder, "p/test/jit/test_x.py", tree()).importers();
    expect(found).toEqual(module ? [{ file: folder.path(`p/${name}`), module }] : []);
  });
});

test("neighbours are fresh after a file comes, changes or goes", () => {
  const folder = project();
  const texts = () => {
    const neighbours = around(folder, "p/test_a.py");
    return neighbours.imported("helper").map(({ file }) => neighbours.at(file).module().text);
  };
  expect(texts()).toEqual([]);
  folder.write({ "p/helper.py": "one" });
  expect(texts()).toEqual(["one"]);
  folder.write({ "p/helper.py": "three" });
  expect(texts()).toEqual(["three"]);
  rmSync(folder.path("p/helper.py"));
  expect(texts()).toEqual([]);
});
