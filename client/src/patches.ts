import { commands, type Disposable, type TextDocument, Uri, ViewColumn, window } from "vscode";
import type { PatchAnswer } from "../../server/src/protocol";
import { checkoutOf } from "./checkouts";
import { answered, command, editorCommand, offer, saveFirst } from "./commands";
import { say } from "./language";
import type { Reports } from "./reports";
import type { Server } from "./server";

type Method = "npukit/applyPatch" | "npukit/exportPatch";
type Outcome = Exclude<PatchAnswer, { wouldLose: string }>;

async function patch(
  server: Server,
  method: Method,
  document: TextDocument,
  checkout: string,
  force = false,
): Promise<Outcome> {
  await saveFirst(document);
  const answer = await server.ask(method, { uri: document.uri.toString(), checkout, force });
  if ("wouldLose" in answer) {
    await answered(window.showWarningMessage(answer.wouldLose, { modal: true }, say("Overwrite", "覆盖")));
    return patch(server, method, document, checkout, true);
  }
  // In a checkout as large as PyTorch's, VS Code often runs out of file watchers and would show the old text.
  if (method === "npukit/applyPatch" && window.activeTextEditor?.document === document && !document.isDirty) {
    await commands.executeCommand("workbench.action.files.revert");
  }
  return answer;
}

/**
 * A file has one patch, so a change to PyTorch's text as released could not be exported without dropping the old one.
 * Offers to apply that first, and gives whether it did.
 */
export async function applyPatchFirst(server: Server, uri: Uri): Promise<boolean> {
  const checkout = await server.ask("npukit/unappliedPatch", { uri: uri.toString() });
  if (checkout === null) return false;
  const { document } = await window.showTextDocument(uri, { preview: false });
  const apply = {
    label: say("Apply its patch first", "先应用其补丁"),
    detail: say("The patch that you export will keep the earlier changes.", "导出的补丁将保留之前的改动。"),
  };
  const skip = {
    label: say("Go on without it", "不应用，直接继续"),
    detail: say("The patch that you export would replace them.", "导出的补丁将取代之前的改动。"),
  };
  const title = say("torch_npu has a patch for this file already", "torch_npu 中已有此文件的补丁");
  if ((await answered(window.showQuickPick([apply, skip], { title, ignoreFocusOut: true }))) === skip) return false;
  await patch(server, "npukit/applyPatch", document, checkout);
  return true;
}

export function patchCommands(server: Server, reports: Reports): Disposable[] {
  async function run(method: Method, document: TextDocument): Promise<void> {
    const { message, patchUri } = await patch(server, method, document, await checkoutOf(server, "checkout"));
    await offer(message, say("Open Patch", "打开补丁"));
    await commands.executeCommand("vscode.open", Uri.parse(patchUri));
  }

  return [
    editorCommand("applyPatch", ({ document }) => run("npukit/applyPatch", document)),
    editorCommand("exportPatch", ({ document }) => run("npukit/exportPatch", document)),
    command("patchStatus", async () => {
      const folders = {
        checkout: await checkoutOf(server, "checkout"),
        upstream: await checkoutOf(server, "upstream"),
      };
      const title = say("npukit: trying each patch", "npukit：正在逐个尝试补丁");
      await reports.show(
        say("Patch status", "补丁状态"),
        await server.askAtLength(title, "npukit/patchStatus", folders),
        ViewColumn.Active,
      );
    }),
  ];
}
