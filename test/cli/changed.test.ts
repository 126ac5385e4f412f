import { renameSync, rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { Folder } from "../support/cli";
import { faulty, transferImport } from "../support/samples";
import { placesOf } from "./support";

const sinceHead = (folder: Folder) => placesOf(folder, ["--changed", "HEAD"]);
const committed = (text = faulty) => new Folder({ "test/test_a.py": text }).commit();
const other = "\n\ndef test_other():\n    x = torch.ones(2).cuda()\n    assert x.any()\n";

describe("old findings stay quiet", () => {
  test.each([
    ["nothing changes", faulty],
    ["lines are added above", `# Licence\n\n${faulty}`],
    ["the line is indented", faulty.replace("    x =", "    if True:\n        x =")],
    ["the line is edited around the fault", faulty.replace("x = ", "x = y = ")],
    ["the line ends change", faulty.replaceAll("\n", "\r\n")],
  ])("when %s", (_, text) => {
    expect(sinceHead(committed().write({ "test/test_a.py": text }))).toEqual([]);
  });

  test("when a test moves", () => {
    const [imports, first] = faulty.split(/(?=\n\ndef)/);
    expect(sinceHead(committed(faulty + other).write({ "test/test_a.py": imports + other + first }))).toEqual([]);
  });

  test("when the file is renamed, whether git has been told or not", () => {
    const folder = committed();
    renameSync(folder.path("test/test_a.py"), folder.path("test/test_新.py"));
    expect(sinceHead(folder)).toEqual([]);
    folder.git("add", "--all");
    expect(sinceHead(folder)).toEqual([]);
    expect(placesOf(folder)).toEqual(["test/test_新.py:5"]);
  });

  test("when the other branch has mended them since", () => {
    const folder = committed();
    folder.git("branch", "topic");
    folder.write({ "test/test_a.py": "" }).commit().git("switch", "--quiet", "topic");
    expect(placesOf(folder, ["--changed", "main"])).toEqual([]);
  });
});

describe("new findings are reported", () => {
  test("on the added one of two identical lines", () => {
    const folder = committed().write({ "test/test_a.py": faulty.replace("\n\n\ndef", `\n${other}\n\ndef`) });
    expect(sinceHead(folder)).toEqual(["test/test_a.py:5"]);
    expect(sinceHead(folder.write({ "test/test_a.py": faulty + other }))).toEqual(["test/test_a.py:10"]);
  });

  test("though another was mended elsewhere in the file", () => {
    const text = faulty.replace("cuda", "npu") + other.replace("ones(2)", "zeros(3)");
    expect(sinceHead(committed().write({ "test/test_a.py": text }))).toEqual(["test/test_a.py:10"]);
  });

  test("in an untracked copy, from a subfolder", () => {
    const folder = committed().write({ "test/test_b.py": faulty });
    expect(placesOf(folder, ["--changed", "HEAD"], { cwd: "test" })).toEqual(["test_b.py:5"]);
  });

  test("when the transfer import is removed", () => {
    expect(sinceHead(committed(transferImport + faulty).write({ "test/test_a.py": faulty }))).toEqual([
      "test/test_a.py:5",
    ]);
  });

  test.each([
    ["conftest.py", faulty],
    ["helper.py", faulty.replace("torch\n\n", "torch\nimport helper\n")],
  ])("in an untouched file, when the %s that set it up is deleted", (name, text) => {
    const folder = new Folder({ "test/test_a.py": text, [`test/${name}`]: transferImport }).commit();
    rmSync(folder.path(`test/${name}`));
    expect(sinceHead(folder)).toEqual(["test/test_a.py:5"]);
  });
});

test("an unknown commit, or no repository, is one line and 2", () => {
  const stderr = "npukit: git knows no commit named nope.\n";
  expect(committed().npukit(["check", "--changed", "nope"])).toEqual({ code: 2, stdout: "", stderr });
  expect(new Folder().npukit(["check", "--changed", "HEAD"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("not in a git repository"),
  });
});
