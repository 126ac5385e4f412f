import { beforeAll, describe, expect, test } from "vitest";
import { check } from "../../../server/src/engine/check";
import { defaultSettings } from "../../../server/src/engine/settings";
import { shippedRecordings } from "../../../server/src/features/api/io/tables";
import { engineReady } from "../../../server/src/features/check/io/check";
import { addTests } from "../../../server/src/features/scaffold/add-to-file";
import { conventions } from "../../../server/src/features/scaffold/conventions";
import { asSnippet, scaffold } from "../../../server/src/features/scaffold/file";
import { applyEdits } from "../../../server/src/text/edits";
import { catalog, sampledScaffolds, scaffoldOf, scaffoldWith, subjects } from "../../support/scaffolds";

beforeAll(engineReady);

const findingsIn = (text: string, extendSelect = ["review"]) =>
  check({ text }, { ...defaultSettings, extendSelect }).findings.map(
    ({ rule, start, end }) => `${rule}: ${text.slice(start, end)}`,
  );

describe("a recording", () => {
  test("compares an operator with the CPU over the listed dtypes, in several forms", () => {
    const { text, blanks } = scaffoldOf("torch.nn.functional.gelu");
    expect(blanks).toBe(0);
    expect(text).toContain("for dtype in (torch.bfloat16, torch.float16, torch.float32):");
    expect(text).toContain("actual = torch.nn.functional.gelu(x.to(device_type)");
    expect(text).toMatch(/recorded from CPU PyTorch 2\.\d+/);
    expect(text.match(/(?<=def test_)\w+/g)).toEqual(expect.arrayContaining(["known_values", "gradient"]));
  });

  test("of a namedtuple has no device", () => {
    expect(scaffoldOf("Kernel.index").text).not.toMatch(/import torch|device_type/);
  });

  test("of a CPU-only API has the test that it raises", () => {
    expect(scaffoldOf("torch.Tensor.map_").text).toContain('assertRaisesRegex(TypeError, "map_ is only implemented on');
  });

  test("shares its class with the other members, and its helpers with the other APIs", () => {
    const { text } = scaffoldOf("optim.SGD.step", "optim.SGD.state_dict", "optim.Adam.step");
    expect(text.match(/^(class|def) \w+/gm)).toEqual(["def take_step", "class TestSGD", "class TestAdam"]);
  });

  test("that a constant would pass ends in a blank", () => {
    const [subject] = subjects("torch.abs");
    const recording = { survivors: [{ kind: "one-answer" }], tests: { call: "pass" }, torch: "2" } as const;
    expect(scaffold(catalog, [{ ...subject, recording }], { language: "en" })).toMatch(
      /another_answer\(self\):\n +self\.fail/,
    );
  });

  test("names the branches that it misses: in blanks if most lines never run, and else in a comment", () => {
    const [subject] = subjects("torch.abs");
    const unreached = [{ source: 'mode == "a\\n"', outcome: true }];
    const written = (lines: [number, number]) =>
      scaffold(catalog, [{ ...subject, recording: { tests: { call: "pass" }, torch: "2", unreached, lines } }], {
        language: "en",
      });
    expect(written([1, 3])).toContain(`self.fail("TODO: a case in which \`mode == 'an'\` is true")`);
    expect(written([2, 3])).toContain("# Not written yet:\n    #   a case in which `mode == 'an'` is true\n");
    expect(written([2, 3])).not.toContain("TODO");
  });

  test("follows op-plugin's convention there", () => {
    const { text } = scaffoldWith({ repository: "op-plugin" }, "torch.abs");
    expect(text).toContain("from torch_npu.testing.testcase import TestCase, run_tests");
    expect(text).toContain("x, npu_x = create_common_tensor([dtype, -1, ");
    expect(text).toContain("self.assertRtolEqual(expected, actual.cpu())");
    expect(text).not.toContain("device_type");
  });

  test("holds nothing of the machine that made it", () => {
    expect(JSON.stringify(shippedRecordings())).not.toMatch(/0x[\da-f]{6}|site-packages|\/tmp\/|stand-in/);
  });
});

describe("with no recording", () => {
  test("a CUDA API is tested under its NPU name", () => {
    expect(scaffoldOf("torch.cuda.CUDAGraph").text).toContain("torch.npu.NPUGraph(");
  });

  test("the members of a class share one set-up", () => {
    const { text } = scaffoldOf(..."wait check get".split(" ").map((name) => `distributed.TCPStore.${name}`));
    expect(text.match(/self\.instance = /g)).toHaveLength(1);
    expect(text.match(/def test_/g)).toHaveLength(3);
  });

  test("one of torch_npu's operators has a blank for each argument of its schema, and for the result", () => {
    const [subject] = subjects("torch_npu.npu_rms_norm");
    const text = scaffold(catalog, [{ ...subject, recording: undefined }], { language: "en" });
    expect(text.match(/TODO/g)).toHaveLength(3);
    expect(text).toContain("torch_npu.npu_rms_norm(x.to(device_type), gamma.to(device_type))");
  });
});

test("scaffolds have no finding, and those with no blank none in review", () => {
  const references = ["PackedSequence", "Kernel.index", "torch.BoolStorage"].map((name) => scaffoldOf(name));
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
  expect(conventions.torch_npu.paths(catalog.lookUp(name))).toEqual([path]);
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
  const { text } = scaffoldOf("torch._a.Node", "torch._b.Node");
  expect(text.match(/^class \w+/gm)).toEqual(["class TestNode", "class TestNode2"]);
  expect(text).toContain("import torch._b\n");
  expect(text).toContain("actual = torch._b.Node(");
});

test("the licence header stays a comment, and stays text in a snippet", () => {
  const { text } = scaffoldWith({ licenseHeader: '\n# © ${1}\r\n\r\n"""\rimport os\n' }, "torch_npu.npu_silu");
  expect(text).toMatch(/^# © \$\{1\}\n#\n# """\n# import os\n\n"""\n/);
  expect(asSnippet(text)).toContain("# © \\${1\\}");
  expect(asSnippet(text).match(/(?<!\\)\$\{.*/g)).toEqual([
    '${1:self.fail("TODO: the reference function, which gives the result on the CPU")}',
  ]);
});

test("a test that two APIs ask for is written once", () => {
  const { text } = scaffoldOf("torch.jit.enable_onednn_fusion", "torch.jit.onednn_fusion_enabled");
  expect(text.match(/def test_round_trip|^class .*/gm)).toEqual([
    "class TestEnableOnednnFusion(TestCase):",
    "def test_round_trip",
  ]);
});

test("in op-plugin, dtypes are compared, and half precision gets its tolerance", () => {
  const { text } = scaffoldWith({ repository: "op-plugin" }, "torch.nn.Linear");
  expect(text).toContain("\n    exact_dtype = True\n");
  expect(text.split("def test_")[1]).toMatch(/float16.*assertRtolEqual\(expected, actual.cpu\(\)\)/s);
});

describe("adding to a file", () => {
  const added = (text: string, ...names: string[]) => {
    const { setUp, tests } = addTests(catalog, text, subjects(...names), { language: "en" });
    return applyEdits(text, [...setUp, tests]);
  };

  test("keeps the file's line ends, and extends its imports and its docstring", () => {
    const before = scaffoldOf("Kernel.index").text;
    const after = added(before, "torch.BoolStorage");
    expect(after).toContain('Kernel.index\n- torch.BoolStorage\n"""');
    expect(after).toMatch(/run_tests\nimport torch\n\ndevice_type = .*\n\n\nclass TestKernel/);
    expect(after).toMatch(
      /\n\n {4}def test_bool_storage_\w+\(self\):\n[\s\S]*\S\n\n\nif __name__ == "__main__":\n {4}run_tests\(\)\n$/,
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
    expect(after).toContain("entry = K._make(");
  });

  test("of several classes, joins only one that is named after the API", () => {
    const classOf = (name: string) => `class ${name}(TestCase):\n    def test_a(self):\n        pass\n\n\n`;
    const before = `from torch.testing._internal.common_utils import TestCase\n${classOf("TestCosh")}${classOf("TestSort")}`;
    const classesAfter = (name: string) => added(before, name).match(/^class \w+/gm);
    expect(classesAfter("torch.cosh")).toEqual(["class TestCosh", "class TestSort"]);
    expect(classesAfter("torch.tanh")).toEqual(["class TestCosh", "class TestSort", "class TestTanh"]);
  });

  test("adds a helper once, and under another name if the file has taken its own", () => {
    expect(added(scaffoldOf("optim.SGD.step").text, "optim.Adam.step").match(/^def /gm)).toHaveLength(1);
    const after = added("def take_step():\n    pass\n", "optim.SGD.step");
    expect(after).toContain("def take_step2(optimizer):");
    expect(after).not.toContain(" take_step(optimizer)");
  });

  test.each(["", "\uFEFF", "# A licence\n", '"""Text."""', "import torch", "x = 1\n"])(
    "makes a file that runs of %j",
    (before) => {
      const after = added(before, "torch.cos");
      expect(after.match(/^import torch$/gm)).toHaveLength(1);
      expect(after.trimEnd()).toMatch(/^device_type = [\s\S]*^class TestCos[\s\S]*run_tests\(\)$/m);
      expect(after).toContain(before.trim().replace(/"""$/, ""));
    },
  );
});
