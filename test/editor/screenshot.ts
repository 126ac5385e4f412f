import { readFileSync } from "node:fs";
import { openEditor } from "./editor";

// `npm run screenshot` takes the README's picture from the packaged extension in real VS Code.

const file = "test/test_packed_sequence.py";
const text = readFileSync("examples/test_packed_sequence.py", "utf8")
  .replace(/^""".*\n\n/, "")
  .replace("torch.randn(5, 4).npu()", "torch.randn(5, 4).cuda()");

async function main() {
  const editor = await openEditor({
    files: { [file]: text },
    folderName: "pytorch",
    viewport: { width: 1100, height: 700 },
    scale: 1.5,
    settings: {
      "workbench.colorTheme": "Default Dark Modern",
      "workbench.activityBar.location": "hidden",
      "workbench.statusBar.visible": false,
      "breadcrumbs.enabled": false,
      "editor.occurrencesHighlight": "off",
      "editor.fontSize": 15,
      "problems.showCurrentInStatus": false,
    },
  });
  try {
    await editor.open(file);
    await editor.squiggles("error").first().waitFor({ state: "attached" });
    await editor.command("View: Toggle Primary Side Bar Visibility");
    await editor.command("View: Focus Problems");
    await editor.problem("batch-sizes-on-npu").waitFor();
    await editor.open(file);
    await editor.goTo(file, "cuda()");
    await editor.quickFixes();
    await editor.page.screenshot({
      path: "media/screenshot.png",
      clip: await editor.page.locator(".monaco-workbench").boundingBox(),
    });
  } finally {
    await editor.close();
  }
}

main();
