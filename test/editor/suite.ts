import { mkdirSync } from "node:fs";
import { afterAll, afterEach, beforeAll } from "vitest";
import { type Editor, type EditorOptions, openEditor } from "./editor";

/** For `expect.poll`. A cold editor on a busy machine is slow; a passing test never waits this long. */
export const eventually = { timeout: 90_000, interval: 200 };

const screenshots = ".npukit/screenshots";

/** One editor for the tests of a file. Each test leaves a picture of how it ended. */
export function useEditor(options: EditorOptions, ready: (editor: Editor) => unknown): void {
  let editor: Editor | undefined;
  beforeAll(async () => {
    editor = await openEditor(options);
    await ready(editor);
  });
  afterEach(async ({ task }) => {
    mkdirSync(screenshots, { recursive: true });
    await editor?.page.screenshot({ path: `${screenshots}/${task.name.replace(/\W+/g, "-")}.png` });
    await editor?.tidy();
  });
  afterAll(() => editor?.close());
}
