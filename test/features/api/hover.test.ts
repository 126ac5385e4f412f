import { beforeAll, expect, test } from "vitest";
import { defaultSettings } from "../../../server/src/engine/settings";
import { apiHover } from "../../../server/src/features/api/io/hover";
import { engineReady } from "../../../server/src/features/check/io/check";

beforeAll(engineReady);

const header = `import torch
import torch.nn.functional as F
from torch import BoolStorage as Bools, nn
from torch.autograd.profiler_util import Kernel
from torch.nn.utils import rnn

class Mine(nn.Module):
    def train(self):
        pass

def test_it(unknown):
    `;

/** The hover at the `|` in a line of a test. */
function hoverIn(line: string) {
  const marked = `${header}${line}\n`;
  const text = marked.replace("|", "");
  const hover = apiHover({ text }, defaultSettings, marked.indexOf("|"), { checkout: undefined, language: "en" });
  return hover && { ...hover, word: text.slice(hover.start, hover.end) };
}

test.each([
  ["torch.a|bs(unknown)", "torch.abs"],
  ["F.|relu(unknown)", "torch.nn.functional.relu"],
  ["Bools|(3)", "torch.BoolStorage"],
  ["f = torch.abs; |f(unknown)", "torch.abs"],
  ["from torch.linalg import d|et", "torch.linalg.det"],
  ["x = torch.ones(2); x.co|s()", "torch.Tensor.cos"],
  ["torch.ones(2).npu().sh|ape", "torch.Tensor.shape"],
  ['k = Kernel("名字😀", 0, 1); k.in|dex(0)', "torch.autograd.profiler_util.Kernel.index"],
  ["s = Bools(3); s.fi|ll_(True)", "torch.BoolStorage.fill_"],
  ["rnn.pack_sequence(unknown).is_p|inned()", "torch.nn.utils.rnn.PackedSequence.is_pinned"],
  ["nn.Linear(2, 2).ev|al()", "torch.nn.Linear.eval"],
  ["Mine().ev|al()", "torch.nn.Module.eval"],
  ["torch.npu.set_op|tion({})", "torch.npu.set_option"],
])("%s is %s", (line, name) => {
  expect(hoverIn(line)?.name).toBe(name);
});

test.each([
  "[1].in|dex(1)",
  "unknown.a|bs()",
  "Mine().tr|ain()",
  "F = unknown; F.re|lu()",
  "torch.n|n.Linear",
  "torch.ab|",
  '"torch.a|bs"',
  "pass  # torch.a|bs",
  "x = torch.ones(2); print(|x)",
])("%s is no API", (line) => {
  expect(hoverIn(line)).toBeUndefined();
});

test("the hover covers the word, and shows the table, the NPU name and what transfer does", () => {
  const { word, markdown } = hoverIn("torch.cuda.CUDA|Graph()");
  expect(word).toBe("CUDAGraph");
  expect(markdown).toContain("| Release | A2 | A3 | 950DT |");
  expect(markdown).toContain("NPU name: `torch.npu.NPUGraph`");
  expect(markdown).toContain("transfer_to_npu replaces it");
  expect(markdown).toContain("(https://pytorch.org/docs/2.13/generated/torch.cuda.CUDAGraph.html)");
});
