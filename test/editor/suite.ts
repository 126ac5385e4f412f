import { afterAll, afterEach, beforeAll } from "vitest";
import { type Editor, type EditorOptions, openEditor, patience } from "./editor";

/** For `expect.poll`. */
export const eventually = { timeout: patience, interval: 200 };

/** One editor for the tests of a file. Each test leaves a picture of how it ended. */
export function useEditor(options: EditorOptions, ready: (editor: Editor) => unknown): void {
  let editor: Editor | undefined;
  beforeAll(async () => {
    editor = await openEditor(options);
    await ready(editor);
  });
  afterEach(async ({ task }) => {
    await editor?.picture(task.name);
    await editor?.tidy();
  });
  afterAll(() => editor?.close());
}
