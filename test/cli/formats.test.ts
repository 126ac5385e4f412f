import sarifSchema from "@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json";
import Ajv from "ajv-draft-04";
import addFormats from "ajv-formats";
import { describe, expect, test } from "vitest";
import { underline } from "../../server/src/cli/report/frame";
import { Folder } from "../support/cli";
import { faulty, movedBatchSizes } from "../support/samples";
import { findingsOf } from "./support";

describe("code frames", () => {
  const frame = (before: string, marked: string, after = "") => {
    const place = { line: 1, endLine: 1, column: before.length + 1, endColumn: before.length + marked.length + 1 };
    const { code, indent, marks } = underline(before + marked + after, place, "^");
    return [code, indent + marks];
  };

  test.each([
    ["Chinese", "数据.", "cuda", "数据.cuda", "     ^^^^"],
    ["marked Chinese", "x = ", "数据", "x = 数据", "    ^^^^"],
    ["an emoji", '"🙂", ', "x", '"🙂", x', "      ^"],
    ["a combining accent", "e\u0301.", "x", "e\u0301.x", "  ^"],
    ["tabs", "\t\t", "x", "        x", "        ^"],
    ["an escape character", "\x1b[2J", "x", "\uFFFD[2Jx", "    ^"],
    ["an empty span", "ab", "", "ab", "  ^"],
  ])("line up with %s", (_, before, marked, code, marks) => {
    expect(frame(before, marked)).toEqual([code, marks]);
  });

  test("show only a part of a very long line", () => {
    const [code, marks] = frame("a".repeat(9000), "cuda", "b".repeat(9000));
    expect(code.length).toBeLessThan(250);
    expect(marks.indexOf("^")).toBe(code.indexOf("cuda"));
  });

  test("show the related place too, and colour only when asked", () => {
    const folder = new Folder({ "test_a.py": movedBatchSizes });
    const lines = folder.npukit(["check"]).stdout.split("\n");
    expect(lines.slice(0, 5)).toEqual([
      expect.stringMatching(/^test_a\.py:6:\d+: error\[batch-sizes-on-npu\] \S/),
      " 6 |     sizes = torch.tensor([2, 1]).npu()",
      expect.stringMatching(/^ {3}\| +\^+$/),
      " 7 |     assert PackedSequence(torch.ones(3).npu(), sizes)",
      expect.stringMatching(/^ {3}\| +-+ \S/),
    ]);
    expect(folder.npukit(["check"], { env: { FORCE_COLOR: "1" } }).stdout).toContain("\x1b[31merror");
  });
});

test("JSON has the promised fields, and its columns cover the fault", () => {
  const [finding] = findingsOf(new Folder({ "sub/test_a.py": faulty }));
  expect(Object.keys(finding)).toEqual([
    "file",
    "line",
    "column",
    "endLine",
    "endColumn",
    "rule",
    "severity",
    "message",
    "fixes",
  ]);
  expect(finding).toMatchObject({ file: "sub/test_a.py", line: 5, endLine: 5, rule: "cuda-without-transfer" });
  expect(faulty.split("\n")[4].slice(finding.column - 1, finding.endColumn - 1)).toContain("cuda");
  expect(finding.fixes[0]).toEqual({ title: expect.any(String), safe: true });
  expect(findingsOf(new Folder())).toEqual([]);
});

test("GitHub annotations escape a file's name, and give it from the checkout's root", () => {
  const folder = new Folder({ "sub/test_a,b:100%.py": faulty });
  const { stdout } = folder.npukit(["check", "--format", "github"], {
    cwd: "sub",
    env: { GITHUB_WORKSPACE: folder.root },
  });
  expect(stdout).toMatch(
    /^::(warning|error) file=sub\/test_a%2Cb%3A100%25\.py,line=5,endLine=5,col=\d+,endColumn=\d+,title=npukit \(cuda-without-transfer\)::[^\n]+\n$/,
  );
});

test("SARIF is valid against the 2.1.0 schema, and records a file that failed", () => {
  const validate = addFormats(new Ajv({ strict: false, unicodeRegExp: false })).compile(sarifSchema);
  const folder = new Folder({ "my 测试/test_a#1.py": movedBatchSizes, "test_binary.py": "\0" });
  const log = JSON.parse(folder.npukit(["check", "--format", "sarif"]).stdout);
  validate(log);
  expect(validate.errors).toBeNull();
  expect(validate({ ...log, runs: [{}] })).toBe(false);

  const [{ results, tool, invocations }] = log.runs;
  expect(tool.driver.rules[results[0].ruleIndex].id).toBe("batch-sizes-on-npu");
  expect(results[0].locations[0].physicalLocation).toMatchObject({
    artifactLocation: { uri: "my%20%E6%B5%8B%E8%AF%95/test_a%231.py" },
    region: { startLine: 6 },
  });
  expect(results[0].relatedLocations[0].physicalLocation.region.startLine).toBe(7);
  expect(invocations[0].executionSuccessful).toBe(false);
  expect(invocations[0].toolExecutionNotifications[0].message.text).toContain("test_binary.py");
});
