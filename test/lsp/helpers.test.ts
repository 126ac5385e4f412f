import { expect, test } from "vitest";
import { connect } from "./client";

const helper = "import torch\n\n\ndef make():\n    return torch.ones(2).npu()\n";
const user = "from helpers import make\n\n\ndef test_a():\n    x = make()\n    x.numpy()\n";

test("a finding points into the helper, and follows it as it is typed and as it is changed on the disk", async () => {
  const client = await connect({ files: { "helpers.py": helper, "test_a.py": user } });
  await client.open("test_a.py");
  const [finding] = await client.pull("test_a.py");
  expect(finding.relatedInformation).toMatchObject([
    { location: { uri: expect.stringMatching(/helpers\.py$/), range: { start: { line: 4, character: 25 } } } },
  ]);
  expect(await client.hover("test_a.py", "x.numpy")).toContain("line 5 of `helpers.py`");

  await client.open("helpers.py", helper.replace("npu", "cpu"));
  expect(await client.pull("test_a.py")).toEqual([]);
  await client.close("helpers.py");
  expect(await client.pull("test_a.py")).toHaveLength(1);
  await client.changeOnDisk("helpers.py", helper.replace(".npu()", ""));
  expect(await client.pull("test_a.py")).toEqual([]);
});
