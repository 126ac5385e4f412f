import {
  type Disposable,
  Range,
  SnippetString,
  type TextDocument,
  type TextDocumentChangeEvent,
  type TextEditor,
  window,
  workspace,
} from "vscode";
import type { WithBlanks } from "../../server/src/protocol";
import { asRange } from "./edits";

/** Selects the first blank of a scaffold, with Tab leading to the others. It joins the last undo step. */
export async function enterBlanks(editor: TextEditor, { range, snippet }: WithBlanks): Promise<void> {
  editor.revealRange(asRange(range));
  await editor.insertSnippet(new SnippetString(snippet), asRange(range), {
    undoStopBefore: false,
    undoStopAfter: true,
  });
}

/** A closing bracket or quote that the editor put behind a blank. */
interface Closer {
  offset: number;
  readonly text: string;
  /** The user has typed it too. */
  isSpare: boolean;
}

/**
 * An opening bracket that is typed over a selection surrounds it, and VS Code does not type over the closing one that
 * it adds then, as it does after an opening bracket anywhere else. For a selected blank, this does.
 */
export class BlankBrackets implements Disposable {
  private document: TextDocument | undefined;
  private closers: Closer[] = [];
  private isRemoving = false;
  private readonly listener = workspace.onDidChangeTextDocument((event) => this.follow(event));

  dispose(): void {
    this.listener.dispose();
  }

  private follow({ document, contentChanges, reason }: TextDocumentChangeEvent): void {
    if (document !== window.activeTextEditor?.document || document.languageId !== "python") return;
    // An undo brings back text that this has already seen.
    if (document !== this.document || reason !== undefined) this.closers = [];
    this.document = document;
    const changes = contentChanges.toSorted((a, b) => b.rangeOffset - a.rangeOffset);
    for (const { rangeOffset, rangeLength, text } of changes) {
      const spare = this.closers.filter(({ offset, isSpare }) => isSpare && offset >= rangeOffset);
      const next = this.closers.find(({ offset, isSpare }) => !isSpare && offset === rangeOffset + spare.length);
      if (next?.text === text && rangeLength === 0 && changes.length === 1) next.isSpare = true;
      this.closers = this.closers.filter(({ offset }) => offset < rangeOffset || offset >= rangeOffset + rangeLength);
      for (const closer of this.closers) if (closer.offset >= rangeOffset) closer.offset += text.length - rangeLength;
    }
    const [close, open] = changes;
    if (close && open && changes.length === 2 && close.text.length === 1 && open.text.length === 1 && !reason) {
      const inside = this.rangeOf(document, open.rangeOffset + 1, close.rangeOffset + 1);
      if (/^self\.fail\("TODO: [^"]*"\)$/.test(document.getText(inside))) {
        this.closers.push({ offset: close.rangeOffset + 1, text: close.text, isSpare: false });
      }
    }
    void this.removeSpare(document);
  }

  /** An edit is refused if a keystroke overtakes it, and that keystroke's change brings the next try. */
  private async removeSpare(document: TextDocument): Promise<void> {
    const editor = window.activeTextEditor;
    const spare = this.closers.filter(({ isSpare }) => isSpare);
    if (this.isRemoving || spare.length === 0 || editor?.document !== document) return;
    const { version } = document;
    this.isRemoving = true;
    try {
      await editor.edit(
        (builder) => {
          for (const { offset } of spare) builder.delete(this.rangeOf(document, offset, offset + 1));
        },
        { undoStopBefore: false, undoStopAfter: false },
      );
    } finally {
      this.isRemoving = false;
    }
    if (document.version !== version) await this.removeSpare(document);
  }

  private rangeOf(document: TextDocument, start: number, end: number): Range {
    return new Range(document.positionAt(start), document.positionAt(end));
  }
}
