import { once } from "node:events";
import { existsSync } from "node:fs";
import { Worker } from "node:worker_threads";
import { type CancellationToken, type Diagnostic, DiagnosticSeverity } from "vscode-languageserver/node";
import type { WorkspaceSummary } from "../protocol";
import { isTestFile } from "../workspace/files/find";
import type { ConfiguredFile } from "../workspace/search";
import type { CheckJob, FileResult } from "./check-worker";
import type { Documents } from "./documents";
import type { Folders } from "./folders";
import type { Session } from "./session";
import { pathOf, uriOf } from "./uris";

/** What a check of the workspace found, shown for the files that the editor does not ask about itself. */
export class WorkspaceFindings {
  /** The files that had findings when last checked. */
  private readonly faulty = new Set<string>();
  /** The files whose diagnostics follow an open document. */
  private readonly handedOver = new Set<string>();
  private readonly outdated = new Set<string>();
  private isRechecking = false;

  constructor(
    private readonly session: Session,
    private readonly folders: Folders,
    private readonly documents: Documents,
  ) {
    session.serve("npukit/checkWorkspace", ({ workDoneToken }, token) => this.checkAll(workDoneToken, token));
    documents.subscribe({
      closed: (uri: string) => {
        const file = pathOf(uri);
        if (file !== undefined && this.handedOver.delete(file)) this.recheck([file]);
      },
    });
  }

  /** The open document's own diagnostics take over, until it is closed. */
  handOver(uri: string): void {
    const file = pathOf(uri);
    if (file === undefined || this.handedOver.has(file) || this.documents.versionOf(uri) === undefined) return;
    if (this.faulty.has(file)) this.show(file, []);
    this.handedOver.add(file);
  }

  /** Brings what is shown for these files, or for all, up to date. New findings elsewhere wait for the next check. */
  recheck(files: Iterable<string> = this.faulty): void {
    for (const file of files) if (this.faulty.has(file) && !this.handedOver.has(file)) this.outdated.add(file);
    if (this.isRechecking || this.outdated.size === 0) return;
    const due = [...this.outdated];
    this.outdated.clear();
    this.isRechecking = true;
    void this.session
      .quietly("checking changed files", () => this.checkAgain(due))
      .then(() => {
        this.isRechecking = false;
        this.recheck([]);
      });
  }

  private async checkAgain(paths: readonly string[]): Promise<void> {
    const files: ConfiguredFile[] = [];
    for (const path of paths) {
      const config = await this.folders.configFor(path);
      if (existsSync(path) && isTestFile(path, config)) files.push({ path, config });
      else this.record(path, []);
    }
    if (files.length > 0) await once(this.start(files), "exit");
  }

  private async checkAll(progressToken: string | undefined, token: CancellationToken): Promise<WorkspaceSummary> {
    const progress = this.session.progress(progressToken);
    const files = await this.folders.testFiles();
    const covered = new Set(files.map(({ path }) => path));
    for (const file of this.faulty) if (!covered.has(file)) this.record(file, []);

    const summary = { files: 0, findings: 0, refusals: [] as string[] };
    const worker = this.start(files).on("message", ({ diagnostics, refusal }: FileResult) => {
      summary.findings += diagnostics.filter(({ severity }) => severity !== DiagnosticSeverity.Hint).length;
      if (refusal) summary.refusals.push(refusal[this.session.language]);
      else summary.files++;
      progress(summary.files + summary.refusals.length, files.length);
    });
    token.onCancellationRequested(() => worker.terminate());
    await once(worker, "exit");
    return summary;
  }

  private start(files: readonly ConfiguredFile[]): Worker {
    const workerData: CheckJob = {
      files: files.map(({ path, config }) => ({ path, config: this.session.permitted(config) })),
      openTexts: this.documents.texts(),
      language: this.session.language,
    };
    return new Worker(__filename, { workerData }).on("message", ({ path, diagnostics, failures }: FileResult) => {
      for (const { rule, error } of failures) this.session.logFault(`${rule} on ${path}`, error);
      this.record(path, diagnostics);
    });
  }

  private record(file: string, diagnostics: Diagnostic[]): void {
    if (diagnostics.length > 0) this.faulty.add(file);
    else if (!this.faulty.delete(file)) return;
    if (!this.handedOver.has(file)) this.show(file, diagnostics);
  }

  private show(file: string, diagnostics: Diagnostic[]): void {
    void this.session.connection.sendDiagnostics({ uri: uriOf(file), diagnostics });
  }
}
