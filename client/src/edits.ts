import { type CodeAction, Range, TextEdit, Uri, WorkspaceEdit, workspace } from "vscode";
import type * as lsp from "vscode-languageclient/node";
import type { DocumentEdit, DocumentVersion } from "../../server/src/protocol";
import { say } from "./language";

export function asRange({ start, end }: lsp.Range): Range {
  return new Range(start.line, start.character, end.line, end.character);
}

export function outdated(): Error {
  return new Error(
    say(
      "The file changed while npukit was working, so nothing was applied.",
      "文件在此期间已被修改，因此未应用任何更改。",
    ),
  );
}

/** Applies an edit as one undo step, unless the document has changed since the edit was made. */
export async function applyIfCurrent({ uri, version }: DocumentVersion, edit: WorkspaceEdit): Promise<void> {
  const document = workspace.textDocuments.find((each) => each.uri.toString() === uri);
  // No await between the two: applyEdit has the window refuse it if a keystroke is still on its way here.
  if (document?.version === version && (await workspace.applyEdit(edit))) return;
  throw outdated();
}

export function applyDocumentEdit(change: DocumentEdit): Promise<void> {
  const edit = new WorkspaceEdit();
  edit.set(
    Uri.parse(change.uri),
    change.edits.map(({ range, newText }) => new TextEdit(asRange(range), newText)),
  );
  return applyIfCurrent(change, edit);
}

/** VS Code applies a code action's edit whatever the document's version, so a command applies it instead. */
export function guarded(action: CodeAction & { data?: DocumentVersion }): CodeAction {
  if (action.edit && action.data) {
    action.command = { title: action.title, command: "npukit.applyEdit", arguments: [action.data, action.edit] };
    action.edit = undefined;
  }
  return action;
}
