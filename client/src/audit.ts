import { Disposable, languages, window, workspace } from "vscode";
import { showProblems } from "./checks";
import { answered, editorCommand, saveFirst, tell } from "./commands";
import { say } from "./language";
import { followed } from "./migration";
import { editorPython } from "./python";
import type { Server } from "./server";

/** What an audit finds stays on its line until that line is edited, or the file is audited again. */
export function auditCommand(server: Server): Disposable {
  const found = languages.createDiagnosticCollection("npukit-audit");
  return Disposable.from(
    found,
    workspace.onDidChangeTextDocument(({ document: { uri }, contentChanges }) => {
      if (found.has(uri)) found.set(uri, contentChanges.reduce(followed, found.get(uri) ?? []));
    }),
    workspace.onDidCloseTextDocument(({ uri }) => found.delete(uri)),
    editorCommand("audit", async ({ document }, uri) => {
      await saveFirst(document);
      const { version } = document;
      const request = { uri, editorPython: await editorPython(document.uri) };
      const title = say("npukit: trying wrong APIs", "npukit：正在尝试错误的 API 实现");
      const { diagnostics, summary } = await server.askAtLength(title, "npukit/audit", request).catch(async (error) => {
        // Where the terminal has `--api`, the editor asks.
        if (!String(error).includes("--api")) throw error;
        const prompt = say("The APIs that this file tests", "此文件测试的 API");
        const apis = (await answered(window.showInputBox({ prompt }))).split(/[\s,，、]+/).filter(Boolean);
        return server.askAtLength(title, "npukit/audit", { ...request, apis });
      });
      if (document.version !== version)
        throw new Error(say("The file has changed meanwhile. Audit it again.", "文件在此期间已被修改，请重新审查。"));
      found.set(document.uri, await server.client.protocol2CodeConverter.asDiagnostics(diagnostics));
      if (diagnostics.length > 0) await showProblems();
      tell(summary);
    }),
  );
}
