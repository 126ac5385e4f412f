import { describe, expect, test } from "vitest";
import { version } from "../../package.json";
import { rules } from "../../server/src/rules/registry";
import { builtCli, Folder } from "../support/cli";
import { clean, faulty } from "../support/samples";
import { findingsOf } from "./support";

const chinese = /\p{Script=Han}/u;

describe("migrate", () => {
  test("rewrites a folder, and a second run changes nothing", () => {
    const folder = new Folder({ "test_a.py": faulty, "test_b.py": clean });
    expect(folder.npukit(["migrate", "."])).toEqual({ code: 0, stdout: "", stderr: "Changed 1 of 2 files.\n" });
    expect(folder.read("test_a.py")).toBe(clean);
    expect(folder.npukit(["migrate", "."]).stderr).toBe("Changed 0 of 2 files.\n");
  });

  test("--strategy transfer adds the import instead", () => {
    const folder = new Folder({ "test_a.py": faulty });
    folder.npukit(["migrate", "--strategy", "transfer", "test_a.py"]);
    expect(folder.read("test_a.py")).toMatch(/import transfer_to_npu.*\.cuda\(\)/s);
  });

  test("--move-tensors puts a CPU test on the NPU", () => {
    const folder = new Folder({ "test_a.py": faulty.replace(".cuda()", "") });
    folder.npukit(["migrate", "--move-tensors", "test_a.py"]);
    expect(folder.read("test_a.py")).toContain("npu");
  });

  test("lists what is left, on stderr when stdout holds a diff", () => {
    const text = `${faulty}    torch.cuda.nvtx.range_push("x")\n    torch.cuda.cudart()\n`;
    const folder = new Folder({ "test_a.py": text });
    const left = /Left to do by hand:\n.*test_a\.py:8:\d+: \[[a-z-]+\] \S/s;
    const preview = folder.npukit(["migrate", "--diff", "."]);
    expect(preview.stdout).toMatch(/^--- a\/test_a\.py\n.*\n\+ {4}x = torch\.ones\(2\)\.npu\(\)\n/s);
    expect(preview.stderr).toMatch(left);
    expect(folder.read("test_a.py")).toBe(text);
    expect(folder.npukit(["migrate", "."]).stdout).toMatch(left);
  });
});

describe("rule", () => {
  test("lists every rule, or a group", () => {
    const listed = (...args: string[]) => new Folder().npukit(["rule", ...args]).stdout.match(/^\S+/gm);
    expect(listed()).toEqual(rules.map((rule) => rule.name));
    expect(listed("review")).toEqual(rules.filter((rule) => rule.group === "review").map((rule) => rule.name));
  });

  test("prints a page in the locale's language", () => {
    const page = (LC_ALL: string) => new Folder().npukit(["rule", "batch-sizes-on-npu"], { env: { LC_ALL } }).stdout;
    expect(page("en_US.UTF-8")).toContain("PackedSequence");
    expect(page("en_US.UTF-8")).not.toMatch(chinese);
    expect(page("zh_CN.UTF-8")).toMatch(chinese);
  });
});

describe("in Chinese", () => {
  const env = { LC_ALL: "", LC_MESSAGES: "", LANG: "zh_CN.UTF-8" };

  test("messages change, but not keys or rule names; LC_ALL outranks LANG", () => {
    const folder = new Folder({ "test_a.py": faulty });
    const [finding] = findingsOf(folder, [], { env });
    expect(finding).toMatchObject({ rule: "cuda-without-transfer", message: expect.stringMatching(chinese) });
    expect(findingsOf(folder, [], { env: { ...env, LC_ALL: "C" } })[0].message).not.toMatch(chinese);
  });

  test.each(["", "check", "migrate", "patch", "patch status", "run"])(
    "the help of '%s' has no English left",
    (command) => {
      const { code, stdout } = new Folder().npukit([...command.split(" ").filter(Boolean), "--help"], { env });
      expect(code).toBe(0);
      expect(stdout.split("\n").filter((line) => line !== "" && !chinese.test(line))).toEqual([]);
      expect(stdout).not.toMatch(/choices|default/);
    },
  );

  test.each([
    [["chek"], "未知的命令“chek”（是否想写 check？）"],
    [["check", "--wat"], "未知的选项“--wat”"],
    [["check", "--select"], "选项“--select <rules>”缺少取值"],
    [["api", "x", "--format", "xml"], "选项“--format <format>”的取值“xml”无效。可选值：text, json。"],
    [["check", "--diff", "--format", "json"], "选项“--diff”不能与“--format <format>”同时使用"],
    [["migrate"], "缺少参数“path”"],
    [["patch", "status"], "缺少必需的选项“--upstream <dir>”"],
    [["rule", "a", "b"], "参数过多：需要 1 个，实际为 2 个。"],
    [["check", "无.py"], "无.py：文件或文件夹不存在"],
  ])("%j is refused in Chinese", (args, line) => {
    expect(new Folder().npukit(args, { env })).toEqual({ code: 2, stdout: "", stderr: `npukit: ${line}\n` });
  });
});

test("--version is the package's", () => {
  expect(new Folder().npukit(["--version"])).toEqual({ code: 0, stdout: `${version}\n`, stderr: "" });
});

test("checking one file loads no large library", () => {
  const folder = new Folder({
    "test_a.py": faulty,
    "pyproject.toml": "[tool.ruff]\n",
    "spy.cjs": 'process.on("exit", () => console.error(JSON.stringify(Object.keys(require.cache))));',
  });
  const { stderr } = folder.run(process.execPath, [
    "--require",
    "./spy.cjs",
    builtCli,
    "check",
    "--format=json",
    "test_a.py",
  ]);
  expect(JSON.parse(stderr)).toEqual([folder.path("spy.cjs"), builtCli]);
});
