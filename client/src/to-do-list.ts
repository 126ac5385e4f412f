import { diffArrays } from "diff";
import { type Diagnostic, type Disposable, languages, Range, type TextDocument, Uri, workspace } from "vscode";

interface Listed {
  /** The lines of the text that the entries are about. */
  readonly lines: readonly string[];
  readonly entries: readonly Diagnostic[];
  /** A text to which none of them applies, such as the file before its migration. */
  readonly notFor: string | undefined;
}

/** The list need not follow each keystroke. */
const settleMs = 100;

const linesOf = (text: string): string[] => text.split(/\r\n?|\n/);

/**
 * Entries in the Problems panel that come from one run of a command. Each is shown for as long as the code that it
 * points at is there. That is worked out from the text alone, so an undo brings an entry back, and loses no other.
 */
export class ToDoList implements Disposable {
  private readonly shown;
  private readonly lists = new Map<string, Listed>();
  private readonly timers = new Map<string, NodeJS.Timeout>();
  private readonly files = workspace.createFileSystemWatcher("**");
  private readonly listeners = [
    workspace.onDidChangeTextDocument(({ document }) => this.follow(document)),
    workspace.onDidOpenTextDocument((document) => this.follow(document)),
    this.files,
    this.files.onDidChange((uri) => this.followOnDisk(uri)),
    this.files.onDidCreate((uri) => this.followOnDisk(uri)),
    this.files.onDidDelete((uri) => this.followOnDisk(uri)),
  ];

  constructor(name: string) {
    this.shown = languages.createDiagnosticCollection(name);
  }

  set(uri: Uri, text: string, entries: readonly Diagnostic[], notFor?: string): void {
    this.lists.set(uri.toString(), { lines: linesOf(text), entries, notFor });
    this.shown.set(uri, entries);
  }

  delete(uri: Uri): void {
    this.lists.delete(uri.toString());
    this.shown.delete(uri);
  }

  dispose(): void {
    for (const each of [this.shown, ...this.listeners]) each.dispose();
  }

  /** A closed file changes too, as when another branch is checked out. Of a folder, only the folder is reported. */
  private async followOnDisk(changed: Uri): Promise<void> {
    for (const [key, listed] of this.lists) {
      if (!`${key}/`.startsWith(`${changed}/`)) continue;
      const uri = Uri.parse(key);
      const saved = await workspace.fs.readFile(uri).then(
        (bytes) => new TextDecoder().decode(bytes),
        () => undefined,
      );
      const open = workspace.textDocuments.find((each) => each.uri.toString() === key);
      if (this.lists.get(key) === listed)
        this.shown.set(uri, saved === undefined ? [] : standing(listed, open?.getText() ?? saved));
    }
  }

  follow(document: TextDocument): void {
    const key = document.uri.toString();
    if (!this.lists.has(key)) return;
    clearTimeout(this.timers.get(key));
    const update = (): void => {
      const listed = this.lists.get(key);
      if (listed) this.shown.set(document.uri, standing(listed, document.getText()));
    };
    this.timers.set(key, setTimeout(update, settleMs));
  }
}

function standing({ lines, entries, notFor }: Listed, text: string): Diagnostic[] {
  if (text === notFor) return [];
  const now = linesOf(text);
  const candidates = successorsOf(lines, now);
  return entries.flatMap((entry) => {
    const { start, end } = entry.range;
    const code = lines[start.line]?.slice(start.character, end.line === start.line ? end.character : undefined) ?? "";
    const line = candidates[start.line]?.find((each) => now[each]?.includes(code));
    if (line === undefined) return [];
    const column = now[line] === lines[start.line] ? start.character : (now[line]?.indexOf(code) ?? 0);
    return [{ ...entry, range: new Range(line, column, line, column + code.length) }];
  });
}

/** For each old line, the new lines that it may have become: itself, or those that were written in its place. */
function successorsOf(before: readonly string[], after: readonly string[]): number[][] {
  const successors: number[][] = [];
  let line = 0;
  let replacements: number[] = [];
  for (const { added, removed, count } of diffArrays([...before], [...after])) {
    for (let step = 0; step < count; step++) {
      if (added) replacements.push(line++);
      else successors.push(removed ? replacements : [line++]);
    }
    if (!added && !removed) replacements = [];
  }
  return successors;
}
