import { rmSync } from "node:fs";
import { homedir } from "node:os";
import { describe, expect, test } from "vitest";
import { defaultConfig } from "../../server/src/workspace/config/config";
import { configFor, editorLayer } from "../../server/src/workspace/config/load";
import { isExcluded } from "../../server/src/workspace/files/find";
import { type Files, Folder } from "../support/cli";

const configWith = (files: Files) => configFor(new Folder(files).path("sub/test_a.py"));

describe("discovery", () => {
  test("the nearest file is used alone, and npukit.toml before pyproject.toml", async () => {
    const outer = {
      "npukit.toml": 'transfer = "on"\nrelease = "2.7.1"',
      "pyproject.toml": '[tool.npukit]\nhardware = "A2"',
    };
    expect(await configWith(outer)).toEqual({ ...defaultConfig, transfer: "on", release: "2.7.1" });
    expect(await configWith({ ...outer, "sub/pyproject.toml": "[tool.npukit]" })).toEqual(defaultConfig);
  });

  test.each(["[broken", '[project]\nname = "npukit-demo"', "# \xe9"])(
    "a pyproject.toml of %j is passed over",
    async (text) => {
      const config = await configWith({
        "npukit.toml": 'transfer = "on"',
        "sub/pyproject.toml": Buffer.from(text, "latin1"),
      });
      expect(config.transfer).toBe("on");
    },
  );

  test("a BOM and CRLF are read", async () => {
    expect((await configWith({ "npukit.toml": '\uFEFFtransfer = "on"\r\n# 中文\r\n' })).transfer).toBe("on");
  });

  test("a change is seen at once", async () => {
    const folder = new Folder({ "npukit.toml": "enable = false" });
    const enabled = async () => (await configFor(folder.path("test_a.py"))).enable;
    expect(await enabled()).toBe(false);
    folder.write({ "npukit.toml": "enable = 1" });
    await expect(enabled()).rejects.toThrow("enable must be true or false");
    rmSync(folder.path("npukit.toml"));
    expect(await enabled()).toBe(true);
  });
});

test("local paths start at the file, and remote ones stay as written", async () => {
  const folder = new Folder({
    "npukit.toml": `upstream = "pytorch"
checkout = "~/torch_npu"
environments.here = { python = ".venv/bin/python", setup = "env.sh" }
environments.there = { ssh = "npu", ssh-options = ["-p", "22"], setup = "~/env.sh", paths = { "." = "/srv" } }`,
  });
  expect(await configFor(folder.path("sub/test_a.py"))).toMatchObject({
    upstream: folder.path("pytorch"),
    checkout: `${homedir()}/torch_npu`,
    environments: {
      here: { python: folder.path(".venv/bin/python"), setup: folder.path("env.sh") },
      there: { python: "python", sshOptions: ["-p", "22"], setup: "~/env.sh", paths: { [folder.root]: "/srv" } },
    },
  });
});

describe("errors name the file and the key, in one line of either language", () => {
  test.each([
    ["extend_select = []", 'unknown key "extend_select"; did you mean "extend-select"?'],
    ["[environments.a]\npyton = 'x'", 'unknown key "environments.a.pyton"; did you mean "environments.a.python"?'],
    ["[tool.npukit]", 'unknown key "tool"'],
    ['ignore = "review"', "ignore must be a list"],
    ["exclude = [1]", "each item of exclude must be a string in quotes"],
    ["release = 2.12", "release must be a string in quotes"],
    ["release = 2.7.1", 'line 1 is not valid TOML: illegal character in numeric literal; quote it: release = "2.7.1"'],
    ["hardware = A2", 'line 1 is not valid TOML: invalid value; quote it: hardware = "A2"'],
    ["[environments.v2.7.1]\nssh = 'x'", `an environment's name has dots; quote it: [environments."v2.7.1"]`],
    ["transfer = true", 'transfer must be one of "auto", "on", not true'],
    ["environments.a.timeout = 0", "environments.a.timeout must be above 0"],
    ['ignore = ["transfer-gaps"]', 'ignore: unknown rule "transfer-gaps"; did you mean "transfer-gap"?'],
    ['severity.transfer-gaps = "hint"', 'severity: unknown rule "transfer-gaps"; did you mean "transfer-gap"?'],
    [
      'severity.transfer-gap = "off"',
      'severity.transfer-gap must be one of "error", "warning", "info", "hint", not "off"',
    ],
    ["\nignore = [“review”]", "line 2 is not valid TOML: invalid value; retype '“' (U+201C) in ASCII"],
    ['release =\u00A0"2.12"', "line 1 is not valid TOML: invalid value; retype '\u00A0' (U+00A0) in ASCII"],
    [
      'exclude = ["旧，新"，"b"]',
      "line 1 is not valid TOML: expected comma or end of structure; retype '，' (U+FF0C) in ASCII",
    ],
    ["enable = yes # 是，开启", "line 1 is not valid TOML: invalid value"],
    [
      "# a\renable = true\r",
      "line 1 is not valid TOML: control characters are not allowed in comments; end its lines in LF or CRLF, not CR",
    ],
    [
      'checkout = "D:\\work"',
      "line 1 is not valid TOML: unrecognised escape sequence; write a Windows path in 'single quotes'",
    ],
  ])("%j", async (text, problem) => {
    const folder = new Folder({ "npukit.toml": text });
    const error = await configFor(folder.path("test_a.py")).catch((thrown) => thrown);
    expect(error.text.en).toBe(`${folder.path("npukit.toml")}: ${problem}`);
    expect(error.text.zh).toMatch(/npukit\.toml：[^\n]*\p{Script=Han}[^\n]*$/u);
  });

  test("in pyproject.toml and in the editor, as the key is written there", async () => {
    await expect(configWith({ "pyproject.toml": "[tool.npukit]\nenable = 1" })).rejects.toThrow(
      "tool.npukit.enable must",
    );
    await expect(editorLayer({ extendSelect: 1 }, "/")).rejects.toThrow("Settings: npukit.extendSelect must be a list");
  });
});

test("editor settings go on top: blank ones leave a key alone, and tables merge", async () => {
  const folder = new Folder({
    "npukit.toml": 'transfer = "on"\nignore = ["review"]\nrelease = "2.7.1"\nseverity.mixed-devices = "info"',
  });
  const settings = {
    transfer: null,
    ignore: [],
    release: "2.12",
    licenseHeader: "# Ours",
    severity: { "transfer-gap": "hint" },
    environments: { myHost: { ssh: "npu", sshOptions: ["-4"], env: { ASCEND_RT_VISIBLE_DEVICES: "0" } } },
    inlayHints: true,
  };
  expect(await configFor(folder.path("test_a.py"), await editorLayer(settings, folder.root))).toMatchObject({
    transfer: "on",
    ignore: ["review"],
    release: "2.12",
    licenseHeader: "# Ours",
    severity: { "mixed-devices": "info", "transfer-gap": "hint" },
    environments: { myHost: { sshOptions: ["-4"], env: { ASCEND_RT_VISIBLE_DEVICES: "0" } } },
  });
});

test("an empty licence header in the editor means none, where another empty string is unset", async () => {
  const folder = new Folder({ "npukit.toml": 'license-header = "Ours"\nrelease = "2.7.1"' });
  const overrides = await editorLayer({ licenseHeader: "", release: "" }, folder.root);
  expect(await configFor(folder.path("test_a.py"), overrides)).toMatchObject({ licenseHeader: "", release: "2.7.1" });
});

test("an absolute exclude works within the configuration's folder, and is refused outside it", async () => {
  const folder = new Folder({ "old/test_a.py": "" });
  const excluded = async (glob: string, name = "old/test_a.py") =>
    isExcluded(
      folder.path(name),
      await configFor(folder.write({ "npukit.toml": `exclude = ['${glob}']` }).path("a.py")),
    );
  for (const glob of [folder.path("old"), folder.path("*/test_*.py"), "/old", "./old/", "{new,old}/*.py"]) {
    expect([await excluded(glob), await excluded(glob, "test_b.py")], glob).toEqual([true, false]);
  }
  expect(await excluded("/tmp", "tmp/test_a.py")).toBe(true);
  await expect(excluded(new Folder().root)).rejects.toThrow("would match nothing");
});
