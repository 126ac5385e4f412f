import { randomUUID } from "node:crypto";
import {
  CancellationError,
  type TestController,
  type TestItem,
  TestMessage,
  type TestRun,
  type TestRunRequest,
  workspace,
} from "vscode";
import { ProgressType } from "vscode-languageclient/node";
import type { RunEvent, RunRequest } from "../../../server/src/protocol";
import { saveFirst, showFailure } from "../commands";
import { say } from "../language";
import { editorPython } from "../python";
import type { Server } from "../server";
import { Recorder } from "./recorder";
import { itemsIn, type TestTree } from "./tree";

const runEvents = new ProgressType<RunEvent>();

/** The table of release by result for one file, in Markdown. */
export interface FileTable {
  readonly file: TestItem;
  readonly table: string;
}

/** No environment means all. */
export type Target = Pick<RunRequest, "environments" | "dryRun">;

/** Runs the items of a request, one file at a time, as torch_npu's CI does. */
export class Runner {
  constructor(
    private readonly controller: TestController,
    private readonly tree: TestTree,
    private readonly server: Server,
  ) {}

  async run(request: TestRunRequest, target: Target): Promise<FileTable[]> {
    const run = this.controller.createTestRun(request, target.dryRun ? say("Dry run", "模拟运行") : undefined);
    const tables: FileTable[] = [];
    try {
      const chosen = new Map<TestItem, Set<TestItem>>();
      for (const item of request.include ?? itemsIn(this.controller.items)) {
        await this.collect(item, request.exclude ?? [], chosen);
      }
      for (const [file, tests] of chosen) {
        // VS Code does not hear of a description that becomes undefined.
        for (const item of [file, ...tests]) item.description = "";
        for (const test of tests) run.enqueued(test);
      }
      for (const [file, tests] of chosen) {
        if (run.token.isCancellationRequested) break;
        const recorder = new Recorder(run, file);
        const table = await this.runFile(run, file, [...tests], target, recorder);
        if (table !== undefined) tables.push({ file, table });
        // Every other file would meet the same one.
        if (recorder.obstacle !== undefined) throw new Error(recorder.obstacle);
      }
    } catch (error) {
      showFailure(error);
    } finally {
      run.end();
    }
    return tables;
  }

  /** Gathers the test methods under an item, by file. */
  private async collect(
    item: TestItem,
    exclude: readonly TestItem[],
    chosen: Map<TestItem, Set<TestItem>>,
  ): Promise<void> {
    if (exclude.includes(item)) return;
    const file = this.tree.fileAt(item.uri);
    if (file === item && item.uri) await this.tree.update(item.uri);
    if (file && this.tree.nameOf(item)?.test) chosen.set(file, (chosen.get(file) ?? new Set<TestItem>()).add(item));
    for (const child of itemsIn(item.children)) await this.collect(child, exclude, chosen);
  }

  private async runFile(
    run: TestRun,
    file: TestItem,
    tests: readonly TestItem[],
    target: Target,
    recorder: Recorder,
  ): Promise<string | undefined> {
    const partialResultToken = randomUUID();
    const listening = this.server.client.onProgress(runEvents, partialResultToken, (event) => recorder.record(event));
    for (const test of tests) run.started(test);
    const names = widened(tests, file).flatMap((item) => this.tree.nameOf(item) ?? []);
    try {
      // Python reads the disk, and VS Code saves only before the runs that it starts itself, if at all.
      const document = workspace.textDocuments.find(({ uri }) => uri.toString() === file.id);
      if (document) await saveFirst(document);
      const python = target.dryRun ? await editorPython(file.uri) : undefined;
      return await this.server.ask(
        "npukit/run",
        { uri: file.id, tests: names, ...target, editorPython: python, partialResultToken },
        run.token,
      );
    } catch (error) {
      if (error instanceof CancellationError) throw error;
      for (const test of tests) run.errored(test, new TestMessage((error as Error).message));
      showFailure(error);
      return undefined;
    } finally {
      listening.dispose();
      recorder.end();
    }
  }
}

/** A class or a file stands for all of its tests, and then the generated ones run too. */
function widened(tests: readonly TestItem[], item: TestItem): TestItem[] {
  if (item.children.size === 0) return tests.includes(item) ? [item] : [];
  const parts = itemsIn(item.children).flatMap((child) => widened(tests, child));
  return itemsIn(item.children).every((child) => parts.includes(child)) ? [item] : parts;
}
