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
  "test_nested.py": `import pytest


class TestOuter:
    class TestInner:
        @pytest.mark.parametrize("size", [1, 2])
        def test_size(self, size):
            open("sizes", "a").write(str(size))
            assert size == 1
`,
  "test_device.py": `import pytest


@pytest.mark.parametrize("device", ["cpu", "npu"])
def test_device(device):
    if device == "npu":
        pytest.skip("no kernel")
`,
  "test_halted.py": fileWith({ done: "pass", hangs: "pathlib.Path('hanging').touch(); time.sleep(600)" }).replace(
    "TestIt",
    "TestHalted",
  ),
  "test_torn.py": fileWith({ fine: "pass" })
    .replace("TestIt", "TestTorn")
    .replace("    def", "    @classmethod\n    def tearDownClass(cls):\n        assert os.path.exists('whole')\n\n$&"),
  "test_stray.py": fileWith({ found: "pass" }).replace("unittest.main", "def test_lost():\n    assert 1\n\n\n$&"),
  "helper.py": "answer = 1\n",
  "test_helped.py": fileWith({ helped: "self.assertEqual(helper.answer, 1)" }, ", helper"),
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
// Tall, so that the whole tree is drawn.
useEditor({ files, viewport: { width: 1400, height: 1400 } }, (opened) => {
  editor = opened;
});

const item = (label: string) => editor.page.locator(".test-explorer .monaco-list-row", { hasText: label });
const shows = (label: string, state: string) => item(label).locator(`.codicon-testing-${state}-icon`).first().waitFor();

async function reveal(file: string, glyph = 1) {
  await editor.open(file);
  await editor.page.locator(".testing-run-glyph").nth(glyph).click({ button: "right" });
  await editor.menu("Reveal in Test Explorer");
}

/** The button shows under the pointer, and the row moves while the tree fills. */
function press(file: string) {
  return vi.waitFor(async () => {
    await item(file).hover();
    await item(file).getByRole("button", { name: "Run Test", exact: true }).click({ timeout: 4_000 });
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

test("a helper that is not saved is run as it is on the screen", async () => {
  await editor.open("helper.py");
  await editor.page.keyboard.press("End");
  await editor.page.keyboard.type("0");
  await editor.open("test_helped.py");
  await editor.command("npukit: Run File in All Environments");
  await editor.preview().getByRole("cell", { name: "failed", exact: true }).first().waitFor();
});

test("a class is not green after a cancel", async () => {
  await reveal("test_halted.py");
  await press("test_halted.py");
  await expect.poll(() => existsSync(join(editor.folder, "hanging")), eventually).toBe(true);
  await editor.command("Test: Cancel Test Run");
  await shows("test_done", "passed");
  await shows("TestHalted", "error");
});

test("a class is not green while its tearDownClass fails", async () => {
  await reveal("test_torn.py");
  await press("test_torn.py");
  await shows("TestTorn", "error");
  editor.write("whole", "");
  await press("test_torn.py");
  await shows("TestTorn", "passed");
});

test("a test that is skipped on the NPU alone is not green", async () => {
  await reveal("test_device.py", 0);
  await press("test_device.py");
  await shows("[old] skipped: no kernel", "skipped");
  await shows("test_device.py", "skipped");
});

test("nested classes and parameters have nodes, and one case can be run alone", async () => {
  await reveal("test_nested.py", 2);
  await press("test_nested.py");
  await shows("TestInner", "failed");
  // Cases come after the tree was opened, so their parent is folded.
  await item("test_size").first().locator(".monaco-tl-twistie.collapsed").click();
  await shows("test_size[2]", "failed");
  await shows("test_size[1]", "passed");
  await press("test_size[1]");
  await expect.poll(() => editor.read("sizes"), eventually).toBe("121");
  await shows("test_size[1]", "passed");
  expect(editor.read("sizes")).toBe("121");
});

test("a test that the file's runner would not find says so", async () => {
  await reveal("test_stray.py");
  await press("test_stray.py");
  await shows("test_found", "passed");
  await shows("CI never runs it", "skipped");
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
