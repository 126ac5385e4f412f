import { readdirSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { configFor } from "../../server/src/workspace/config/load";
import { decode, encode } from "../../server/src/workspace/files/encoding";
import { isSearched } from "../../server/src/workspace/files/find";
import { relativePath } from "../../server/src/workspace/files/paths";
import { readSource } from "../../server/src/workspace/files/read";
import { replaceSource } from "../../server/src/workspace/files/write";
import { testFilesIn } from "../../server/src/workspace/search";
import { type Files, Folder } from "../support/cli";

describe("a search and the editor pick the same files", () => {
  async function expectPicked(picked: string[], passed: string[], settings: Files = {}, from = ".") {
    const names = [...picked, ...passed];
    const folder = new Folder({ ...Object.fromEntries(names.map((name) => [name, ""])), ...settings });
    folder.git("init", "--quiet", from.replace(/\/src$/, ""));
    const found = await testFilesIn(folder.path(from));
    expect(found.map((file) => relativePath(folder.root, file.path))).toEqual(picked.toSorted());
    for (const name of names) {
      expect(await isSearched(folder.path(name), await configFor(folder.path(name))), name).toBe(picked.includes(name));
    }
  }

  test("by their names and folders", () =>
    expectPicked(
      ["test_a.py", "src/a_test.py", "test/a.py", "src/tests/deep (1)/b.py", "test_upstream/test/a.py.patch"],
      ["a.py", "latest/a.py", "test/a.txt", "test/a.patch", "venv/lib/site-packages/x/test_a.py", ".tox/test_a.py"],
    ));

  test("less what git ignores", () =>
    expectPicked(["a/test_a.py", "test_b.py"], ["a/test_b.py", "build/test_a.py"], {
      ".gitignore": "build/\r\n",
      "a/.gitignore": "test_b.py",
    }));

  test("also by an ignore file above the searched folder", () =>
    expectPicked(["p/src/test_a.py"], ["p/src/build/test_a.py"], { "p/.gitignore": "build" }, "p/src"));

  test("not by a folder called test above the project", () =>
    expectPicked(["test/p/test_a.py"], ["test/p/a.py"], {}, "test/p"));

  test("by include and exclude", () =>
    expectPicked(
      ["checks/a.py", "checks/sub/old/b.py"],
      ["test_a.py", "checks/old/b.py", "checks/x/legacy/c.py", "checks/a_gen.py"],
      {
        "npukit.toml": 'include = ["checks"]\nexclude = ["./checks/old/", "legacy", "*_gen.py"]',
      },
    ));

  test("with exceptions, of which the last decides", () =>
    expectPicked(["test/a.py", "test/old/keep.py", "test/old/test_b.py"], ["test/old/c.py", "test/old/test_gen.py"], {
      "npukit.toml": 'exclude = ["test/old", "!test/old/keep.py", "!test_*.py", "*_gen.py"]',
    }));

  test("by a path with backslashes, which still escape brackets", () =>
    expectPicked(["test/a.py", "test/gen/deep/b.py"], ["test/old/a.py", "test/gen/b.py", "test/[x]/a.py"], {
      "npukit.toml": String.raw`exclude = ['.\test\old\', 'test\gen\*.py', 'test/\[x\]']`,
    }));

  test("by the name of a folder with round brackets", () =>
    expectPicked(["test/old copy/a.py"], ["test/old (copy)/a.py"], { "npukit.toml": 'exclude = ["old (copy)"]' }));

  test("none where npukit is off", () =>
    expectPicked(["test_a.py"], ["off/test_a.py"], { "off/npukit.toml": "enable = false" }));
});

test("outside git, a package inside the tests is still part of them", async () => {
  const folder = new Folder({ "setup.py": "", "test/extension/setup.py": "" });
  expect((await testFilesIn(folder.root)).map((file) => file.path)).toEqual([folder.path("test/extension/setup.py")]);
});

test.each([
  ["#!/usr/bin/python\r\n# coding=GBK\n", "gbk"],
  ["\n# -*- coding: cp936 -*-", "cp936"],
  ["# coding: utf-8-unix", "utf-8"],
  ["import os\n# coding: gbk", "utf-8"],
  ["#\n#\n# coding: gbk", "utf-8"],
  ['x = "coding: gbk"', "utf-8"],
])("Python reads %j as %s", (text, encoding) => {
  expect(decode(Buffer.from(text))).toEqual({ text, encoding });
});

// The bytes are those of Python's own `str.encode` under that name.
test.each([
  ["u8", "e4b8ad", "中"],
  ["UTF", "e4b8ad", "中"],
  ["cp65001", "e4b8ad", "中"],
  ["utf_8_sig", "e4b8ad", "中"],
  ["936", "d6d0", "中"],
  ["ms936", "d6d0", "中"],
  ["gb18030-2000", "d6d0", "中"],
  ["eucgb2312_cn", "d6d0", "中"],
  ["csGBK", "d6d0", "中"],
  ["big5-tw", "a4a4", "中"],
  ["ujis", "a4a2", "あ"],
  ["uhc", "c7d1", "한"],
  ["latin", "e9", "é"],
  ["iso-latin-1-unix", "e9", "é"],
  ["iso_8859_2_1987", "b1", "ą"],
  ["mac_latin2", "88", "ą"],
  ["646", "41", "A"],
])("Python's alias %s reads %s as %s, and writes it back", (name, hex, character) => {
  const head = `# coding: ${name}\n# `;
  const bytes = Buffer.concat([Buffer.from(head), Buffer.from(hex, "hex")]);
  const { text, encoding } = decode(bytes);
  expect(text).toBe(head + character);
  expect(encode(text, encoding)).toEqual(bytes);
});

test.each([
  ...["hex", "base64", "base_64", "hex_codec", "rot13", "zlib"].map((name) => [name, "which is not a text encoding"]),
  ...["utf-16-le", "utf_16_be", "u32", "ucs-2"].map((name) => [name, "in which Python cannot read source code"]),
])("a coding line that names %s is refused with the cause", (name, cause) => {
  // At some lengths the bytes happen to decode.
  for (const padding of ["", " ", "  ", "   "]) {
    expect(() => decode(Buffer.from(`# coding: ${name}\n${padding}`))).toThrow(`it declares "${name}", ${cause};`);
  }
});

test("a file that has changed since it was read is not replaced", async () => {
  const folder = new Folder({ "a.py": "old" });
  const file = readSource(folder.path("a.py"));
  folder.write({ "a.py": "own" });
  await expect(replaceSource(file, "new")).rejects.toThrow("a.py: not written: it changed after it was read");
  expect(folder.read("a.py")).toBe("own");
  expect(readdirSync(folder.root)).toEqual(["a.py"]);
});

test.runIf(process.platform === "linux")(
  "a name in GBK, as from a Windows zip file, is named as the cause",
  async () => {
    const folder = new Folder();
    writeFileSync(Buffer.concat([Buffer.from(folder.path("test_")), Buffer.from("\xd6\xd0.py", "latin1")]), "");
    const files = await testFilesIn(folder.root);
    expect(() => files.map((file) => readSource(file.path))).toThrow("its name is not valid UTF-8");
  },
);
