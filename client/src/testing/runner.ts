import { randomUUID } from "node:crypto";
import {
  CancellationError,
  Location,
  Position,
  type TestController,
  type TestItem,
  TestMessage,
  type TestRun,
  type TestRunRequest,
} from "vscode";
import { ProgressType } from "vscode-languageclient/node";
import type { RunEvent, TestOutcome } from "../../../server/src/protocol";
import { showFailure } from "../commands";
import { say } from "../language";
import type { Server } from "../server";
import { itemsIn, type TestTree } from "./tree";

const runEvents = new ProgressType<RunEvent>();

/** The table of release by result for one file, in Markdown. */
export interface FileTable {
  readonly file: TestItem;
  readonly table: string;
}

/** Runs the items of a request, one file at a time, as torch_npu's CI does. */
export class Runner {
  constructor(
    private readonly controller: TestController,
    private readonly tree: TestTree,
    private readonly server: Server,
  ) {}

  /** No environment means all. VS Code keeps the worst state that a test gets in one run. */
  async run(request: TestRunRequest, environments: readonly string[]): Promise<FileTable[]> {
    const run = this.controller.createTestRun(request);
    const tables: FileTable[] = [];
    try {
      const chosen = new Map<TestItem, Set<TestItem>>();
      for (const item of request.include ?? itemsIn(this.controller.items)) {
        await this.collect(item, request.exclude ?? [], chosen);
      }
      for (const test of [...chosen.values()].flatMap((tests) => [...tests])) {
        test.description = undefined;
        run.enqueued(test);
      }
      for (const [file, tests] of chosen) {
        if (run.token.isCancellationRequested) break;
        const table = await this.runFile(run, file, [...tests], environments);
        if (table !== undefined) tables.push({ file, table });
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
    environments: readonly string[],
  ): Promise<string | undefined> {
    const partialResultToken = randomUUID();
    const listening = this.server.client.onProgress(runEvents, partialResultToken, (event) => {
      if ("output" in event) run.appendOutput(event.output.replace(/\r?\n/g, "\r\n"));
      else record(run, file, event.outcome);
    });
    for (const test of tests) run.started(test);
    const names = widened(tests, file).flatMap((item) => this.tree.nameOf(item) ?? []);
    try {
      return await this.server.ask(
        "npukit/run",
        { uri: file.id, tests: names, environments, partialResultToken },
        run.token,
      );
    } catch (error) {
      if (error instanceof CancellationError) throw error;
      for (const test of tests) run.errored(test, new TestMessage((error as Error).message));
      showFailure(error);
      return undefined;
    } finally {
      listening.dispose();
    }
  }
}

/** A class or a file stands for all of its tests, and then the generated ones run too. */
function widened(tests: readonly TestItem[], item: TestItem): TestItem[] {
  if (item.children.size === 0) return tests.includes(item) ? [item] : [];
  const parts = itemsIn(item.children).flatMap((child) => widened(tests, child));
  return itemsIn(item.children).every((child) => parts.includes(child)) ? [item] : parts;
}

function record(run: TestRun, file: TestItem, { name, status, notes }: TestOutcome): void {
  const item = name ? file.children.get(name.className)?.children.get(name.test) : file;
  if (!item) return;
  if (status === "passed") {
    run.passed(item);
  } else if (status === "skipped") {
    const reason = notes.map(({ text }) => text).join("; ");
    item.description = say(`skipped: ${reason}`, `已跳过：${reason}`);
    run.skipped(item);
  } else {
    const messages = notes.map(({ text, line }) => {
      const place = line === undefined ? (item.range?.start ?? new Position(0, 0)) : new Position(line, 0);
      return Object.assign(new TestMessage(text), { location: file.uri && new Location(file.uri, place) });
    });
    run[status](item, messages);
  }
}
