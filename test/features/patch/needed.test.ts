import { beforeAll, expect, test } from "vitest";
import { engineReady } from "../../../server/src/features/check/io/check";
import { unappliedPatchWarnings } from "../../../server/src/features/patch/io/needed";
import { Folder } from "../../support/cli";
import { patchOf } from "../../support/patches";

const module = "torch/testing/_internal/common_utils.py";
const original = "TEST_CUDA = False\n\n\nclass TestCase:\n    pass\n\n\ndef to_gpu(x):\n    return x.cuda()\n";
const patched = `TEST_NPU = True\n${original.replace("pass", "stop = 1").replace(".cuda", ".npu")}`;

beforeAll(engineReady);

test.each([
  ["from torch.testing._internal.common_utils import TEST_NPU, TestCase", ["TEST_NPU"]],
  ["from torch.testing._internal import common_utils\ncommon_utils.to_gpu(x)", ["to_gpu"]],
  ["from torch.testing._internal.common_utils import TEST_CUDA, TestCase", []],
])("what %j needs of a patch of torch", (text, names) => {
  const npu = new Folder({ [`test_upstream/${module}.patch`]: patchOf(original, patched, module) });
  const warnings = (file: string) => unappliedPatchWarnings(file, text, { checkout: npu.root }).map(({ en }) => en);
  expect(warnings(new Folder().path("test/test_a.py"))).toEqual(
    names.map((name) => expect.stringContaining(`.patch for ${name}.`)),
  );
  expect(warnings(npu.path("test/test_a.py"))).toEqual([]);
});
