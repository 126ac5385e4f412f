import { commands, type Disposable, type ExtensionContext, ProgressLocation, Uri, window } from "vscode";
import { State } from "vscode-languageclient/node";
import { asText, command, editorCommand, showFailure, tell } from "./commands";
import { applyDocumentEdit, applyIfCurrent } from "./edits";
import { counted, say } from "./language";
import type { Server } from "./server";

const checking = say("npukit: checking the workspace", "npukit：正在检查工作区");

export async function showProblems(): Promise<void> {
  await commands.executeCommand("workbench.panel.markers.view.focus");
}

async function checkWorkspace(server: Server, onChecked: () => void): Promise<void> {
  const { files, findings, refusals } = await server.askAtLength(checking, "npukit/checkWorkspace", {});
  onChecked();
  if (findings > 0) await showProblems();
  tell(
    say(
      `npukit checked ${counted(files, "file")}: ${counted(findings, "finding")}.`,
      `npukit 检查了 ${files} 个文件，发现 ${findings} 个问题。`,
    ),
  );
  for (const refusal of refusals) server.log.warn(refusal);
  if (refusals.length === 0) return;
  const warning = say(
    `${counted(refusals.length, "path")} could not be checked. ${refusals[0]}`,
    `有 ${refusals.length} 个路径无法检查。${refusals[0]}`,
  );
  if (await window.showWarningMessage(asText(warning), say("Show Logs", "显示日志"))) server.log.show();
}

async function review(server: Server, uri: string): Promise<void> {
  const count = await server.ask("npukit/review", { uri });
  if (count > 0) await showProblems();
  tell(
    say(
      `The review rules have ${counted(count, "finding")}. They stay on until this file is closed.`,
      `评审规则发现 ${count} 个问题。关闭此文件之前，这些规则会一直开启。`,
    ),
  );
}

export function checkCommands(server: Server, { extensionUri }: ExtensionContext): Disposable[] {
  let isListed = false;
  return [
    // A new server knows nothing of the last one's check, and the editor has dropped its findings.
    server.client.onDidChangeState(({ newState }) => {
      if (!isListed || newState !== State.Running) return;
      const again = (): Promise<unknown> => server.ask("npukit/checkWorkspace", {}).catch(showFailure);
      void window.withProgress({ location: ProgressLocation.Window, title: checking }, again);
    }),
    command("applyEdit", applyIfCurrent),
    command("openRulePage", (page: string) =>
      commands.executeCommand("markdown.showPreviewToSide", Uri.joinPath(extensionUri, "docs/rules", page)),
    ),
    command("checkWorkspace", () =>
      checkWorkspace(server, () => {
        isListed = true;
      }),
    ),
    editorCommand("review", (_, uri) => review(server, uri)),
    editorCommand("fixAll", async (_, uri) => {
      const change = await server.ask("npukit/fixAll", { uri });
      if (change.edits.length > 0) await applyDocumentEdit(change);
      else tell(say("Nothing in this file has a safe fix.", "此文件中没有可安全修复的问题。"));
    }),
    editorCommand("addTransferImport", async (_, uri) => {
      const change = await server.ask("npukit/addTransferImport", { uri });
      if (change.edits.length > 0) await applyDocumentEdit(change);
      else tell(say("transfer_to_npu is in force already.", "transfer_to_npu 已经生效。"));
    }),
    editorCommand("moveTensors", async (editor) => {
      await applyDocumentEdit(await server.ask("npukit/moveTensors", server.cursorOf(editor)));
    }),
  ];
}
