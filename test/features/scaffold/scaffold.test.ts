import { beforeAll, describe, expect, test } from "vitest";
import { check } from "../../../server/src/engine/check";
import { defaultSettings } from "../../../server/src/engine/settings";
import { engineReady } from "../../../server/src/features/check/io/check";
import { addTests } from "../../../server/src/features/scaffold/add-to-file";
import { asSnippet, scaffold } from "../../../server/src/features/scaffold/file";
import { applyEdits } from "../../../server/src/text/edits";
import { catalog, sampledScaffolds, scaffoldOf } from "../../support/scaffolds";

beforeAll(engineReady);

const findingsIn = (text: string, extendSelect = ["review"]) =>
  check({ text }, { ...defaultSettings, extendSelect }).findings.map(
    ({ rule, start, end }) => `${rule}: ${text.slice(start, end)}`,
  );

describe("the kind of API decides the body", () => {
  test("a tensor function is compared with the CPU over the listed dtypes", () => {
    const { text, blanks } = scaffoldOf("torch.nn.functional.gelu");
    expect(blanks).toBe(0);
    expect(text).toContain("for dtype in (torch.bfloat16, torch.float16, torch.float32):");
    expect(text).toContain("actual = torch.nn.functional.gelu(x.to(device_type))");
  });

  test("a namedtuple has no device", () => {
    expect(scaffoldOf("Kernel.index").text).not.toMatch(/import torch|device_type/);
  });

  test("a storage class has twins", () => {
    const tests = scaffoldOf("torch.BoolStorage").text.match(/(?<=def )\w+/g);
    expect(tests.slice(3)).toEqual(tests.slice(0, 3).map((name) => name.replace("_on_cpu", "_on_npu")));
  });

  test("PackedSequence has one negative test, however many of its members are named", () => {
    const { text } = scaffoldOf("PackedSequence", "PackedSequence.count", "PackedSequence.to");
    expect(text.match(/assertRaisesRegex/g)).toHaveLength(1);
    expect(text.match(/^class /gm)).toHaveLength(1);
  });

  test("a CUDA API is tested under its NPU name, and an argument that must stay on the CPU does", () => {
    expect(scaffoldOf("torch.cuda.CUDAGraph").text).toContain("torch.npu.NPUGraph(");
    expect(scaffoldOf("torch.nn.utils.rnn.pack_padded_sequence").text).toContain("(x.to(device_type), lengths)");
  });
});

test("scaffolds have no finding, and those with no blank none in review", () => {
  const references = ["PackedSequence", "Kernel.index", "torch.BoolStorage"].map((name) => ({
    name,
    ...scaffoldOf(name),
  }));
  const faulty = [...references, ...sampledScaffolds(200)]
    // A test of `double` rightly gets the hint about float64.
    .filter(({ name }) => !name.endsWith(".double"))
    .flatMap(({ name, text, blanks }) =>
      findingsIn(text, blanks ? [] : ["review"]).map((finding) => `${name} ${finding}`),
    );
  expect(faulty).toEqual([]);
});

test.each([
  ["PackedSequence.count", "test/nn/test_packed_sequence_api.py"],
  ["torch.BoolStorage", "test/test_bool_storage_api.py"],
  ["torch.Tensor.add_", "test/test_tensor_add_inplace_api.py"],
  ["torch.linalg.det", "test/test_linalg_det_api.py"],
  ["torch.cuda.synchronize", "test/npu/test_synchronize_api.py"],
])("%s goes in %s", (name, path) => {
  expect(scaffoldOf(name).path).toBe(path);
});

test.each([
  "",
  "nothing",
  "torch.",
  "torch..abs",
  "torch.abs()",
  "torch.1",
  "torch.class",
  'torch.a"""\nimport os',
  "../x.py",
])("%j is refused", (name) => expect(() => scaffoldOf(name)).toThrow("not a dotted Python name"));

test("a module, and a CUDA name with no twin, are refused", () => {
  expect(() => scaffoldOf("torch.nn")).toThrow("is a module");
  expect(() => scaffoldOf("torch.cuda.clock_rate")).toThrow("no counterpart");
});

test("two APIs of one name do not hide each other", () => {
  const { text } = scaffoldOf("torch.fx.Node", "torch.autograd.graph.Node");
  expect(text.match(/^class \w+/gm)).toEqual(["class TestNode", "class TestNode2"]);
  expect(text).toContain("import torch.autograd.graph\n");
  expect(text).toContain("instance = torch.autograd.graph.Node(");
});

test("the licence header stays a comment, and stays text in a snippet", () => {
  const { text } = scaffold(catalog, ["torch.gather"], {
    language: "en",
    licenseHeader: '\n# © ${1}\r\n\r\n"""\rimport os\n',
  });
  expect(text).toMatch(/^# © \$\{1\}\n#\n# """\n# import os\n\n"""\n/);
  expect(asSnippet(text)).toContain("# © \\${1\\}");
  expect(asSnippet(text).match(/(?<!\\)\$\{.*/g)).toEqual([
    '${1:self.fail("TODO: a value for dim")}',
    '${2:self.fail("TODO: a CPU tensor for index")}',
  ]);
});

describe("adding to a file", () => {
  const added = (text: string, ...names: string[]) => {
    const { setUp, tests } = addTests(catalog, text, names, { language: "en" });
    return applyEdits(text, [...setUp, tests]);
  };

  test("keeps the file's line ends, and extends its imports and its docstring", () => {
    const before = scaffoldOf("Kernel.index").text;
    const after = added(before, "torch.BoolStorage");
    expect(after).toContain('Kernel.index\n- torch.BoolStorage\n"""');
    expect(after).toMatch(/run_tests\nimport torch\n\ndevice_type = .*\n\n\nclass TestKernel/);
    expect(after).toMatch(
      /\n\n\nclass TestBoolStorage\(TestCase\):\n[\s\S]*\)\n\n\nif __name__ == "__main__":\n {4}run_tests\(\)\n$/,
    );
    expect(added(before.replaceAll("\n", "\r\n"), "torch.BoolStorage")).toBe(after.replaceAll("\n", "\r\n"));
    expect(findingsIn(after)).toEqual([]);
  });

  test("uses the file's own names, and takes none of them", () => {
    const before = `from unittest import TestCase
from torch.autograd.profiler_util import Kernel as K  # kept

class TestKernel(TestCase):
\tpass`;
    const after = added(before, "Kernel.count");
    expect(after).toContain("as K  # kept\nimport torch.testing._internal.common_utils\n");
    expect(after).toContain("\tpass\n\n\nclass TestKernel2(torch.testing._internal.common_utils.TestCase):");
    expect(after).toContain("record = K(");
  });

  test.each(["", "\uFEFF", "# A licence\n", '"""Text."""', "import torch", "x = 1\n"])(
    "makes a file that runs of %j",
    (before) => {
      const after = added(before, "torch.cos");
      expect(after.match(/^import torch$/gm)).toHaveLength(1);
      expect(after.trimEnd()).toMatch(/^device_type = [\s\S]*^class TestCos[\s\S]*run_tests\(\)$/m);
      expect(after).toContain(before.trim());
    },
  );
});
