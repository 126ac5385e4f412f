import { chmodSync, lstatSync, readdirSync, statSync, symlinkSync } from "node:fs";
import iconv from "iconv-lite";
import { describe, expect, test } from "vitest";
import { builtCli, Folder } from "../support/cli";
import { clean, faulty } from "../support/samples";
import { findingsOf, placesOf } from "./support";

describe("however a file is saved, it has the same finding, and a fix changes no other byte", () => {
  const underComment = (comment: string, text: string) => `${comment}\n${text.replace("\n\n", "\n")}`;
  const forms: Record<string, (text: string) => string | Buffer> = {
    crlf: (text) => text.replaceAll("\n", "\r\n"),
    cr: (text) => text.replaceAll("\n", "\r"),
    mixed: (text) => text.replace("\n\n\n", "\r\n\n\r"),
    bom: (text) => `\uFEFF${text}`,
    "form feed": (text) => text.replace("\n\n", "\n\f\n"),
    "no final newline": (text) => text.trimEnd(),
    "中文 🙂": (text) => underComment("# 中文 🙂", text),
    // The second byte of 玕 is a backslash's.
    gbk: (text) => iconv.encode(underComment("# -*- coding: gbk -*-", `${text}    name = "玕"\n`), "gbk"),
    "latin-1": (text) => Buffer.from(underComment("# vim: set fileencoding=latin-1 : é", text), "latin1"),
  };

  test("in any of the forms", () => {
    const [expected] = findingsOf(new Folder({ "test_a.py": faulty }));
    const folder = new Folder(
      Object.fromEntries(Object.entries(forms).map(([name, form]) => [`test_${name}.py`, form(faulty)])),
    );
    const names = Object.keys(forms).map((name) => `test_${name}.py`);
    expect(findingsOf(folder, names)).toEqual(names.map((file) => ({ ...expected, file })));
    expect(folder.npukit(["check", "--fix"]).code).toBe(0);
    for (const [name, form] of Object.entries(forms)) {
      expect(folder.bytes(`test_${name}.py`), name).toEqual(Buffer.from(form(clean)));
    }
  });

  test("and a BOM is not a column", () => {
    const text = "import torch; torch.ones(1).cuda()\n";
    const [plain, marked] = findingsOf(new Folder({ "test_a.py": text, "test_b.py": `\uFEFF${text}` }));
    expect(marked.column).toBe(plain.column);
  });
});

test("a file that cannot be checked is named with the cause, is left alone, and stops no other", () => {
  const bad = {
    "test_1_binary.py": [Buffer.from([0x89, 0x50, 0, 0]), "NUL bytes"],
    "test_2_undeclared.py": [iconv.encode(`${faulty}# 中文\n`, "gbk"), "line 7 is not valid utf-8"],
    "test_3_utf16.py": [Buffer.from(`\uFEFF${faulty}`, "utf16le"), "UTF-16"],
    "test_4_unknown.py": [Buffer.from(`# coding: klingon\n${faulty}`), 'unknown encoding "klingon"'],
    "test_5_large.py": [Buffer.from(faulty + "#".repeat(6 * 2 ** 20)), "5 MB"],
    "test_6_brackets.py": [Buffer.from(`${faulty}x = ${"(".repeat(100_000)}`), "nest"],
    "test_7_chain.py": [Buffer.from(`${faulty}    x${".cuda()".repeat(50_000)}\n`), "nest"],
  } as const;
  const folder = new Folder({
    ...Object.fromEntries(Object.entries(bad).map(([name, [bytes]]) => [name, bytes])),
    "test_z.py": faulty,
  });
  symlinkSync("test_8_loop.py", folder.path("test_8_loop.py"));
  symlinkSync(".", folder.path("itself"));

  const { code, stderr } = folder.run(process.execPath, ["--max-old-space-size=256", builtCli, "check", "--fix"]);
  expect(code).toBe(2);
  expect(stderr.trimEnd().split("\n")).toEqual([
    ...Object.entries(bad).map(([name, [, cause]]) => expect.stringMatching(`^npukit: ${name}: .*${cause}`)),
    "npukit: test_8_loop.py: its symbolic links form a loop",
    "Fixed 1 finding in 1 file. Checked 1 file: no findings. 8 files failed.",
  ]);
  for (const [name, [bytes]] of Object.entries(bad)) expect(folder.bytes(name).equals(bytes), name).toBe(true);
  expect(folder.read("test_z.py")).toBe(clean);
});

describe("--fix loses nothing", () => {
  test("permissions and a symbolic link survive", () => {
    const folder = new Folder({ "real/source.py": faulty });
    chmodSync(folder.path("real/source.py"), 0o775);
    symlinkSync("real/source.py", folder.path("test_link.py"));
    expect(folder.npukit(["check", "--fix"]).code).toBe(0);
    expect(lstatSync(folder.path("test_link.py")).isSymbolicLink()).toBe(true);
    expect(statSync(folder.path("real/source.py")).mode & 0o777).toBe(0o775);
    expect(folder.read("real/source.py")).toBe(clean);
  });

  test("a read-only file stays, and its findings are reported", () => {
    const folder = new Folder({ "test_a.py": faulty, "test_b.py": faulty });
    chmodSync(folder.path("test_a.py"), 0o444);
    expect(placesOf(folder, ["--fix"])).toEqual(["test_a.py:5"]);
    const { code, stderr } = folder.npukit(["check", "--fix"]);
    expect(code).toBe(2);
    expect(stderr).toContain("npukit: test_a.py: not written: it is read-only\n");
    expect([folder.read("test_a.py"), folder.read("test_b.py")]).toEqual([faulty, clean]);
  });

  test("a write that runs out of room part-way leaves the old file and no other", () => {
    const text = faulty + "# padding\n".repeat(2000);
    const folder = new Folder({ "test_a.py": text });
    // As on a full disk, the first write is cut short and the next one fails.
    const { code, stderr } = folder.run("sh", [
      "-c",
      'ulimit -f 4; exec "$0" "$1" check --fix',
      process.execPath,
      builtCli,
    ]);
    expect(folder.read("test_a.py")).toBe(text);
    expect(readdirSync(folder.root)).toEqual(["test_a.py"]);
    expect(stderr).toContain("npukit: test_a.py: not written: the limit on file size was reached\n");
    expect(code).toBe(2);
  });

  test("a kill at the last moment leaves the old file, and nothing that a later check takes for a test", () => {
    const folder = new Folder({
      "test_a.py": faulty,
      "kill.cjs": 'require("node:fs").rename = () => process.kill(process.pid, "SIGKILL");',
    });
    expect(folder.run(process.execPath, ["--require", "./kill.cjs", builtCli, "check", "--fix"]).code).toBeNull();
    expect(folder.read("test_a.py")).toBe(faulty);
    expect(placesOf(folder)).toEqual(["test_a.py:5"]);
  });
});

describe("a file that does not parse is not said to have no findings", () => {
  test.each([
    ["an open bracket", "def test_a():\n    x = f(1,\n", 2],
    ["a missing colon", "def test_a():\n    if x\n        pass\n", 2],
    ["a bad signature", "def test_a(a b):\n    pass\n", 1],
    ["an indentation that fits no block", "def test_a():\n    x = 1\n  y = 2\n", 3],
    ["a conflict marker", "x = 1\n<<<<<<< HEAD\n", 2],
  ])("%s", (_, text, line) => {
    const folder = new Folder({ "test_a.py": text });
    // The second answer is from the cache.
    for (const { stderr } of [folder.npukit(["check"]), folder.npukit(["check"])]) {
      expect(stderr).toContain(`test_a.py: line ${line} does not parse`);
      expect(stderr).not.toContain("no findings");
    }
  });

  test("but patterns and handlers are no errors", () => {
    const text =
      "match x:\n    case {'a': [b, *c], **d} as e if e:\n        pass\ntry:\n    pass\nexcept* (A, B) as f:\n    pass\n";
    expect(new Folder({ "test_a.py": text }).npukit(["check"]).stderr).toBe("Checked 1 file: no findings.\n");
  });
});
