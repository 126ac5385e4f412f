import { commands, type Disposable, Uri, workspace } from "vscode";

const scheme = "npukit-report";

/** Pages that are only for reading, shown in the Markdown preview. */
export class Reports implements Disposable {
  private readonly pages: string[] = [];
  private readonly provider = workspace.registerTextDocumentContentProvider(scheme, {
    provideTextDocumentContent: ({ query }: Uri): string | undefined => this.pages[Number(query)],
  });

  async show(title: string, markdown: string): Promise<void> {
    const query = String(this.pages.push(markdown) - 1);
    await commands.executeCommand("markdown.showPreviewToSide", Uri.from({ scheme, path: `/${title}.md`, query }));
  }

  dispose(): void {
    this.provider.dispose();
  }
}
