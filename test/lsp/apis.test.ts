import { chmodSync, existsSync } from "node:fs";
import { expect, test } from "vitest";
import { connect } from "./client";

const file = "test/test_a.py";
const files = {
  [file]: "import torch\nimport torch.nn.functional as F\n\ndef test_a():\n    assert F.silu(torch.ones(1))\n",
};

test("the search takes the usual aliases, and calls a misspelt name unknown", async () => {
  const client = await connect({ files });
  const folder = client.folder.root;
  expect((await client.ask("findTests", file, { name: "F.silu", folder })).uses).toHaveLength(1);
  await expect(client.ask("findTests", file, { name: "F.siluu", folder })).rejects.toThrow(
    'is unknown; did you mean "torch.nn.functional.silu"',
  );
});

test("the test of an API is adapted in a file that is not open, or the answer says why not", async () => {
  const client = await connect({ files });
  const folder = client.folder.root;
  const { change } = await client.ask("adapt", file, { name: "F.silu", folder });
  expect(change.before).toBe(files[file]);
  expect(change.migration.text).toContain("F.silu(torch.ones(1).npu())");
  expect(client.folder.read(file)).toBe(files[file]);
  await client.open(file, files[file]);
  expect(client.edited(file, change.migration.edits)).toBe(change.migration.text);
  expect(await client.ask("adapt", file, { name: "F.gelu", folder })).toEqual({
    summary: expect.stringContaining("No test here uses torch.nn.functional.gelu directly"),
  });
});

test("support is shown from a name alone, and the table says which name it is for", async () => {
  const client = await connect({ files });
  const { markdown } = await client.ask("describeApi", file, { name: "Tensor.cuda" });
  expect(markdown).toMatch(/This table is for `torch\.Tensor\.npu`.*\n\n\| Release/);
});

test("a misspelt name writes no file, unless that is forced", async () => {
  const client = await connect({ files });
  const params = { names: ["torch.is_conjj"], path: client.folder.path("test/test_b.py") };
  await expect(client.ask("createTest", file, params)).rejects.toThrow("torch.is_conj");
  expect(existsSync(params.path)).toBe(false);
  await client.ask("createTest", file, { ...params, force: true });
  expect(existsSync(params.path)).toBe(true);
});

test.each([true, false])("the configured Python runs only in a trusted workspace: %s", async (trusted) => {
  const configured = { ...files, "npukit.toml": 'python = "./python"', python: '#!/bin/sh\ntouch "$0.ran"\n' };
  const client = await connect({ files: configured, trusted });
  chmodSync(client.folder.path("python"), 0o755);
  await client.open(file);
  await client.ask("addTest", file, { names: ["torch.abs"] });
  await client.ask("describeApi", file, { name: "torch.abs" });
  expect(existsSync(client.folder.path("python.ran"))).toBe(trusted);
});
