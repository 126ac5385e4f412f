import { describe, expect, test } from "vitest";
import { builtCli, Folder } from "../support/cli";
import { clean, faulty, transferImport } from "../support/samples";
import { findingsOf, placesOf } from "./support";

const rule = "cuda-without-transfer";

describe("exit codes and streams", () => {
  test("a clean folder is 0, with nothing on stdout", () => {
    const result = new Folder({ "test_a.py": clean }).npukit(["check"]);
    expect(result).toEqual({ code: 0, stdout: "", stderr: "Checked 1 file: no findings.\n" });
  });

  test("findings are 1, and the summary counts them by rule", () => {
    const { code, stderr } = new Folder({ "test_a.py": faulty, "test_b.py": faulty }).npukit(["check"]);
    expect(code).toBe(1);
    expect(stderr).toMatch(/^ 2 {2}cuda-without-transfer\nChecked 2 files: 2 \w+s\. --fix can mend 2\.\n$/);
  });

  test("hints alone are 0", () => {
    const folder = new Folder({ "test_a.py": faulty, "npukit.toml": `severity = { ${rule} = "hint" }` });
    const { code, stdout } = folder.npukit(["check"]);
    expect(code).toBe(0);
    expect(stdout).toContain(`hint[${rule}]`);
  });

  test.each([
    [["check", "nowhere.py"], "nowhere.py: no such file or folder"],
    [["check", "--select", "cuda-without-transfr"], `unknown rule "cuda-without-transfr"; did you mean "${rule}"?`],
    [["check", "--ignore", "zzzzzzzzzz"], 'unknown rule "zzzzzzzzzz"; "npukit rule" lists them'],
    [["check", "--upstream", "test_a.py"], "test_a.py: it is not a folder"],
    [["check", "--fix", ""], "an argument is empty"],
    [["migrate", ""], "an argument is empty"],
    [["check", "--changed", ""], "the value of --changed is empty"],
    [["patch", "export", "test_a.py", "--to", ""], "the value of --to is empty"],
    [["check", "--fixx"], "unknown option '--fixx' (Did you mean --fix?)"],
    [["check", "--stdin-filename", "a.py", "test_a.py"], "paths cannot be checked together with standard input"],
    [["rule", "zzzzzzzzzz"], 'unknown rule "zzzzzzzzzz"; "npukit rule" lists them'],
  ])("%j is one line and 2", (args, line) => {
    expect(new Folder({ "test_a.py": faulty }).npukit(args)).toEqual({
      code: 2,
      stdout: "",
      stderr: `npukit: ${line}\n`,
    });
  });

  test("a bad configuration stops the run before any fix", () => {
    const folder = new Folder({ "a/test_a.py": faulty, "b/test_b.py": faulty, "b/npukit.toml": "ignor = []" });
    const stderr = 'npukit: b/npukit.toml: unknown key "ignor"; did you mean "ignore"?\n';
    expect(folder.npukit(["check", "--fix"])).toEqual({ code: 2, stdout: "", stderr });
    expect(folder.read("a/test_a.py")).toBe(faulty);
  });

  test("a reader that leaves early causes no error, and no other exit code", () => {
    const folder = new Folder({ "test_a.py": faulty + "    x.cuda()\n".repeat(2000), "test_b.py": faulty });
    const script = '"$0" "$1" check | head -n 1; exit "${PIPESTATUS[0]}"';
    const { code, stderr } = folder.run("bash", ["-c", script, process.execPath, builtCli]);
    expect(code).toBe(1);
    expect(stderr).toMatch(/^ *2002 {2}cuda-without-transfer\nChecked 2 files[^\n]*\n$/);
  });
});

describe("what is checked", () => {
  test("a named file always, and each file once", () => {
    const folder = new Folder({ "helper.py": faulty, "test_a.py": faulty, "npukit.toml": 'exclude = ["helper.py"]' });
    expect(placesOf(folder, ["helper.py", ".", "test_a.py"])).toEqual(["helper.py:5", "test_a.py:5"]);
    expect(placesOf(folder, ["--force-exclude", "helper.py", "test_a.py"])).toEqual(["test_a.py:5"]);
  });

  test("each file under the configuration that is nearest to it", () => {
    const folder = new Folder({ "a/test_a.py": faulty, "b/test_b.py": faulty, "b/npukit.toml": 'transfer = "on"' });
    expect(placesOf(folder)).toEqual(["a/test_a.py:5"]);
  });

  test("with its neighbours", () => {
    const folder = new Folder({ "a/test_a.py": faulty, "b/test_b.py": faulty, "b/conftest.py": transferImport });
    expect(placesOf(folder)).toEqual(["a/test_a.py:5"]);
  });

  test("--select overrides the configured choice, and --ignore adds to it", () => {
    const folder = new Folder({ "test_a.py": faulty });
    expect(placesOf(folder, ["--ignore", rule])).toEqual([]);
    expect(placesOf(folder, ["--select", "transfer-gap,mixed-devices"])).toEqual([]);
    folder.write({ "npukit.toml": `ignore = ["${rule}"]` });
    expect(placesOf(folder, ["--ignore", "transfer-gap"])).toEqual([]);
    expect(placesOf(folder, ["--select", rule])).toEqual(["test_a.py:5"]);
    expect(placesOf(folder, ["--extend-select", rule])).toEqual(["test_a.py:5"]);
  });

  test("patches under test_upstream, applied to --upstream if that is given", () => {
    const patch = `--- a/test/test_a.py
+++ b/test/test_a.py
@@ -4,3 +4,3 @@
 def test_sum():
-    x = torch.ones(2)
+    x = torch.ones(2).cuda()
     assert x.sum() == 2
`;
    const folder = new Folder({
      "pytorch/test/test_a.py": faulty.replace(".cuda()", ""),
      "npu/test_upstream/test/test_a.py.patch": patch,
    });
    expect(placesOf(folder, ["npu", "--upstream", "pytorch"])).toEqual(["npu/test_upstream/test/test_a.py.patch:6"]);
    folder.write({ "npu/test_upstream/test/test_a.py.patch": patch.replace("+4,3", "+4,9") });
    expect(findingsOf(folder, ["npu"]).map((finding) => finding.rule)).toContain("malformed-patch");
  });
});

describe("fixes", () => {
  test("--fix writes them and reports what is left", () => {
    const folder = new Folder({ "test_a.py": faulty });
    const stderr = "Fixed 1 finding in 1 file. Checked 1 file: no findings.\n";
    expect(folder.npukit(["check", "--fix"])).toEqual({ code: 0, stdout: "", stderr });
    expect(folder.read("test_a.py")).toBe(clean);
  });

  test.each(["\n", "\r\n"])("--diff writes nothing, and git applies it, with %j", (end) => {
    const saved = (text: string) => text.trimEnd().replaceAll("\n", end);
    const folder = new Folder({ "my 测试/test_a.py": saved(faulty) });
    const { code, stdout } = folder.npukit(["check", "--fix", "--diff"]);
    expect(code).toBe(1);
    expect(folder.read("my 测试/test_a.py")).toBe(saved(faulty));
    expect(folder.run("git", ["apply", "--whitespace=nowarn"], { input: stdout }).code).toBe(0);
    expect(folder.read("my 测试/test_a.py")).toBe(saved(clean));
  });
});

describe("standard input", () => {
  test("is checked with the neighbours of its name, which need not exist", () => {
    const folder = new Folder({ "b/conftest.py": transferImport });
    expect(placesOf(folder, ["--stdin-filename", "a/test_a.py"], { input: faulty })).toEqual(["a/test_a.py:5"]);
    expect(placesOf(folder, ["--stdin-filename", "b/test_b.py", "-"], { input: faulty })).toEqual([]);
  });

  test("is skipped by --force-exclude as its file would be, and then comes out as it went in", () => {
    const folder = new Folder({ "npukit.toml": 'exclude = ["test_old.py"]' });
    const fixed = (name: string) =>
      folder.npukit(["check", "--fix", "--force-exclude", "--stdin-filename", name], { input: faulty });
    expect(fixed("test_old.py")).toMatchObject({ code: 0, stdout: faulty });
    expect(fixed("test_new.py")).toMatchObject({ code: 0, stdout: clean });
  });

  test("comes out fixed, with the findings that are left on stderr and the disk untouched", () => {
    const folder = new Folder({ "test_a.py": faulty });
    const unfixable = "    torch.cuda.cudart()\n";
    const { code, stdout, stderr } = folder.npukit(["check", "--fix", "--stdin-filename", "test_a.py"], {
      input: faulty + unfixable,
    });
    expect({ code, stdout }).toEqual({ code: 1, stdout: clean + unfixable });
    expect(stderr).toContain("test_a.py:7:");
    expect(folder.read("test_a.py")).toBe(faulty);
  });
});
