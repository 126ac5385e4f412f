import { expect, test } from "vitest";
import { Folder } from "../support/cli";

const text = "import torch\n\n\ndef test_x():\n    torch.ones(2).cuda()\n";

test("each SARIF rule has a full description that GitHub takes", () => {
  const { stdout } = new Folder({ "test_a.py": text }).npukit(["check", "--format", "sarif"]);
  const { rules } = JSON.parse(stdout).runs[0].tool.driver;
  for (const { fullDescription } of rules) expect(fullDescription.text).toMatch(/^[^#\n].{20,1023}$/);
  expect(rules.find(({ id }) => id === "bare-assert").fullDescription.text).toContain("python -O");
});

test("SARIF points into the helper that a finding comes from", () => {
  const helper = "import torch\n\n\ndef make():\n    return torch.ones(2).npu()\n";
  const files = {
    "helper.py": helper,
    "test_a.py": "import torch\nfrom helper import make\n\nmake() + torch.ones(2)\n",
  };
  const [{ relatedLocations }] = JSON.parse(new Folder(files).npukit(["check", "--format", "sarif"]).stdout).runs[0]
    .results;
  expect(relatedLocations.map(({ physicalLocation }) => physicalLocation)).toContainEqual(
    expect.objectContaining({
      artifactLocation: expect.objectContaining({ uri: "helper.py" }),
      region: expect.objectContaining({ startLine: 5 }),
    }),
  );
});
