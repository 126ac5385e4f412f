import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { Folder } from "../support/cli";

const fileAbout = (api: string) => `"""Tests ${api}."""
from torch.testing._internal.common_utils import TestCase, run_tests


class TestIt(TestCase):
    def test_it(self):
        self.assertEqual(1, int("1"))


if __name__ == "__main__":
    run_tests()
`;

const checkout = (more: Record<string, string> = {}) =>
  new Folder({
    ".git/HEAD": "",
    "torch_npu/__init__.py": "",
    "torch_npu/npu/__init__.py": "from .memory import limit\n",
    "test/test_jit.py": "from jit.test_seen import TestIt\n",
    "ci/access_control/constants.py":
      'NOT_RUN_DIRECTLY = {"jit": "test_jit.py"}\nINCLUDE_FILES = ["jit/test_own.py"]\n',
    ...more,
  });

test("the module's own file is extended, in its class, and no other is", () => {
  const folder = checkout({
    "test/nn/test_rnn_utils.py": fileAbout("torch.nn.utils.rnn.pad_sequence"),
    "test/test_cos.py": fileAbout("torch.cos"),
  });
  expect(folder.npukit(["new", "torch.nn.utils.rnn.PackedSequence"]).stdout).toBe("test/nn/test_rnn_utils.py\n");
  const text = folder.read("test/nn/test_rnn_utils.py");
  expect(text.match(/^class .*/gm)).toEqual(["class TestIt(TestCase):"]);
  expect(text).toContain('pad_sequence.\n\nAlso tested here:\n- torch.nn.utils.rnn.PackedSequence\n"""');
  expect(text).toMatch(/int\("1"\)\)\n\n {4}def test_packed_sequence_\w+\(self\):/);
  expect(folder.npukit(["new", "torch.sin"]).stdout).toBe("test/test_sin_api.py\n");
});

test.each([
  ["torch.distributed.checkpoint.save", "test/distributed/checkpoint/test_save_api.py"],
  ["torch.nn.parallel.DistributedDataParallel", "test/distributed/test_distributed_data_parallel_api.py"],
  ["torch.jit.save", "test/test_jit_save_api.py"],
])("%s goes where CI runs it", (name, path) => {
  const folder = checkout({
    "test/distributed/checkpoint/README": "",
    "test/jit/test_a.py": fileAbout("torch.jit.load"),
  });
  expect(folder.npukit(["new", name]).stdout).toBe(`${path}\n`);
});

test("nothing is written under test/jit, and a file there that CI never loads is a finding", () => {
  const text = fileAbout("torch.jit.load");
  const folder = checkout({
    "test/jit/test_seen.py": text,
    "test/jit/test_own.py": text,
    "test/jit/test_lost.py": text,
  });
  expect(folder.npukit(["new", "torch.jit.save", "--out", "test/jit/test_b.py"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("CI runs test_jit.py"),
  });
  expect(existsSync(folder.path("test/jit/test_b.py"))).toBe(false);
  const findings = JSON.parse(folder.npukit(["check", "test/jit", "--format", "json"]).stdout);
  expect(findings.map(({ file, rule }) => `${file} ${rule}`)).toEqual(["test/jit/test_lost.py tests-never-run"]);
});

test("a torch.npu name has the parameters of the checkout's own source", () => {
  const folder = checkout({
    "torch_npu/npu/memory.py": `def limit(size, *, pool, device=None):
    pass

class Stream:
    def __init__(self, owner):
        pass

    def shrink(self, amount):
        pass
`,
  });
  expect(folder.npukit(["new", "torch.npu.limit", "torch.npu.Stream.shrink", "--out", "test/test_a.py"]).code).toBe(0);
  expect(folder.read("test/test_a.py").match(/(?<=(actual|instance) = ).*/g)).toEqual([
    "torch.npu.limit(size, pool=pool)",
    "torch.npu.Stream(owner)",
    "self.instance.shrink(amount)",
  ]);
});
