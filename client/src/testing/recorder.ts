import { Location, Position, ProgressLocation, type TestItem, TestMessage, type TestRun, window } from "vscode";
import type { RunEvent, TestOutcome } from "../../../server/src/protocol";
import { asText } from "../commands";
import { say } from "../language";

function addLabel(item: TestItem, label: string): void {
  item.description = `${item.description ?? ""} ${label}`.trim();
}

/** Shows the events of one file's run. VS Code keeps the worst state that a test gets in a run. */
export class Recorder {
  obstacle: string | undefined;
  private readonly decided = new Set<TestItem>();
  private readonly skipped = new Set<TestItem>();
  private endProgress: (() => void) | undefined;

  constructor(
    private readonly run: TestRun,
    private readonly file: TestItem,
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
    // The file's icon knows only the tests that ended.
    if (this.run.token.isCancellationRequested) addLabel(this.file, say("cancelled", "已取消"));
  }

  private show({ name, status, notes, label }: TestOutcome): void {
    const { file, run } = this;
    const owner = name?.className ? file.children.get(name.className) : file;
    const item = name ? owner?.children.get(name.test) : file;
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
  }
}
