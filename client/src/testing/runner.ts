import { randomUUID } from "node:crypto";
import {
  CancellationError,
  type TestController,
  type TestItem,
  TestMessage,
  type TestRun,
  TestRunProfileKind,
  type TestRunRequest,
} from "vscode";
import { ProgressType } from "vscode-languageclient/node";
import type { CoveredLine, RunEvent, RunRequest, TestName } from "../../../server/src/protocol";
import type { Audits } from "../audit";
import { saveForRun, showFailure } from "../commands";
import { say } from "../language";
import { editorPython } from "../python";
import type { Server } from "../server";
import { addCoverage } from "./coverage";
import { underDebugger } from "./debugger";
import { Recorder } from "./recorder";
import { itemsIn, type TestTree } from "./tree";

const runEvents = new ProgressType<RunEvent>();

/** The table of release by result for one file, in Markdown. */
export interface FileTable {
  readonly file: TestItem;
  readonly table: string;
}

/** No environment means all. */
export type Target = Pick<RunRequest, "environments" | "dryRun"> & { readonly kind?: TestRunProfileKind };

/** Runs the items of a request, one file at a time, as torch_npu's CI does. */
export class Runner {
  constructor(
    private readonly controller: TestController,
    private readonly tree: TestTree,
    private readonly server: Server,
    private readonly audits: Audits,
  ) {}

  async run(request: TestRunRequest, target: Target): Promise<FileTable[]> {
    const run = this.controller.createTestRun(request, target.dryRun ? say("Dry run", "模拟运行") : undefined);
    const tables: FileTable[] = [];
    const covered: CoveredLine[][] = [];
    try {
      await saveForRun();
      const chosen = new Map<TestItem, Set<TestItem>>();
      for (const item of request.include ?? itemsIn(this.controller.items)) {
        await this.collect(item, request.exclude ?? [], chosen);
      }
      for (const [file, tests] of chosen) {
        const generated = [...tests].flatMap((test) => itemsIn(test.children));
        for (const item of [file, ...tests, ...generated]) this.tree.clearLabel(item);
        for (const test of [...tests, ...generated]) run[this.tree.isCollected(test) ? "enqueued" : "skipped"](test);
      }
      for (const [file, all] of chosen) {
        const tests = [...all].filter((test) => this.tree.isCollected(test));
        const recorder = new Recorder(run, this.tree, file, tests);
        if (run.token.isCancellationRequested) recorder.end();
        if (run.token.isCancellationRequested || tests.length === 0) continue;
        const table = await this.runFile(run, file, tests, target, recorder);
        if (table !== undefined) tables.push({ file, table });
        // Every other file would meet the same one.
        if (recorder.obstacle !== undefined) throw new Error(recorder.obstacle);
        if (target.kind !== TestRunProfileKind.Coverage || !file.uri || run.token.isCancellationRequested) continue;
        const audit = this.audits.audit(file.uri, { tests: this.namesOf(tests, file) }, run.token);
        await audit.then(({ coverage }) => covered.push(coverage), showFailure);
      }
      if (covered.length > 0) addCoverage(run, covered.flat());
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
    const children = itemsIn(item.children);
    if (file && this.tree.nameOf(item)?.test && !children.some((child) => exclude.includes(child))) {
      chosen.set(file, (chosen.get(file) ?? new Set<TestItem>()).add(item));
    } else {
      for (const child of children) await this.collect(child, exclude, chosen);
    }
  }

  private async runFile(
    run: TestRun,
    file: TestItem,
    tests: readonly TestItem[],
    { kind, ...target }: Target,
    recorder: Recorder,
  ): Promise<string | undefined> {
    const debugs = kind === TestRunProfileKind.Debug;
    const partialResultToken = randomUUID();
    const listening = this.server.client.onProgress(runEvents, partialResultToken, (event) => recorder.record(event));
    for (const test of tests) run.started(test);
    const names = this.namesOf(tests, file);
    try {
      const request = {
        uri: file.id,
        tests: names,
        ...target,
        editorPython: await editorPython(file.uri),
        partialResultToken,
      };
      if (!debugs) return await this.server.ask("npukit/run", request, run.token);
      return await underDebugger(this.server, request, run);
    } catch (error) {
      if (error instanceof CancellationError) throw error;
      recorder.isRefused = true;
      // With no debugger or Python, no other file would run either.
      if (debugs) throw error;
      for (const test of tests) run.errored(test, new TestMessage((error as Error).message));
      showFailure(error);
      return undefined;
    } finally {
      listening.dispose();
      recorder.end();
    }
  }

  private namesOf(tests: readonly TestItem[], file: TestItem): TestName[] {
    return this.widened(tests, file).flatMap((item) => this.tree.nameOf(item) ?? []);
  }

  /** A class or a file stands for all of its tests, and then those that only a run finds are run too. */
  private widened(tests: readonly TestItem[], item: TestItem): TestItem[] {
    if (tests.includes(item)) return [item];
    const children = itemsIn(item.children).filter((child) => this.hasCollected(child));
    const parts = children.flatMap((child) => this.widened(tests, child));
    return parts.length > 0 && children.every((child) => parts.includes(child)) ? [item] : parts;
  }

  private hasCollected(item: TestItem): boolean {
    if (this.tree.nameOf(item)?.test) return this.tree.isCollected(item);
    return itemsIn(item.children).some((child) => this.hasCollected(child));
  }
}
