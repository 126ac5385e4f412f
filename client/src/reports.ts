import { randomUUID } from "node:crypto";
import { commands, type Disposable, type Memento, Uri, ViewColumn, workspace } from "vscode";
import { say } from "./language";

const scheme = "npukit-report";
const key = "reports";
const keptPages = 20;

const gone = say("This report is no longer kept. Run its command again.", "此报告已不再保留。请重新运行相应的命令。");

/** Pages that are only for reading, shown in the Markdown preview. They are kept, since their tabs outlast a reload. */
export class Reports implements Disposable {
  private readonly provider = workspace.registerTextDocumentContentProvider(scheme, {
    provideTextDocumentContent: ({ query }: Uri): string => this.pages().find(([id]) => id === query)?.[1] ?? gone,
  });

  constructor(private readonly state: Memento) {}

  /** A page beside the file leaves the focus there, so that the next command still has its file and its column. */
  async show(title: string, markdown: string, viewColumn: ViewColumn): Promise<void> {
    const query = randomUUID();
    await this.state.update(key, [...this.pages(), [query, markdown]].slice(-keptPages));
    const uri = Uri.from({ scheme, path: `/${title}.md`, query });
    const options = { viewColumn, preview: true, preserveFocus: viewColumn === ViewColumn.Beside };
    // The preview of `markdown.showPreview` would give the page up for the next Markdown file that is opened.
    await commands.executeCommand("vscode.openWith", uri, "vscode.markdown.preview.editor", options);
  }

  dispose(): void {
    this.provider.dispose();
  }

  private pages(): [id: string, markdown: string][] {
    return this.state.get(key, []);
  }
}
