import { readFile } from "node:fs/promises";
import { type Disposable, type ExtensionContext, env, SnippetString, window } from "vscode";
import { answered, editorCommand } from "./commands";

/** The one that the manifest contributes in this display language. */
const file = env.language === "zh-cn" ? "python.zh-cn.json" : "python.json";

interface Snippet {
  readonly prefix: string;
  readonly description: string;
  readonly body: readonly string[];
}

export function snippetCommand(context: ExtensionContext): Disposable {
  return editorCommand("insertSnippet", async (editor) => {
    const snippets: Record<string, Snippet> = JSON.parse(
      await readFile(context.asAbsolutePath(`snippets/${file}`), "utf8"),
    );
    const items = Object.values(snippets).map(({ prefix, description, body }) => ({
      label: description,
      description: prefix,
      body,
    }));
    const { body } = await answered(window.showQuickPick(items, { matchOnDescription: true }));
    await editor.insertSnippet(new SnippetString(body.join("\n")));
  });
}
