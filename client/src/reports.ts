import { commands, type Disposable, Uri, ViewColumn, workspace } from "vscode";

const scheme = "npukit-report";

/** Pages that are only for reading, shown in the Markdown preview. */
export class Reports implements Disposable {
  private readonly pages: string[] = [];
  private readonly provider = workspace.registerTextDocumentContentProvider(scheme, {
    provideTextDocumentContent: ({ query }: Uri): string | undefined => this.pages[Number(query)],
  });

  /** A page beside the file leaves the focus there, so that the next command still has its file and its column. */
  async show(title: string, markdown: string, viewColumn: ViewColumn): Promise<void> {
    const query = String(this.pages.push(markdown) - 1);
    const uri = Uri.from({ scheme, path: `/${title}.md`, query });
    const options = { viewColumn, preview: true, preserveFocus: viewColumn === ViewColumn.Beside };
    // The preview of `markdown.showPreview` would give the page up for the next Markdown file that is opened.
    await commands.executeCommand("vscode.openWith", uri, "vscode.markdown.preview.editor", options);
  }

  dispose(): void {
    this.provider.dispose();
  }
}
