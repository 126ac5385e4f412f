import { commands, Disposable, EventEmitter, type Memento, window, workspace } from "vscode";
import { State } from "vscode-languageclient/node";
import type { Params, Result } from "../../../server/src/protocol";
import { pickApi } from "../api-picker";
import { command } from "../commands";
import { say } from "../language";
import { editorPython } from "../python";
import type { Server } from "../server";
import { type Row, rowOf } from "./items";

const viewId = "npukit.task";
const key = "task";

/** Long enough to take a save, a run's logs or a checkout as one change. */
const settleMs = 250;

/** How often a search's progress is shown. Each refresh runs git. */
const progressMs = 4000;

/** The side bar's view of one API's task. Only the API's name is remembered: each step's state is worked out afresh. */
export class TaskView implements Disposable {
  private rows: Row[] = [];
  private readonly changed = new EventEmitter<void>();
  private readonly view = window.createTreeView<Row>(viewId, {
    treeDataProvider: {
      onDidChangeTreeData: this.changed.event,
      getTreeItem: (row: Row): Row => row,
      getChildren: (row?: Row): Row[] => [...(row ? (row.children ?? []) : this.rows)],
    },
  });
  private readonly subscriptions: Disposable;
  private timer: NodeJS.Timeout | undefined;
  private turn = 0;

  constructor(
    private readonly server: Server,
    private readonly memory: Memento,
  ) {
    const soon = (): void => this.soon();
    // git's own folder is not watched, so a commit in a terminal shows when the user comes back to a file or the window.
    const files = workspace.createFileSystemWatcher("**/*.{py,patch,diff,log,md,toml}");
    this.subscriptions = Disposable.from(
      this.view,
      this.changed,
      files,
      files.onDidCreate(soon),
      files.onDidChange(soon),
      files.onDidDelete(soon),
      workspace.onDidSaveTextDocument(soon),
      // An event with no change says that the document has become unsaved, or saved.
      workspace.onDidChangeTextDocument(
        ({ document, contentChanges }) => contentChanges.length === 0 && server.follows(document) && soon(),
      ),
      workspace.onDidChangeConfiguration((event) => event.affectsConfiguration("npukit") && soon()),
      window.onDidChangeWindowState(({ focused }) => focused && soon()),
      window.onDidChangeActiveTextEditor(soon),
      this.view.onDidChangeVisibility(soon),
      server.onDidWork(soon),
      server.client.onDidChangeState(({ newState }) => newState === State.Running && soon()),
      command("startTask", () => this.start()),
      command("refreshTask", () => this.refresh({ searchesAgain: true })),
      command("closeTask", () => this.switchTo(undefined)),
    );
    void commands.executeCommand("setContext", "npukit.hasTask", this.api !== undefined);
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.subscriptions.dispose();
  }

  private get api(): string | undefined {
    return this.memory.get(key);
  }

  private async start(): Promise<void> {
    const placeholder = say(
      "The API to test, such as torch.nn.functional.silu",
      "要测试的 API，例如 torch.nn.functional.silu",
    );
    const typed = await pickApi(this.server, say("Start a Task", "开始任务"), placeholder);
    const task = await this.server.ask("npukit/task", { api: typed, editorPython: await editorPython() });
    await this.switchTo(task.api);
    this.show(task);
    await commands.executeCommand(`${viewId}.focus`);
    this.soon();
  }

  private async switchTo(api: string | undefined): Promise<void> {
    this.turn++;
    await this.memory.update(key, api);
    await commands.executeCommand("setContext", "npukit.hasTask", api !== undefined);
    if (api === undefined) this.show(undefined);
  }

  private soon(): void {
    clearTimeout(this.timer);
    if (this.view.visible) this.timer = setTimeout(() => this.refresh(), settleMs);
  }

  private async refresh(options: Omit<Params<"npukit/task">, "api"> = {}): Promise<void> {
    const { api } = this;
    if (api === undefined || !workspace.isTrusted) return;
    const turn = ++this.turn;
    try {
      const task = await this.server.ask("npukit/task", { api, ...options, editorPython: await editorPython() });
      if (turn !== this.turn) return;
      this.show(task);
      if (task.steps.some(({ state }) => state === "busy")) await this.refresh({ waitMs: progressMs });
    } catch (error) {
      // Old states would be false ones.
      if (turn === this.turn) this.show(undefined, `${api}: ${(error as Error).message}`);
    }
  }

  private show(task: Result<"npukit/task"> | undefined, message = task?.api): void {
    this.rows = task?.steps.map((step) => rowOf(step, task.api)) ?? [];
    this.view.message = message;
    this.changed.fire();
  }
}
