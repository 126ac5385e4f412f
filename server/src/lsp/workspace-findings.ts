import { once } from "node:events";
import path from "node:path";
import { Worker } from "node:worker_threads";
import { type CancellationToken, type Diagnostic, DiagnosticSeverity } from "vscode-languageserver/node";
import type { WorkspaceSummary } from "../protocol";
import { importedWords } from "../semantic/imports";
import { disk } from "../workspace/files/tree";
import type { ConfiguredFile } from "../workspace/search";
import type { CheckJob, FileResult } from "./check-worker";
import type { Documents } from "./documents";
import type { Folders } from "./folders";
import type { Session } from "./session";
import { settled } from "./settled";
import { pathOf, uriOf } from "./uris";

/** A sweep looks at every file, so it waits for the end of a checkout or of a burst of typing. */
const settleMs = 200;

/**
 * What a check of the workspace finds, shown for the files that the editor does not ask about itself. Once asked for,
 * it stays what a fresh check would give: each change starts a sweep, which searches the folders again and checks the
 * files whose results no longer stand.
 */
export class WorkspaceFindings {
  private readonly results = new Map<string, FileResult>();
  /** The files whose diagnostics follow an open document, each with the words of its imports as last saved, if known. */
  private readonly handedOver = new Map<string, string | undefined>();
  /** Whether a check has run to its end. A cancelled one must not go on unasked, so only its own files are followed. */
  private isWhole = false;
  /** Sweeps and checks take turns, so that an older result never lands on a newer one. */
  private turn: Promise<unknown> = Promise.resolve();
  private isSweepDue = false;
  private sweeper: Worker | undefined;

  /** Call after any change that findings may depend on. */
  readonly refresh = settled(settleMs, () => {
    if (this.isSweepDue) return;
    this.isSweepDue = true;
    void this.session.quietly("checking changed files", () => this.inTurn(() => this.sweep()));
  });

  constructor(
    private readonly session: Session,
    private readonly folders: Folders,
    private readonly documents: Documents,
  ) {
    session.serve("npukit/checkWorkspace", ({ workDoneToken }, token) => {
      if (this.sweeper) void this.sweeper.terminate().then(this.refresh);
      return this.inTurn(() => this.checkAll(workDoneToken, token));
    });
    documents.subscribe({
      edited: (uri: string) => {
        const file = pathOf(uri);
        if (file !== undefined && this.someRead((query) => query.endsWith(file))) this.refresh();
      },
      closed: (uri: string) => {
        this.handedOver.delete(pathOf(uri) ?? "");
        this.refresh();
      },
    });
  }

  /** The open document's own diagnostics take over, until it is closed. */
  handOver(uri: string): void {
    const file = pathOf(uri);
    if (file === undefined || this.handedOver.has(file) || this.documents.versionOf(uri) === undefined) return;
    if (this.results.has(file)) this.record({ path: file, diagnostics: [], failures: [] });
    this.handedOver.set(file, undefined);
  }

  /** Saving an open file calls for a sweep only if its imports are new: the rest of it is read from the editor. */
  changedOnDisk(files: readonly string[]): void {
    for (const file of files) {
      const text = this.handedOver.has(file) ? disk.textOf(file) : undefined;
      const imports = text === undefined ? undefined : [...importedWords(text)].join();
      if (imports === undefined || imports !== this.handedOver.get(file)) this.refresh();
      if (this.handedOver.has(file)) this.handedOver.set(file, imports);
    }
  }

  /** Whether a checked file is in this folder, or has read one that is. */
  reachesInto(folder: string): boolean {
    const start = folder + path.sep;
    return (
      [...this.results.keys()].some((file) => file.startsWith(start)) || this.someRead((each) => each.includes(start))
    );
  }

  private someRead(test: (query: string) => boolean): boolean {
    return [...this.results.values()].some(({ basis }) => basis?.reads.queries.some(test));
  }

  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.turn.then(work);
    this.turn = result.catch(() => undefined);
    return result;
  }

  private async sweep(): Promise<void> {
    this.isSweepDue = false;
    if (!this.isWhole && this.results.size === 0) return;
    const files = (await this.search(() => undefined))
      .filter(({ path }) => !this.handedOver.has(path) && (this.isWhole || this.results.has(path)))
      .map((file) => ({ ...file, basis: this.results.get(file.path)?.basis }));
    this.sweeper = this.start(files);
    await once(this.sweeper, "exit");
    this.sweeper = undefined;
  }

  private async checkAll(progressToken: string | undefined, token: CancellationToken): Promise<WorkspaceSummary> {
    const progress = this.session.progress(progressToken);
    const { language } = this.session;
    const refusals = new Set<string>();
    const files = await this.search((message) => refusals.add(message));
    const counts = { files: 0, findings: 0 };
    let done = 0;
    const worker = this.start(files.map((file) => ({ ...file, basis: undefined })));
    worker.on("message", ({ diagnostics, refusal }: FileResult) => {
      counts.findings += diagnostics.filter(({ severity }) => severity !== DiagnosticSeverity.Hint).length;
      if (refusal) refusals.add(refusal[language]);
      else counts.files++;
      progress(++done, files.length);
    });
    token.onCancellationRequested(() => worker.terminate());
    await once(worker, "exit");
    this.isWhole ||= done === files.length;
    return { ...counts, refusals: [...refusals] };
  }

  /** The files to check now. What is shown for any other goes. */
  private async search(onMistake: (message: string) => void): Promise<ConfiguredFile[]> {
    const files = await this.folders.testFiles(({ text }) => onMistake(text[this.session.language]));
    const covered = new Set(files.map(({ path }) => path));
    for (const file of this.results.keys()) {
      if (covered.has(file)) continue;
      this.record({ path: file, diagnostics: [], failures: [] });
      this.results.delete(file);
    }
    return files;
  }

  private start(files: CheckJob["files"]): Worker {
    const workerData: CheckJob = {
      files: files.map((file) => ({ ...file, config: this.session.permitted(file.config) })),
      openTexts: this.documents.texts(),
      language: this.session.language,
    };
    return new Worker(__filename, { workerData }).on("message", (result: FileResult) => {
      for (const { rule, error } of result.failures) this.session.logFault(`${rule} on ${result.path}`, error);
      this.record(result);
    });
  }

  private record(result: FileResult): void {
    const { path: file } = result;
    const shown: readonly Diagnostic[] = this.results.get(file)?.diagnostics ?? [];
    // With no basis, an open file is checked again when it is closed.
    const kept = this.handedOver.has(file) ? { path: file, diagnostics: [], failures: [] } : result;
    this.results.set(file, kept);
    if (shown.length === 0 && kept.diagnostics.length === 0) return;
    void this.session.connection.sendDiagnostics({ uri: uriOf(file), diagnostics: kept.diagnostics });
  }
}
