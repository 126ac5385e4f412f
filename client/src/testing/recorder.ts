import { Location, Position, ProgressLocation, type TestItem, TestMessage, type TestRun, window } from "vscode";
import type { RunEvent, TestOutcome } from "../../../server/src/protocol";
import { asText } from "../commands";
import { counted, say } from "../language";
import { itemsIn, type TestTree } from "./tree";

function addLabel(item: TestItem, label: string): void {
  item.description = `${item.description ?? ""} ${label}`.trim();
}

/** Shows the events of one file's run. VS Code keeps the worst state that a test gets in a run. */
export class Recorder {
  obstacle: string | undefined;
  /** The server did not take the request. */
  isRefused = false;
  private readonly decided = new Set<TestItem>();
  private readonly failed = new Set<TestItem>();
  private readonly skipped = new Set<TestItem>();
  private endProgress: (() => void) | undefined;

  constructor(
    private readonly run: TestRun,
    private readonly tree: TestTree,
    private readonly file: TestItem,
    private readonly tests: readonly TestItem[],
  ) {}

  record(event: RunEvent): void {
    this.endProgress?.();
    if ("output" in event) this.run.appendOutput(event.output.replace(/\r?\n/g, "\r\n"));
    else if ("outcome" in event) this.show(event.outcome);
    else if ("obstacle" in event) this.obstacle = event.obstacle;
    else {
      const work = new Promise<void>((resolve) => {
        this.endProgress = resolve;
      });
      void window.withProgress({ title: asText(event.preparing), location: ProgressLocation.Notification }, () => work);
    }
  }

  /** To VS Code a skip is worse than a pass, so skips wait until no environment can still pass the test. */
  end(): void {
    this.endProgress?.();
    for (const item of this.skipped) if (!this.decided.has(item)) this.run.skipped(item);
    const hasEnded = (item: TestItem): boolean => this.decided.has(item) || this.skipped.has(item);
    if (this.obstacle === undefined && !this.isRefused)
      this.markUnfinished(this.tests.filter((test) => !hasEnded(test)));
    // A test that is no longer generated would keep its old state for ever.
    for (const test of this.tests.filter(hasEnded)) {
      for (const each of itemsIn(test.children)) if (!hasEnded(each)) test.children.delete(each.id);
    }
  }

  /** A parent's icon knows only the tests that ended, and only a failure or an error outranks a pass. */
  private markUnfinished(tests: readonly TestItem[]): void {
    if (tests.length === 0) return;
    addLabel(this.file, say("cancelled", "已取消"));
    for (const parent of new Set(tests.map((test) => test.parent ?? this.file))) {
      if (itemsIn(parent.children).some((each) => this.failed.has(each))) continue;
      const left = tests.filter((test) => test.parent === parent).length;
      const text = say(`Cancelled: ${counted(left, "test")} did not finish.`, `已取消：${left} 个测试未完成。`);
      this.run.errored(parent, new TestMessage(text));
    }
  }

  private show({ name, status, notes, label }: TestOutcome): void {
    const { file, run } = this;
    const item = name ? this.tree.itemNamed(file, name) : file;
    if (!item) return;
    if (label) addLabel(item, label);
    if (status === "skipped") {
      if (item !== file) this.skipped.add(item);
      return;
    }
    this.decided.add(item);
    const messages = notes.map(({ text, line }) => {
      const place = line === undefined ? (item.range?.start ?? new Position(0, 0)) : new Position(line, 0);
      return Object.assign(new TestMessage(text), { location: file.uri && new Location(file.uri, place) });
    });
    if (status === "passed") run.passed(item);
    else run[status](item, messages);
    if (status !== "passed") this.failed.add(name?.generated && item.parent ? item.parent : item);
  }
}
