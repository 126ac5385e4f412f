import { beforeAll, expect, test } from "vitest";
import { engineReady } from "../../server/src/features/check/io/check";
import { Revision } from "../../server/src/semantic/revision";
import { findingsIn } from "../rules/harness";
import { among, treeOf } from "../support/project";

beforeAll(engineReady);

const text = "import torch\nfrom m0 import DEVICE\n\ndef test_a():\n    torch.ones(2, device=DEVICE).numpy()\n";
const countIn = (files, tree = treeOf(files)) => findingsIn(among(text, files, tree)).length;

test("a value is worked out once for all views, and again when something that it read has changed", () => {
  const files = { "read.py": "a", "other.py": "b" };
  let runs = 0;
  const outer = () => {
    const revision = new Revision(treeOf(files));
    const inner = () =>
      revision.memoized("inner", files, () => `${revision.ask("textOf", "/project/read.py")}${++runs}`);
    return revision.memoized("outer", files, inner);
  };
  expect([outer(), outer()]).toEqual(["a1", "a1"]);
  files["other.py"] = "changed";
  expect(outer()).toBe("a1");
  files["read.py"] = "c";
  expect(outer()).toBe("c2");
});

test.each(["a", "b"])("no value in a cycle is known, whichever is asked for first: %s", (first) => {
  const [revision, key] = [new Revision(treeOf({})), {}];
  const get = (name) => revision.memoized(name, key, () => `${name} ${get(name === "a" ? "b" : "a")}`);
  expect([get(first), get("a"), get("b")]).toEqual([undefined, undefined, undefined]);
});

test("a finding follows a name through other files as they change, come and go", () => {
  const files = { "m0.py": "from m1 import NAME\nDEVICE = NAME + ':0'\n", "m1.py": "NAME = 'npu'\n" };
  expect(countIn(files)).toBe(1);
  expect(countIn({ ...files, "m1.py": "NAME = 'cpu'\n" })).toBe(0);
  expect(countIn(files)).toBe(1);
  expect(countIn({ ...files, "m1/__init__.py": "NAME = 'cpu'\n" })).toBe(0);
  expect(countIn({ "m0.py": files["m0.py"] })).toBe(0);
});

test("so does transfer_to_npu", () => {
  const cuda = "import torch\nimport m0\n\ndef test_a():\n    assert torch.ones(2).cuda().sum() == 2\n";
  const count = (m1) => findingsIn(among(cuda, { "m0.py": "import m1\n", "m1.py": m1 })).length;
  expect(["", "from torch_npu.contrib import transfer_to_npu\n", ""].map(count)).toEqual([1, 0, 1]);
});

/** Lists its one folder once, since it has many files. */
function ring(size, lines) {
  const files = Object.fromEntries(Array.from({ length: size }, (_, index) => [`m${index}.py`, lines(index)]));
  const names = Object.keys(files);
  return [files, { ...treeOf(files), namesIn: (folder) => (folder.endsWith("project") ? names : []) }];
}

test("a name is followed through 4,000 modules that import each other in a cycle", () => {
  const link = (index) =>
    `import m${(index + 1) % 4000}\nDEVICE = ${index < 3999 ? `m${index + 1}.DEVICE` : "'npu'"}\n`;
  expect(countIn(...ring(4000, link))).toBe(1);
});

test("a name that needs itself is unknown", () => {
  expect(countIn(...ring(50, (index) => `import m${(index + 1) % 50}\nDEVICE = m${(index + 1) % 50}.DEVICE\n`))).toBe(
    0,
  );
});
