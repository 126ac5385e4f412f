import { PassThrough } from "node:stream";
import { expect, test, vi } from "vitest";
import { createConnection, createMessageConnection } from "vscode-languageserver/node";
import { serve } from "../../server/src/lsp/server";
import { rules } from "../../server/src/rules/registry";
import { cudaTest } from "./client";

// The server runs in this process, where a rule can be broken. It exits when its input ends, so that stays open.
test("a rule that throws is logged, and the others still report", async () => {
  const broken = rules.find(({ name }) => name === "mixed-devices");
  vi.spyOn(broken, "check").mockImplementation(() => {
    throw new Error("broken on purpose");
  });
  const [up, down] = [new PassThrough(), new PassThrough()];
  serve(createConnection(up, down));
  const client = createMessageConnection(down, up);
  const logged = new Promise((resolve) => client.onNotification("window/logMessage", resolve));
  client.listen();
  await client.sendRequest("initialize", { capabilities: { textDocument: { diagnostic: {} } } });
  const textDocument = { uri: "untitled:1", languageId: "python", version: 1, text: cudaTest };
  await client.sendNotification("textDocument/didOpen", { textDocument });

  const { items } = await client.sendRequest("textDocument/diagnostic", { textDocument });
  expect(items).toMatchObject([{ code: "cuda-without-transfer" }]);
  expect(await logged).toMatchObject({ message: expect.stringMatching(/^mixed-devices .*broken on purpose/) });
});
