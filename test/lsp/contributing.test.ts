import { existsSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { CancellationTokenSource, ProgressType } from "vscode-languageserver/node";
import { TextDocument } from "vscode-languageserver-textdocument";
import { section } from "../support/tables";
import { connect, cudaTest } from "./client";

const file = "test/test_a.py";
const unitTest = `import unittest


class TestA(unittest.TestCase):
    def test_one(self):
        self.assertEqual(1, 1)

    def test_two(self):
        self.assertEqual(2, 2)


if __name__ == "__main__":
    unittest.main()
`;

describe("APIs", () => {
  test("a hover gives the support of an API under an alias", async () => {
    const client = await connect();
    await client.open(file, "import torch as t\n\nt.cumsum(x, 0)\n");
    expect(await client.hover(file, "cumsum")).toMatch(/torch\.cumsum.*2\.7\.1/s);
    const position = client.positionOf(file, "cumsum");
    expect(await client.ask("apiNames", file, { position })).toMatchObject({ atCursor: "torch.cumsum" });
  });

  test("a new test never replaces a file, and a bad name is refused in the client's language", async () => {
    const client = await connect({ files: { [file]: cudaTest }, locale: "zh-cn" });
    const path = client.folder.path(file);
    await expect(client.ask("createTest", file, { names: ["torch.abs"], path })).rejects.toThrow("文件已存在");
    await expect(client.ask("proposeTest", file, { names: ["torch.a-b"] })).rejects.toThrow(/\p{Script=Han}/u);
    expect(readFileSync(path, "utf8")).toBe(cudaTest);
  });

  test.each(["\n", "\r\n"])(
    "the snippet of an added test stands for the text that was added, with %j",
    async (ending) => {
      const client = await connect();
      await client.open(file, unitTest.replaceAll("\n", ending));
      const { edits, range, snippet } = await client.ask("addTest", file, { names: ["torch.get_num_interop_threads"] });
      const added = TextDocument.create("", "python", 2, client.edited(file, edits)).getText(range);
      expect(added).toMatch(/^class TestGetNumInteropThreads/);
      expect(snippet).toContain("${1:");
      expect(snippet.replace(/\$\{\d+:(.*)\}/g, "$1")).toBe(added);
    },
  );
});

describe("tests", () => {
  test("are listed from the disk and from what is typed, without helper modules", async () => {
    const client = await connect({ files: { [file]: unitTest, "test/common.py": "pass\n" } });
    expect(await client.ask("testFiles", file)).toEqual([client.uriOf(file)]);
    await client.open(file);
    await client.type(file, "test_two", "test_2");
    expect(await client.ask("tests", file)).toMatchObject([
      { name: "TestA", tests: [{ name: "test_one", range: { start: { line: 4 } } }, { name: "test_2" }] },
    ]);
  });

  /** Runs the file with a script in Python's place. */
  async function outcomesWith(script: string, options = {}) {
    const environments = { fake: { python: "./python" } };
    const client = await connect({ files: { [file]: unitTest, python: `#!/bin/sh\n${script}\n` }, ...options });
    client.folder.run("chmod", ["+x", "python"]);
    await client.configure(".", { environments });
    const outcomes = new Map();
    const cancellation = new CancellationTokenSource();
    client.connection.onProgress(new ProgressType(), "run", ({ outcome, output }) => {
      if (output?.includes("cancel me")) cancellation.cancel();
      if (outcome) outcomes.set(outcome.name?.test ?? "file", outcome);
    });
    const request = { uri: client.uriOf(file), tests: [], environments: [], partialResultToken: "run" };
    const table = client.connection.sendRequest("npukit/run", request, cancellation.token);
    return { client, table, outcomes: () => table.then(() => Object.fromEntries(outcomes)) };
  }

  test("that gave no result are errors, not passes", async () => {
    const { outcomes, table } = await outcomesWith("exit 0");
    const silent = { status: "errored", notes: [{ text: expect.stringContaining("never loaded npukit's reporter") }] };
    expect(await outcomes()).toMatchObject({ test_one: silent, test_two: silent });
    expect(await table).toContain("| fake | could not start |");
  });

  test("that are cancelled end, with no outcome", async () => {
    const { outcomes, table } = await outcomesWith("echo cancel me; sleep 600");
    expect(await outcomes()).toEqual({});
    expect(await table).toContain("| fake | cancelled |");
  });

  test("are not run in an untrusted workspace, and neither is git", async () => {
    const { client, table } = await outcomesWith('touch "$0.ran"', { trusted: false });
    await expect(table).rejects.toThrow("trusted workspace");
    expect(existsSync(client.folder.path("python.ran"))).toBe(false);
    const checkout = client.folder.root;
    for (const method of [
      "applyPatch",
      "exportPatch",
      "patchStatus",
      "draftPullRequest",
      "portChoices",
      "port",
      "addSupport",
    ]) {
      await expect(client.ask(method, file, { checkout, upstream: checkout })).rejects.toThrow("trusted workspace");
    }
  });
});

test("a patch gets findings and fixes on its own lines", async () => {
  const patch = "test_upstream/test/test_a.py.patch";
  const text = "--- /dev/null\n+++ b/test/test_a.py\n@@ -0,0 +1,2 @@\n+import torch\n+x = torch.ones(2).cuda()\n";
  const client = await connect({ files: { [patch]: text } });
  await client.open(patch);
  expect(await client.pull(patch)).toMatchObject([{ code: "cuda-without-transfer", range: { start: { line: 4 } } }]);
  const [fix] = await client.actions(patch, "cuda()");
  expect(await client.after(patch, fix)).toBe(text.replace("cuda", "npu"));
});

test("an API is added to the support tables, but not over a page with unsaved edits", async () => {
  const page = "docs/zh/api/native_api/pytorch_2-12-0/torch.md";
  const client = await connect({ files: { [page]: section("### torch.abs") } });
  const request = { checkout: client.folder.root, name: "torch.exp", hardware: ["A2"] };
  await expect(client.ask("addSupport", page, { ...request, unsaved: [client.uriOf(page)] })).rejects.toThrow("save");
  expect(client.folder.read(page)).not.toContain("torch.exp");
  expect(await client.ask("addSupport", page, { ...request, unsaved: [] })).toContain("| A2 | added |");
  expect(client.folder.read(page)).toContain("### torch.exp");
});
