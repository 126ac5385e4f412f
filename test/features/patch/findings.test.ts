import { readFileSync } from "node:fs";
import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { defaultSettings } from "../../../server/src/engine/settings";
import { engineReady } from "../../../server/src/features/check/io/check";
import { checkPatchFile } from "../../../server/src/features/patch/io/check";
import { applyEdits } from "../../../server/src/text/edits";
import { Folder } from "../../support/cli";
import { damage, patchOf, place, target } from "../../support/patches";

beforeAll(engineReady);

const filler = (indent: number) => `${" ".repeat(indent)}pass\n`.repeat(8);
const original = `import torch
from torch.nn.utils.rnn import PackedSequence
from torch.testing._internal.common_utils import TestCase, run_tests


class TestX(TestCase):
    def test_pack(self):
${filler(8)}        sizes = torch.tensor([2, 1])
        PackedSequence(torch.ones(3), sizes)
${filler(8)}        with self.assertRaises(ValueError):
${filler(12)}            PackedSequence(torch.ones(2), torch.tensor([2]))
${filler(8)}        far = torch.ones(4)
${filler(8)}        far.numpy()


if __name__ == "__main__":
    run_tests()
`;
const movesSizes = patchOf(original, original.replace("[2, 1])", "$&.npu()"));
const usesCuda = patchOf(original, original.replace("ones(3)", "$&.cuda()"));

function check(text: string, upstream?: Folder, file = `/torch_npu/test_upstream/${place}`) {
  const report = checkPatchFile(file, text, upstream?.root, defaultSettings);
  expect(report.failures).toEqual([]);
  return report.findings;
}

/** Each finding's rule, and the patch's line that it is on. */
const found = (text: string, upstream?: Folder, file?: string) =>
  check(text, upstream, file).map(({ rule, start }) => [
    rule,
    text.split("\n")[text.slice(0, start).split("\n").length - 1]?.trim(),
  ]);

describe.each([
  ["with", () => new Folder({ [target]: original }).commit()],
  ["without", () => undefined],
])("%s an upstream checkout", (_, upstream) => {
  test.each(["\n", "\r\n"])("a fault in an added line is found and fixed there (%j)", (ending) => {
    const text = movesSizes.replaceAll("\n", ending);
    expect(found(text, upstream())).toEqual([["batch-sizes-on-npu", "+        sizes = torch.tensor([2, 1]).npu()"]]);
    const edits = check(text, upstream())[0]?.fixes[0]?.edits() ?? [];
    expect(applyEdits(text, edits)).toBe(text.replace(".npu()", ""));
  });

  test("a block that the hunk hides may expect the failure", () => {
    expect(found(patchOf(original, original.replace("tensor([2])", "$&.npu()")), upstream())).toEqual([]);
  });

  test("a new file is checked whole", () => {
    const text = `--- /dev/null\n+++ b/${target}\n@@ -0,0 +1,2 @@\n+import torch\n+x = torch.ones(1).cuda()\n`;
    expect(found(text, upstream())).toEqual([["cuda-without-transfer", "+x = torch.ones(1).cuda()"]]);
  });

  test("a damaged patch never makes the check fail", () => {
    const checkout = upstream();
    const property = fc.property(damage, (spoil) => {
      const text = spoil(movesSizes);
      for (const { start, end } of check(text, checkout)) expect(start <= end && end <= text.length).toBe(true);
    });
    fc.assert(property, { seed: 8, numRuns: 100 });
  });
});

test("CUDA is a fault only once upstream shows that nothing imports transfer_to_npu", () => {
  expect(found(usesCuda)).toEqual([]);
  const upstream = new Folder({ [target]: original }).commit();
  expect(found(usesCuda, upstream).map(([rule]) => rule)).toEqual(["cuda-without-transfer"]);
});

test("the patch of an imported file can bring transfer_to_npu in", () => {
  const upstream = new Folder({ [target]: `import helper\n${original}`, "test/nn/helper.py": "import os\n" }).commit();
  const helper = patchOf(
    "import os\n",
    "import os\nfrom torch_npu.contrib import transfer_to_npu\n",
    "test/nn/helper.py",
  );
  const npu = new Folder({ "test_upstream/test/nn/helper.py.patch": helper });
  expect(found(usesCuda, upstream, npu.path(`test_upstream/${place}`))).toEqual([]);
});

test("a fault in a hidden line goes to the added line that causes it, or into a count", () => {
  const upstream = new Folder({
    [target]: original.replace("        pass\n", "        torch.cuda.synchronize()\n"),
  }).commit();
  expect(found(patchOf(original, original.replace("ones(4)", "$&.npu()")), upstream)).toEqual([
    ["cuda-without-transfer", `+++ b/${target}`],
    ["cpu-only-argument", "+        far = torch.ones(4).npu()"],
  ]);
});

test("a hunk that does not fit upstream is marked, and the hunks are still checked", () => {
  const upstream = new Folder({ [target]: "import torch\n" });
  expect(found(movesSizes, upstream).map(([rule]) => rule)).toEqual(["malformed-patch", "batch-sizes-on-npu"]);
});

test.each(["docs/rules/malformed-patch.md", "docs/rules/zh-CN/malformed-patch.md"])(
  "the examples of %s hold",
  (page) => {
    const [bad = "", good = ""] = [...readFileSync(page, "utf8").matchAll(/```diff\n(.*?)```/gs)].map(
      ([, text]) => text,
    );
    const findings = check(bad, undefined, "/test_upstream/test/test_x.py.patch");
    expect(
      applyEdits(
        bad,
        findings.flatMap(({ fixes }) => fixes[0]?.edits() ?? []),
      ),
    ).toBe(good);
    expect(check(good, undefined, "/test_upstream/test/test_x.py.patch")).toEqual([]);
  },
);
