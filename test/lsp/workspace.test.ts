import { expect, test } from "vitest";
import { CancellationTokenSource, WorkDoneProgress } from "vscode-languageserver/node";
import { connect, cudaTest } from "./client";

const clean = cudaTest.replace("cuda", "npu");
const soon = { timeout: 30_000 };

async function checked(files) {
  const client = await connect({ files });
  const summary = await client.connection.sendRequest("npukit/checkWorkspace", {});
  return { client, summary };
}

test("a workspace check lists the findings of closed files, and names a file that it cannot read", async () => {
  const { client, summary } = await checked({
    "test_a.py": cudaTest,
    "test_bom.py": `\uFEFFimport torch; torch.ones(2).cuda()\n`,
    "test_hint.py": `${clean}# npukit: ignore-file[mixed-devices]\n`,
    "test_bytes.py": Buffer.from([0x78, 0xff, 0xfe]),
    "model.py": cudaTest,
  });
  expect(summary).toEqual({ files: 3, findings: 2, refusals: [expect.stringContaining("test_bytes.py")] });
  expect(client.pushed("test_a.py")).toMatchObject([{ code: "cuda-without-transfer" }]);
  expect(client.pushed("test_hint.py")).toMatchObject([{ severity: 4 }]);
  expect(client.pushed("model.py")).toBeUndefined();

  const listed = client.pushed("test_bom.py");
  await client.open("test_bom.py", "import torch; torch.ones(2).cuda()\n");
  expect(await client.pull("test_bom.py")).toEqual(listed);
});

test("a file's findings are shown once while it is open, and come back when it is closed", async () => {
  const { client } = await checked({ "test_a.py": cudaTest });
  await client.open("test_a.py");
  expect(await client.pull("test_a.py")).toHaveLength(1);
  expect(client.pushed("test_a.py")).toEqual([]);
  await client.close("test_a.py");
  await expect.poll(() => client.pushed("test_a.py"), soon).toHaveLength(1);
});

test("listed findings go when the file is mended or deleted, or the rule is turned off", async () => {
  const { client } = await checked({ "test_a.py": cudaTest, "test_b.py": cudaTest, "test_c.py": cudaTest });
  await client.changeOnDisk("test_a.py", clean);
  await client.changeOnDisk("test_b.py", undefined);
  await expect.poll(() => [client.pushed("test_a.py"), client.pushed("test_b.py")], soon).toEqual([[], []]);
  expect(client.pushed("test_c.py")).toHaveLength(1);
  await client.configure(".", { ignore: ["cuda-without-transfer"] });
  await expect.poll(() => client.pushed("test_c.py"), soon).toEqual([]);
});

test("a long check reports progress, lets a hover through, and stops when it is cancelled", async () => {
  const count = 300;
  const long = (index: number) => cudaTest + `    x = x + torch.ones(${index}).npu()\n`.repeat(2000);
  const files = Object.fromEntries(Array.from({ length: count }, (_, index) => [`test_${index}.py`, long(index)]));
  const client = await connect({ files });
  await client.open("untitled:1", clean);

  const cancellation = new CancellationTokenSource();
  const started = new Promise((resolve) => client.connection.onProgress(WorkDoneProgress.type, "token", resolve));
  const check = client.connection.sendRequest("npukit/checkWorkspace", { workDoneToken: "token" }, cancellation.token);
  expect(await started).toMatchObject({ kind: "report", message: `1 / ${count}` });
  expect(await client.hover("untitled:1", " x.sum")).toMatch(/npu/i);
  cancellation.cancel();
  expect((await check).files).toBeLessThan(count);
});
