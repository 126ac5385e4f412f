import { openEditor } from "./editor";

// `npm run screenshot` takes the README's picture from the packaged extension in real VS Code.

const file = "test/test_packed_sequence.py";
const text = `import torch
from torch.nn.utils.rnn import PackedSequence
from torch.testing._internal.common_utils import TestCase, run_tests


class TestPackedSequence(TestCase):
    def test_constructor(self):
        batch_sizes = torch.tensor([3, 2], device="npu")
        data = torch.tensor([1, 2, 3, 4, 5]).cuda()
        packed = PackedSequence(data, batch_sizes)
        self.assertEqual(packed.data.numel(), 5)


if __name__ == "__main__":
    run_tests()
`;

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
    },
  });
  try {
    await editor.open(file);
    await editor.squiggles("error").first().waitFor({ state: "attached" });
    await editor.command("View: Toggle Primary Side Bar Visibility");
    await editor.command("View: Focus Problems");
    await editor.problem("batch-sizes-on-npu").waitFor();
    await editor.page.keyboard.press("Escape");
    await editor.open(file);
    await editor.goTo(file, "cuda()");
    await editor.quickFixes();
    await editor.page.screenshot({ path: "media/screenshot.png", clip: { x: 0, y: 35, width: 1100, height: 565 } });
  } finally {
    await editor.close();
  }
}

main();
