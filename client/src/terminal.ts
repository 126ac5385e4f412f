import { mkdir } from "node:fs/promises";
import path from "node:path";
import { quote } from "shlex";
import { type Disposable, type ExtensionContext, workspace } from "vscode";
import writeFileAtomic from "write-file-atomic";
import { say } from "./language";
import { editorPython } from "./python";

/** Scripts that run the extension's own CLI on VS Code's own Node, so that nothing else has to be installed. */
async function writeLaunchers(folder: string, cli: string): Promise<void> {
  await mkdir(folder, { recursive: true });
  const shell = `#!/bin/sh\nELECTRON_RUN_AS_NODE=1 exec ${quote(process.execPath)} ${quote(cli)} "$@"\n`;
  await writeFileAtomic(path.join(folder, "npukit"), shell, { mode: 0o755 });
  if (process.platform !== "win32") return;
  // cmd reads a script in the console's code page, so the paths come in variables.
  const batch = '@echo off\r\nsetlocal\r\nset ELECTRON_RUN_AS_NODE=1\r\n"%NPUKIT_NODE%" "%NPUKIT_CLI%" %*\r\n';
  await writeFileAtomic(path.join(folder, "npukit.cmd"), batch);
}

/** Puts `npukit` on the PATH of new terminals, behind any that the user has installed, with the editor's Python. */
export function offerInTerminals(context: ExtensionContext, onError: (error: Error) => void): Disposable {
  const variables = context.environmentVariableCollection;
  const folder = path.join(context.globalStorageUri.fsPath, "bin");
  const cli = context.asAbsolutePath("dist/npukit.js");
  variables.description = say("Adds the npukit command.", "添加 npukit 命令。");
  // A login shell may set PATH afresh.
  variables.append("PATH", path.delimiter + folder, { applyAtProcessCreation: true, applyAtShellIntegration: true });
  if (process.platform === "win32") {
    variables.replace("NPUKIT_NODE", process.execPath);
    variables.replace("NPUKIT_CLI", cli);
  }
  writeLaunchers(folder, cli).catch(onError);

  async function passPythonOn(): Promise<void> {
    const uri = workspace.workspaceFolders?.[0]?.uri;
    const python = workspace.getConfiguration("npukit", uri).get<string>("python") || (await editorPython(uri));
    // A relative path would mean another file in each folder.
    if (python && path.isAbsolute(python)) variables.replace("NPUKIT_EDITOR_PYTHON", python);
    else variables.delete("NPUKIT_EDITOR_PYTHON");
  }
  void passPythonOn();
  return workspace.onDidChangeConfiguration((event) => event.affectsConfiguration("npukit.python") && passPythonOn());
}
