import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { Folder } from "../support/cli";

const text = "import torch\n\n\ndef test_x():\n    torch.ones(2).cuda()\n";

test("git applies the diff of a linked file, and of names that need quoting", () => {
  const names = ["real/test_a.py", 'test_"q" \\.py', "test_\t\n.py", "test_测 试.py"];
  const folder = new Folder(Object.fromEntries(names.map((name) => [name, text])));
  symlinkSync("real/test_a.py", folder.path("test_link.py"));
  const { stdout } = folder.commit().npukit(["check", "--diff", "test_link.py", ...names]);
  expect(folder.run("git", ["apply"], { input: stdout })).toMatchObject({ code: 0, stderr: "" });
  for (const name of names) expect(folder.read(name)).toContain(".npu()");
});
