import { readFile } from "node:fs/promises";
import { type Disposable, type ExtensionContext, SnippetString, window } from "vscode";
import { answered, editorCommand } from "./commands";
import { say } from "./language";

interface Snippet {
  readonly prefix: string;
  readonly description: readonly [en: string, zh: string];
  readonly body: readonly string[];
}

export function snippetCommand(context: ExtensionContext): Disposable {
  return editorCommand("insertSnippet", async (editor) => {
    const snippets: Record<string, Snippet> = JSON.parse(
      await readFile(context.asAbsolutePath("snippets/python.json"), "utf8"),
    );
    const items = Object.values(snippets).map(({ prefix, description: [en, zh], body }) => ({
      label: say(en, zh),
      description: prefix,
      body,
    }));
    const { body } = await answered(window.showQuickPick(items, { matchOnDescription: true }));
    await editor.insertSnippet(new SnippetString(body.join("\n")));
  });
}
