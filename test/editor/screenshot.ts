import { openEditor } from "./editor";
import { tutorialIn, tutorialOptions } from "./tutorial";

// `npm run screenshot` takes the pictures of the README and the tutorial from the packaged extension in real VS Code.

const pictured = ["new-start", "new-audit", "new-port", "patch-adapt"];

async function main() {
  for (const language of ["en", "zh"] as const) {
    const editor = await openEditor({ ...tutorialOptions(language), viewport: { width: 1200, height: 760 } });
    const look = async (name: string) => {
      await editor.picture(`tutorial ${language} ${name}`);
      if (!pictured.includes(name)) return;
      if (name === "new-port") await editor.command("View: Toggle Panel Visibility");
      await editor.page.mouse.move(200, 700);
      await editor.page.waitForTimeout(1000);
      const clip = { x: 0, y: 35, width: 1200, height: name === "new-start" ? 360 : 703 };
      await editor.page.screenshot({ path: `docs/images/${language}/${name}.png`, clip });
    };
    try {
      const tutorial = tutorialIn(editor, language, look);
      await tutorial.newFile();
      await editor.tidy();
      await tutorial.patch();
    } finally {
      await editor.picture(`tutorial ${language} end`);
      await editor.close();
    }
  }
}

main();
