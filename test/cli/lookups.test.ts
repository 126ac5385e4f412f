import { chmodSync, existsSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { connect } from "../lsp/client";
import { Folder } from "../support/cli";

const script = '#!/bin/sh\ntouch "$0.ran"\n';

function programIn(folder: Folder) {
  chmodSync(folder.write({ program: script }).path("program"), 0o755);
  return { path: folder.path("program"), ran: () => existsSync(folder.path("program.ran")) };
}

describe.each([["api"], ["new"]])("`%s`", (command) => {
  test("starts no program that a tracked file names, unless --python does too", () => {
    const program = programIn(new Folder());
    const folder = new Folder({ "npukit.toml": `python = '${program.path}'\n` }).commit();
    expect(folder.npukit([command, "torch.add"])).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("because git tracks npukit.toml"),
    });
    expect(program.ran()).toBe(false);
    folder.npukit([command, "torch.sub", "--python", program.path]);
    expect(program.ran()).toBe(true);
  });

  test.each(["./program", "./link", "program"])("starts no tracked program, named as %s", (name) => {
    const folder = new Folder();
    const program = programIn(folder);
    symlinkSync("program", folder.commit().path("link"));
    const run = () => folder.npukit([command, "torch.add"], { env: { PATH: `${folder.root}:${process.env.PATH}` } });
    folder.write({ "npukit.toml": `python = "${name}"\n` });
    expect([run().stderr, program.ran()]).toEqual([expect.stringContaining("did not start the Python"), false]);
    folder.git("rm", "--cached", "program");
    expect(run().stderr).not.toContain("did not start the Python");
  });
});

test.each(["npukit.python", "python.defaultInterpreterPath"])("the editor passes over a tracked %s", async (key) => {
  const program = programIn(new Folder());
  const client = await connect({ files: { ".vscode/settings.json": JSON.stringify({ [key]: program.path }) } });
  await client.configure(".", key === "npukit.python" ? { python: program.path } : {});
  const editorPython = key === "npukit.python" ? undefined : program.path;
  const ask = () => client.ask("describeApi", "a.py", { name: "torch.add", editorPython });
  client.folder.commit();
  expect([(await ask()).remarks, program.ran()]).toEqual([[expect.stringContaining("settings.json")], false]);
  client.folder.git("rm", "--cached", ".vscode/settings.json");
  await ask();
  expect(program.ran()).toBe(true);
});

test.each([
  ["ascii", /TODO: [ -~]+$/m],
  ["latin-1", /TODO: [ -~]+$/m],
  ["gbk", /TODO: .*\p{Script=Han}/u],
])("`new --append` writes only what the coding %s has", (coding, blank) => {
  const folder = new Folder({ "test_a.py": `# coding: ${coding}\nimport torch\n` });
  const args = ["new", "torch.npu.synchronize", "--append", "test_a.py"];
  expect(folder.npukit(args, { env: { LC_ALL: "zh_CN.UTF-8" } }).code).toBe(0);
  const text = new TextDecoder("gbk").decode(folder.bytes("test_a.py"));
  expect(text).toMatch(blank);
  expect(text).not.toContain("??");
});

test("a second search comes from the cache, and follows the files that the first one read", () => {
  const folder = new Folder({
    "p/npukit.toml": "",
    "p/test/helper.py": "import torch\n\n\ndef make():\n    return torch.ones(2).npu()\n",
    "p/test/test_a.py": "import torch\nfrom helper import make\n\n\ndef test_a():\n    assert torch.tan(make())\n",
  });
  const options = { cwd: "p", env: { XDG_CACHE_HOME: folder.path("cache") } };
  const search = () => folder.npukit(["api", "torch.tan", "--tests", "test"], options).stdout;
  const page = () => statSync(folder.path(`cache/npukit/uses/${readdirSync(folder.path("cache/npukit/uses"))[0]}`));
  const [first, { mtimeMs }] = [search(), page()];
  expect(first).toContain("direct, asserted, on the NPU");
  expect([search(), page().mtimeMs]).toEqual([first, mtimeMs]);
  folder.write({ "p/test/helper.py": folder.read("p/test/helper.py").replace(".npu()", "") });
  expect(search()).toContain("direct, asserted, on the CPU");
});
