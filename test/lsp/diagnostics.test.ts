import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { connect, cudaTest, transferImport } from "./client";

const cuda = ["cuda-without-transfer"];
const file = "test/test_a.py";
const files = { [file]: cudaTest };
const soon = { timeout: 30_000 };

describe("findings", () => {
  test("follow the typing, in half-typed code too", async () => {
    const client = await connect({ files });
    await client.open(file);
    expect(await client.rules(file)).toEqual(cuda);
    await client.type(file, "assert x.sum() == 2", "y = torch.add(x, ");
    expect(await client.rules(file)).toEqual(cuda);
    await client.type(file, ".cuda()", ".npu()");
    expect(await client.rules(file)).toEqual([]);
    expect(client.pushed(file)).toBeUndefined();
  });

  test("of batch_sizes are on the move, and point to the use", async () => {
    const client = await connect();
    await client.open(file, readFileSync("examples/test_packed_sequence.py", "utf8"));
    const [diagnostic, ...rest] = await client.pull(file);
    expect(rest).toEqual([]);
    expect(diagnostic).toMatchObject({ source: "npukit", code: "batch-sizes-on-npu", severity: 1 });
    expect(diagnostic.range.start.line).toBe(10);
    expect(diagnostic.relatedInformation).toMatchObject([
      { location: { uri: client.uriOf(file), range: { start: { line: 11 } } } },
    ]);
  });

  test.each([
    ["en", false],
    ["zh-cn", true],
  ])("and their rule's page are in the language of %s", async (locale, isChinese) => {
    const client = await connect({ files, locale });
    await client.open(file);
    const [{ message, codeDescription }] = await client.pull(file);
    const page = readFileSync(fileURLToPath(codeDescription.href), "utf8");
    expect(page).toContain("cuda-without-transfer");
    expect([message, page].map((text) => /\p{Script=Han}/u.test(text))).toEqual([isChinese, isChinese]);
  });

  test.each(["\r\n", "\r"])("are on the same text with Chinese, emoji and %j", async (ending) => {
    const client = await connect({ files });
    await client.open(file);
    await client.open("test_b.py", cudaTest.replace("x =", '"🙂 张量"; x =').replaceAll("\n", ending));
    const [[clean], [odd]] = [await client.pull(file), await client.pull("test_b.py")];
    expect(client.textIn("test_b.py", odd)).toBe(client.textIn(file, clean));
  });

  test("are given for test files and untitled buffers only", async () => {
    const client = await connect({ files: { ".git/HEAD": "", ".gitignore": "build/\n" } });
    const checked = { "untitled:Untitled-1": true, "tests/util.py": true, "model.py": false, "build/test_a.py": false };
    for (const [name, isChecked] of Object.entries(checked)) {
      await client.open(name, cudaTest);
      expect(await client.rules(name), name).toEqual(isChecked ? cuda : []);
    }
    expect(await client.ask("status", "model.py")).toMatchObject({ state: "not-a-test" });
  });

  test("are pushed to a client that cannot pull, and withdrawn when the file closes", async () => {
    const client = await connect({ files, capabilities: {} });
    await client.open(file);
    await expect.poll(() => client.pushed(file), soon).toHaveLength(1);
    await client.configure(".", { severity: { "cuda-without-transfer": "hint" } });
    await expect.poll(() => client.pushed(file), soon).toMatchObject([{ severity: 4 }]);
    await client.close(file);
    await expect.poll(() => client.pushed(file), soon).toEqual([]);
  });

  test("are refused past the limits, with the cause, and other files are still checked", async () => {
    const client = await connect({ files });
    await client.open("test_huge.py", cudaTest + "# padding\n".repeat(600_000));
    await client.open(file);
    expect(await client.rules("test_huge.py")).toEqual([]);
    expect(client.heard.messages).toEqual([expect.stringContaining("5 MB")]);
    expect(await client.ask("status", "test_huge.py")).toMatchObject({ state: "failed" });
    expect(await client.rules(file)).toEqual(cuda);
  });
});

describe("without a restart", () => {
  test("each workspace folder has its own settings", async () => {
    const client = await connect({ files: { "a/test_a.py": cudaTest, "b/test_b.py": cudaTest }, folders: ["a", "b"] });
    await client.open("a/test_a.py");
    await client.open("b/test_b.py");
    expect(await client.rules("a/test_a.py")).toEqual(cuda);
    await client.configure("a", { enable: false });
    await expect.poll(() => client.heard.refreshes, soon).toBeGreaterThan(0);
    expect([await client.rules("a/test_a.py"), await client.rules("b/test_b.py")]).toEqual([[], cuda]);
    expect(await client.ask("status", "a/test_a.py")).toMatchObject({ state: "off" });
  });

  test("a configuration file applies, with the settings on top", async () => {
    const client = await connect({ files });
    await client.open(file);
    expect(await client.ask("status", file)).toMatchObject({ state: "no-transfer" });
    await client.changeOnDisk("npukit.toml", 'transfer = "on"\n');
    expect(await client.ask("status", file)).toMatchObject({ state: "transfer" });
    await client.configure(".", { transfer: "auto" });
    expect(await client.rules(file)).toEqual(cuda);
  });

  test("a bad key is named once, and checks go on when it is mended", async () => {
    const client = await connect({ files: { ...files, "npukit.toml": 'trasnfer = "on"\n' } });
    await client.open(file);
    await client.pull(file);
    await client.type(file, "ones(2)", "ones(3)");
    expect(await client.rules(file)).toEqual([]);
    expect(client.heard.messages).toEqual([expect.stringContaining("trasnfer")]);
    await client.changeOnDisk("npukit.toml", "");
    expect(await client.rules(file)).toEqual(cuda);
  });

  test("a conftest.py that comes and goes is seen", async () => {
    const client = await connect({ files });
    await client.open(file);
    expect(await client.rules(file)).toEqual(cuda);
    await client.changeOnDisk("test/conftest.py", transferImport);
    expect(await client.rules(file)).toEqual([]);
    await client.changeOnDisk("test/conftest.py", undefined);
    expect(await client.rules(file)).toEqual(cuda);
  });

  test.each([
    ["changes", { "test/common.py": "pass\n" }],
    ["is made", {}],
  ])("a module that %s on the disk unannounced is seen at the next keystroke", async (_, before) => {
    const client = await connect({ files: { [file]: `import common\n${cudaTest}`, ...before } });
    await client.open(file);
    expect(await client.rules(file)).toEqual(cuda);
    client.folder.write({ "test/common.py": transferImport });
    await client.type(file, "== 2", "== 3");
    expect(await client.rules(file)).toEqual([]);
  });

  test("an imported module counts as it is typed, until it is closed unsaved", async () => {
    const client = await connect({ files: { [file]: `import common\n${cudaTest}`, "test/common.py": "pass\n" } });
    await client.open(file);
    await client.open("test/common.py");
    expect(await client.rules(file)).toEqual(cuda);
    await client.type("test/common.py", "pass\n", transferImport);
    await expect.poll(() => client.heard.refreshes, soon).toBeGreaterThan(0);
    expect(await client.rules(file)).toEqual([]);
    await client.close("test/common.py");
    expect(await client.rules(file)).toEqual(cuda);
  });
});

test("the server exits cleanly when the client shuts it down", async () => {
  const client = await connect();
  await client.connection.sendRequest("shutdown");
  await client.connection.sendNotification("exit");
  expect(await client.exited).toEqual([0, null]);
});
