import { describe, expect, test } from "vitest";
import { LSPErrorCodes } from "vscode-languageserver/node";
import { connect, cudaTest, transferImport } from "./client";

const file = "test_a.py";
const twoUses = `${cudaTest}    y = torch.zeros(2, device='cuda')  # 注释\n`;
const cpuTest = `import torch
from torch.testing._internal.common_utils import TestCase, run_tests


class TestAdd(TestCase):
    def test_add(self):
        x = torch.ones(2)
        self.assertEqual((x + x).sum().item(), 4)


if __name__ == "__main__":
    run_tests()
`;

async function opened(text: string, options = {}) {
  const client = await connect(options);
  await client.open(file, text);
  return client;
}

describe("quick fixes", () => {
  test("rewrite one use, all, import transfer, ignore, and turn npukit off, in that order", async () => {
    const client = await opened(twoUses);
    const actions = await client.actions(file, "cuda()", ["quickfix"]);
    expect(actions.map(({ isPreferred }) => isPreferred === true)).toEqual([true, false, false, false, false, false]);
    expect(actions.at(-1).command.command).toBe("npukit.turnOff");
    expect(await Promise.all(actions.slice(0, -1).map((action) => client.after(file, action)))).toEqual([
      twoUses.replace("cuda", "npu"),
      twoUses.replaceAll("cuda", "npu"),
      expect.stringContaining(transferImport),
      expect.stringContaining("# npukit: ignore[cuda-without-transfer]"),
      expect.stringContaining("# npukit: ignore-file[cuda-without-transfer]"),
    ]);
  });

  test("are not offered away from a finding", async () => {
    const client = await opened(twoUses);
    expect(await client.actions(file, "import", ["quickfix"])).toEqual([]);
  });

  test("name the version that they are for, and are refused once it is gone", async () => {
    const client = await opened(cudaTest);
    const [action] = await client.actions(file, "cuda()");
    expect((await client.resolve(action)).edit.documentChanges).toMatchObject([{ textDocument: { version: 1 } }]);
    await client.type(file, "ones(2)", "ones(3)");
    await expect(client.resolve(action)).rejects.toMatchObject({ code: LSPErrorCodes.ContentModified });
  });

  test("come with their edits for a client that cannot ask for them", async () => {
    const client = await opened(cudaTest, { capabilities: {} });
    const [{ edit }] = await client.actions(file, "cuda()");
    expect(client.edited(file, edit.changes[client.uriOf(file)])).toBe(cudaTest.replace("cuda", "npu"));
  });

  test("turn npukit off for one folder only", async () => {
    const client = await connect({ folders: ["a", "b"] });
    await client.open("a/test_a.py", cudaTest);
    await client.open("b/test_b.py", cudaTest);
    const { command } = (await client.actions("a/test_a.py", "cuda()", ["quickfix"])).at(-1);
    await client.connection.sendRequest("workspace/executeCommand", command);
    expect(await client.pull("a/test_a.py")).toHaveLength(0);
    expect(await client.pull("b/test_b.py")).toHaveLength(1);
  });
});

describe("source.fixAll.npukit", () => {
  test("touches only the words that change", async () => {
    const client = await opened(twoUses.replaceAll("\n", "\r\n"));
    const [action, ...rest] = await client.actions(file, "import", ["source.fixAll"]);
    expect([action.kind, rest]).toEqual(["source.fixAll.npukit", []]);
    const { edits } = (await client.resolve(action)).edit.documentChanges[0];
    expect(edits.map((edit) => [client.textIn(file, edit), edit.newText])).toEqual([
      ["cuda", "npu"],
      ["cuda", "npu"],
    ]);
  });

  test("never opens a guard", async () => {
    const client = await opened(
      cudaTest.replace("    x =", "    if not torch.cuda.is_available():\n        return\n$&"),
    );
    expect(await client.rules(file)).toContain("dead-cuda-guard");
    expect((await client.ask("fixAll", file)).edits).toEqual([]);
  });
});

describe("moving a test's tensors", () => {
  test("is offered in a CPU test with the review group off", async () => {
    const client = await opened(cpuTest);
    expect(await client.rules(file)).toEqual([]);
    const [action] = await client.actions(file, "test_add");
    expect(await client.after(file, action)).toMatch(/x = torch\.ones\(2.*npu/);
  });

  test("gives the reason when it is refused", async () => {
    const client = await opened(
      cpuTest.replace("class ", "shared = torch.ones(2)\n\n\n$&").replace("x + x", "x + shared"),
    );
    const [{ disabled }] = await client.actions(file, "test_add", ["refactor"]);
    const position = client.positionOf(file, "test_add");
    await expect(client.ask("moveTensors", file, { position })).rejects.toThrow(disabled.reason);
  });
});

describe("commands", () => {
  test("add the transfer import once", async () => {
    const client = await opened(cudaTest);
    const added = client.edited(file, (await client.ask("addTransferImport", file)).edits);
    expect(added).toContain(transferImport);
    await client.type(file, cudaTest, added);
    expect(await client.ask("addTransferImport", file)).toMatchObject({ version: 2, edits: [] });
  });

  test("migrate a file that is not a test file, and place what is left in the new text", async () => {
    const client = await connect();
    await client.open("model.py", `${twoUses}    torch.cuda.power_draw()\n`);
    const { text, edits, leftovers } = await client.ask("migrate", "model.py", { strategy: "explicit" });
    expect(text).toBe(`${twoUses.replaceAll("cuda", "npu")}    torch.cuda.power_draw()\n`);
    expect(client.edited("model.py", edits)).toBe(text);
    expect(leftovers).toMatchObject([{ range: { start: { line: 7 } }, reason: expect.stringContaining("power_draw") }]);
  });

  test("review a file until it is closed", async () => {
    const client = await opened(cpuTest);
    const count = await client.ask("review", file);
    expect(await client.rules(file)).toHaveLength(count);
    expect(await client.rules(file)).toContain("test-stays-on-cpu");
    await client.close(file);
    await client.open(file, cpuTest);
    expect(await client.rules(file)).toEqual([]);
  });
});

describe("devices", () => {
  const moved = cudaTest.replace("cuda", "npu");

  test("show in a hover, with the line that put the value there", async () => {
    const client = await opened(moved);
    expect(await client.hover(file, " x.sum")).toMatch(/NPU.*\b5\b/is);
    expect(await client.hover(file, "assert")).toBeUndefined();
  });

  test("show as inlay hints once these are turned on", async () => {
    const client = await opened(moved);
    const range = { start: { line: 0, character: 0 }, end: { line: 6, character: 0 } };
    expect(await client.about("textDocument/inlayHint", file, { range })).toEqual([]);
    await client.configure(".", { inlayHints: true });
    expect(await client.about("textDocument/inlayHint", file, { range })).toMatchObject([
      { position: { line: 4, character: 5 }, label: ": npu" },
    ]);
  });
});
