import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { python } from "../support/standin";
import type { Editor } from "./editor";
import { eventually, useEditor } from "./suite";

const fileWith = (tests: Record<string, string>, imports = "") => `import os, pathlib, time, unittest${imports}


class TestIt(unittest.TestCase):
${Object.entries(tests)
  .map(([name, body]) => `    def test_${name}(self):\n        ${body}\n`)
  .join("\n")}

unittest.main()
`;

const files = {
  "npukit.toml": `python = "${python}"
[environments.old]
python = "${python}"
env = { OLD = "1" }
[environments.new]
python = "${python}"
`,
  "test_edited.py": fileWith({ edited: "self.assertEqual(1, 1)" }),
  "test_stopped.py": fileWith({
    first: "self.fail()",
    second: "self.fail()",
    third: "self.fail()",
    waits: "pathlib.Path('waiting').touch(); time.sleep(600)",
  }),
  "test_skips.py": fileWith({
    release: "os.environ.get('OLD') and not os.path.exists('mended') and self.skipTest('too old')",
  }),
  "test_plain.py":
    "def test_right():\n    assert 1\n\n\nclass TestPlain:\n    def test_wrong(self):\n        assert 0\n",
  "test_dry.py": fileWith(
    {
      host: "self.assertEqual(torch.ones(1).item(), 1)",
      lgamma: "self.assertEqual(torch.ones(1).npu().lgamma().item(), 0)",
      nine: "torch.ones([1] * 9).npu().neg()",
      custom: "torch_npu.npu_fast_gelu(torch.ones(1).npu())",
    },
    "\nimport torch, torch_npu",
  ),
};

let editor: Editor;
useEditor(
  { files, settings: { "testing.saveBeforeTest": false, "testing.automaticallyOpenPeekView": "never" } },
  (opened) => {
    editor = opened;
  },
);

const item = (label: string) => editor.page.locator(".test-explorer .monaco-list-row", { hasText: label });
const shows = (label: string, state: string) => item(label).locator(`.codicon-testing-${state}-icon`).waitFor();

async function reveal(file: string) {
  await editor.open(file);
  await editor.page.locator(".testing-run-glyph").nth(1).click({ button: "right" });
  await editor.menu("Reveal in Test Explorer");
}

/** The button shows under the pointer, and the row moves while the tree fills. */
function press(file: string) {
  return vi.waitFor(async () => {
    await item(file).hover();
    await item(file).getByRole("button", { name: "Run Test" }).click({ timeout: 4_000 });
  }, eventually);
}

async function runWith(file: string, profile: string) {
  await item(file).click({ button: "right" });
  await editor.menu("Execute Using Profile...");
  await editor.pick(profile);
}

test("a run is of the text on the screen, not of the one last saved", async () => {
  await reveal("test_edited.py");
  await editor.goTo("test_edited.py", "1)");
  await editor.page.keyboard.type("5");
  await editor.page.locator(".tab.dirty").waitFor();
  await press("test_edited.py");
  await item("test_edited").last().locator(".codicon-testing-failed-icon").waitFor();
  expect(editor.read("test_edited.py")).toContain("(1, 15)");
});

test("tests that failed stay failed when the run is cancelled", async () => {
  await reveal("test_stopped.py");
  await press("test_stopped.py");
  await expect.poll(() => existsSync(join(editor.folder, "waiting")), eventually).toBe(true);
  await editor.command("Test: Cancel Test Run");
  await item("test_stopped.py").filter({ hasText: "cancelled" }).waitFor();
  await shows("test_waits", "skipped");
  for (const label of ["test_first", "test_second", "test_third", "test_stopped.py"]) await shows(label, "failed");
});

test("a skip names its environment, hides no pass, and goes once the test passes there", async () => {
  await reveal("test_skips.py");
  await press("test_skips.py");
  await shows("[old] skipped: too old", "skipped");
  await runWith("test_skips.py", "All environments");
  await shows("[old] skipped: too old", "passed");
  editor.write("mended", "");
  await press("test_skips.py");
  await expect.poll(() => item("test_release").innerText(), eventually).not.toContain("skipped");
  await shows("test_release", "passed");
});

test("pytest's functions and plain classes are listed and run", async () => {
  await reveal("test_plain.py");
  await press("test_plain.py");
  await shows("test_right", "passed");
  await shows("TestPlain", "failed");
});

test("the dry run's profile labels each test, with what stayed on the CPU, its doubts and what is not modelled", async () => {
  await reveal("test_dry.py");
  await runWith("test_dry.py", "Dry run");
  await shows("[dry run] never touched the NPU", "passed");
  await shows("[dry run] falls back to the CPU: aten::lgamma", "passed");
  await shows("[dry run] doubt: aten::neg got more than 8 dimensions", "passed");
  await shows("[dry run] not modelled: torch_npu.npu_fast_gelu", "skipped");
  expect(await item("test_dry.py").innerText()).toContain("[dry run]");
});
