import { type CancellationToken, type Disposable, type Uri, window, workspace } from "vscode";
import type { Given, Result } from "../../server/src/protocol";
import { showProblems } from "./checks";
import { answered, editorCommand, saveFirst, saveForRun, tell } from "./commands";
import { say } from "./language";
import { editorPython } from "./python";
import { lacks, type Server } from "./server";
import { ToDoList } from "./to-do-list";

/** What an audit finds stays on its line until that code is changed, or the file is audited again. */
export class Audits implements Disposable {
  private readonly found = new ToDoList("npukit-audit");
  private readonly command = editorCommand("audit", async ({ document }, _, scope) => {
    await saveFirst(document);
    const { diagnostics } = await this.audit(document.uri, scope);
    if (diagnostics.length > 0) await showProblems();
  });

  constructor(private readonly server: Server) {}

  async audit(uri: Uri, scope: Given = {}, token?: CancellationToken): Promise<Result<"npukit/audit">> {
    const { server } = this;
    await saveForRun();
    const document = await workspace.openTextDocument(uri);
    const text = document.getText();
    const request = { uri: uri.toString(), editorPython: await editorPython(uri), ...scope };
    const title = say("npukit: trying wrong APIs", "npukit：正在尝试错误的 API 实现");
    const audit = await server.askAtLength(title, "npukit/audit", request, token).catch(async (error) => {
      if (!lacks(error, "apis")) throw error;
      const prompt = say("The APIs that this file tests", "此文件测试的 API");
      const apis = (await answered(window.showInputBox({ prompt }))).split(/[\s,，、]+/).filter(Boolean);
      return server.askAtLength(title, "npukit/audit", { ...request, apis }, token);
    });
    this.found.set(uri, text, await server.client.protocol2CodeConverter.asDiagnostics(audit.diagnostics));
    // The user may have typed on meanwhile.
    this.found.follow(document);
    tell(audit.summary);
    return audit;
  }

  dispose(): void {
    this.found.dispose();
    this.command.dispose();
  }
}
