import { chmodSync, mkdirSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { patchFilesIn } from "../../server/src/features/patch/io/store";
import { configIn } from "../../server/src/workspace/config/load";
import { readSource } from "../../server/src/workspace/files/read";
import { testFilesIn } from "../../server/src/workspace/search";
import { connect } from "../lsp/client";
import { Folder } from "../support/cli";
import { faulty } from "../support/samples";

const nobody = 65534;

/** No mode keeps root out, so root does the work as another user. */
async function whileLocked(folder: Folder, names: string[], work: () => unknown) {
  const isRoot = process.geteuid() === 0;
  chmodSync(folder.root, 0o755);
  for (const name of names) chmodSync(folder.path(name), 0);
  if (isRoot) process.seteuid(nobody);
  try {
    await work();
  } finally {
    if (isRoot) process.seteuid(0);
    for (const name of names) chmodSync(folder.path(name), 0o755);
  }
}

describe.runIf(process.platform !== "win32")("a folder without permission", () => {
  const cause = "this folder cannot be searched: permission denied";

  test("is named, unless the search would have left it out anyway", async () => {
    const leftOut = [".cache", "build", "node_modules", "lib/site-packages/x", "old", "off/inner"];
    const locked = ["test/locked", "data", ...leftOut];
    const folder = new Folder({
      ...Object.fromEntries(locked.map((name) => [`${name}/test_a.py`, ""])),
      "test/test_b.py": "",
      ".gitignore": "build/",
      "npukit.toml": 'exclude = ["old"]',
      "off/npukit.toml": "enable = false",
    });
    // Loads the parsers, which the other user may not be able to read.
    await configIn(folder.root);
    await whileLocked(folder, locked, async () => {
      const found = (await testFilesIn(folder.root)).map((each) => each.path);
      expect(found).toEqual(["test/test_b.py", "data", "test/locked"].map((name) => folder.path(name)));
      expect(() => readSource(found[2])).toThrow(`test/locked: ${cause}`);
    });
  });

  test("is named when the search starts in it", async () => {
    const folder = new Folder({ "test/test_a.py": "" });
    await whileLocked(folder, ["test"], async () => {
      const found = await testFilesIn(folder.path("test"));
      expect(() => found.map((each) => readSource(each.path))).toThrow(`test: ${cause}`);
    });
  });

  test("is named among the patches", async () => {
    const folder = new Folder({ "test_upstream/test/nn/test_a.py.patch": "" });
    await whileLocked(folder, ["test_upstream/test/nn"], () =>
      expect(() => patchFilesIn(folder.root)).toThrow(`test_upstream/test/nn: ${cause}`),
    );
  });
});

// Node cannot open it for any user, so this goes through the real front ends.
describe.runIf(process.platform === "linux")("a folder whose name is in GBK", () => {
  const line = expect.stringMatching(/old_\uFFFD+: .*its name is not valid UTF-8/);

  function addTo(folder: Folder) {
    const name = Buffer.concat([Buffer.from(folder.path("old_")), Buffer.from("d6d0", "hex")]);
    mkdirSync(name);
    writeFileSync(Buffer.concat([name, Buffer.from("/test_b.py")]), faulty);
    return folder;
  }

  test("is named by each command that searches, and stops no other file", () => {
    const folder = addTo(new Folder({ "test_a.py": faulty }));
    expect(folder.npukit(["check"])).toEqual({ code: 2, stdout: expect.stringContaining("test_a.py:5"), stderr: line });
    expect(folder.npukit(["api", "torch.ones", "--tests", "."])).toEqual({
      code: 0,
      stdout: expect.stringContaining("Files searched: 1. Direct uses: 1"),
      stderr: line,
    });
    expect(folder.npukit(["migrate", "."])).toMatchObject({ code: 2, stderr: line });
    expect(folder.read("test_a.py")).toContain(".npu()");
  });

  test("is named by the editor's check of the workspace", async () => {
    const client = await connect({ files: { "test_a.py": faulty } });
    addTo(client.folder);
    const summary = await client.connection.sendRequest("npukit/checkWorkspace", {});
    expect(summary).toEqual({ files: 1, findings: 1, refusals: [line] });
  });
});
