import { sep } from "node:path";
import { type TextDocumentChangeEvent, TextDocuments } from "vscode-languageserver/node";
import { TextDocument } from "vscode-languageserver-textdocument";
import { carryOver } from "../engine/analysis";
import { checking, type Report } from "../engine/check";
import type { Settings } from "../engine/settings";
import { checkText, isPatch, settingsOf } from "../features/check/io/check";
import type { DocumentEdit } from "../protocol";
import type { FileTree } from "../semantic/files";
import { RecordingTree } from "../semantic/files";
import type { SourceFile } from "../semantic/project";
import type { Edit } from "../text/edits";
import { Lines } from "../text/lines";
import { say, UserError } from "../text/localized";
import type { Task } from "../text/task";
import type { Config } from "../workspace/config/config";
import { isSearched } from "../workspace/files/find";
import { sourceAt } from "../workspace/files/neighbours";
import { disk } from "../workspace/files/tree";
import type { Folders } from "./folders";
import { textEditsOf } from "./ranges";
import type { Session } from "./session";
import { inTurns } from "./turns";
import { pathOf } from "./uris";

/** One version of an open document, with all that the engine needs for it. Requests about it share one analysis. */
export interface Snapshot {
  readonly uri: string;
  readonly version: number;
  readonly lines: Lines;
  readonly file: SourceFile;
  readonly config: Config;
  readonly settings: Settings;
  readonly isPython: boolean;
  /** Whether it is checked unasked. A command works on any file, as the command line does on one that is named. */
  readonly isCovered: boolean;
  /** Undefined if a newer version has come first, as for `inTurns`. */
  report(): Promise<Report | undefined>;
  /** Lets other requests through while it works, and gives up with undefined when there is a newer version. */
  inTurns<T>(task: Task<T>): Promise<T | undefined>;
}

export function documentEdit({ uri, version, lines }: Snapshot, edits: readonly Edit[]): DocumentEdit {
  return { uri, version, edits: textEditsOf(lines, edits) };
}

interface History {
  /** What its checks have seen of the files around it. */
  tree: RecordingTree;
  /** The version that was last taken, while only the document's own text has changed since. */
  last?: SourceFile | undefined;
}

interface OpenFile {
  readonly document: TextDocument;
  readonly path: string | undefined;
  /** Shared by all its versions. */
  readonly history: History;
  inReview: boolean;
  /** How often something else that its findings depend on has changed. */
  changes: number;
  snapshot?: Promise<Snapshot>;
  /** Reading .gitignore files is too slow for every keystroke, so the answer stands while the configuration does. */
  searched?: { readonly config: string; readonly answer: Promise<boolean> };
}

export interface DocumentListener {
  /** The document's own text is new. */
  edited?(uri: string): void;
  /** Something else has changed that findings depend on. */
  outdated?(): void;
  closed?(uri: string): void;
}

/** The open documents, as the editor has them. */
export class Documents {
  private readonly open = new Map<string, OpenFile>();
  private readonly listeners: DocumentListener[] = [];
  /** The disk, with the open documents as they are typed. */
  private readonly tree: FileTree = {
    ...disk,
    textOf: (path: string): string | undefined =>
      [...this.open.values()].find((each) => each.path === path)?.document.getText() ?? disk.textOf(path),
  };

  constructor(
    private readonly session: Session,
    private readonly folders: Folders,
  ) {
    const synced = new TextDocuments(TextDocument);
    synced.onDidChangeContent((event) => this.edited(event));
    synced.onDidClose((event) => this.closed(event));
    synced.listen(session.connection);
  }

  subscribe(listener: DocumentListener): void {
    this.listeners.push(listener);
  }

  uris(): string[] {
    return [...this.open.keys()];
  }

  versionOf(uri: string): number | undefined {
    return this.open.get(uri)?.document.version;
  }

  /** The texts of the open files, saved or not, by path. */
  texts(): Map<string, string> {
    return new Map([...this.open.values()].flatMap(({ path, document }) => (path ? [[path, document.getText()]] : [])));
  }

  /** Throws a UserError for a configuration that is not valid. */
  snapshot(uri: string): Promise<Snapshot> {
    const file = this.required(uri);
    file.snapshot ??= this.take(file);
    return file.snapshot;
  }

  /** Undefined for a document that is closed by now, or that npukit leaves alone. */
  async covered(uri: string): Promise<Snapshot | undefined> {
    const snapshot = this.open.has(uri) ? await this.snapshot(uri) : undefined;
    return snapshot?.isCovered ? snapshot : undefined;
  }

  /** The findings of the newest version, however many come while they are worked out. Undefined as for `covered`. */
  async checked(uri: string): Promise<{ snapshot: Snapshot; report: Report } | undefined> {
    for (let snapshot = await this.covered(uri); snapshot; snapshot = await this.covered(uri)) {
      const report = await snapshot.report();
      if (report) return { snapshot, report };
    }
    return undefined;
  }

  startReview(uri: string): void {
    this.required(uri).inReview = true;
    this.forgetAll();
  }

  /** Whether the check of an open document has read something in this folder. */
  reachesInto(folder: string): boolean {
    return [...this.open.values()].some(({ history }) =>
      [...history.tree.reads.answers.keys()].some((query) => query.includes(folder + sep)),
    );
  }

  /** For a change to the settings or on the disk. */
  forgetAll(): void {
    for (const file of this.open.values()) file.searched = undefined;
    this.forget([...this.open.values()]);
  }

  private required(uri: string): OpenFile {
    const file = this.open.get(uri);
    if (file) return file;
    throw new UserError(say("Open a Python file first.", "请先打开一个 Python 文件。"));
  }

  private forget(files: readonly OpenFile[]): void {
    for (const file of files) {
      file.snapshot = undefined;
      file.changes++;
      file.history.last = undefined;
    }
    for (const listener of this.listeners) listener.outdated?.();
  }

  private forgetReadersOf(path: string | undefined): void {
    const readers = [...this.open.values()].filter(({ history }) => path !== undefined && history.tree.hasRead(path));
    if (readers.length > 0) this.forget(readers);
  }

  private edited({ document }: TextDocumentChangeEvent<TextDocument>): void {
    const { uri } = document;
    const file = this.open.get(uri) ?? {
      path: pathOf(uri),
      history: { tree: new RecordingTree(this.tree) },
      inReview: false,
      changes: 0,
    };
    this.open.set(uri, { ...file, document, snapshot: undefined });
    for (const listener of this.listeners) listener.edited?.(uri);
    this.forgetReadersOf(file.path);
  }

  private closed({ document: { uri } }: TextDocumentChangeEvent<TextDocument>): void {
    this.open.delete(uri);
    for (const listener of this.listeners) listener.closed?.(uri);
    this.forgetReadersOf(pathOf(uri));
  }

  private async take(open: OpenFile): Promise<Snapshot> {
    const { path, document, inReview, changes } = open;
    const { uri, version } = document;
    const text = document.getText();
    const configured = await this.folders.configFor(path);
    const config = inReview ? { ...configured, extendSelect: [...configured.extendSelect, "review"] } : configured;
    const settings = await settingsOf(config);
    const file = this.nextVersion(open, text);
    const patch = path !== undefined && isPatch(path) ? path : undefined;
    const whileCurrent = <T>(task: Task<T>): Promise<T | undefined> =>
      inTurns(task, () => this.open.get(uri) === open && open.changes === changes);
    const run = async (): Promise<Report | undefined> => {
      const report = await (patch
        ? checkText(patch, text, this.session.permitted(config))
        : whileCurrent(checking(file, settings)));
      for (const { rule, error } of report?.failures ?? []) this.session.logFault(`${rule} on ${uri}`, error);
      return report;
    };
    let report: Promise<Report | undefined> | undefined;
    return {
      uri,
      version,
      lines: new Lines(text),
      file,
      config,
      settings,
      isPython: patch === undefined,
      isCovered: inReview || (await this.isCovered(open, config)),
      report: (): Promise<Report | undefined> => (report ??= run()),
      inTurns: whileCurrent,
    };
  }

  private async isCovered(open: OpenFile, config: Config): Promise<boolean> {
    if (open.path === undefined) return config.enable && open.document.languageId === "python";
    const key = JSON.stringify(config);
    if (open.searched?.config !== key) open.searched = { config: key, answer: isSearched(open.path, config) };
    return open.searched.answer;
  }

  /** It starts from the last one's analysis if the neighbours are as they were. Not every editor says when they are not. */
  private nextVersion({ path, history }: OpenFile, text: string): SourceFile {
    const last = history.last && history.tree.isCurrent() ? history.last : undefined;
    if (!last) history.tree = new RecordingTree(this.tree);
    const neighbours =
      last?.neighbours ?? (path === undefined ? undefined : sourceAt(path, text, history.tree).neighbours);
    history.last = { text, neighbours };
    if (last) carryOver(last, history.last);
    return history.last;
  }
}
