import { commands, type Disposable, env, type TextDocument, Uri, ViewColumn, window, workspace } from "vscode";
import { pickApi } from "./api-picker";
import { checkoutOf } from "./checkouts";
import { answered, asText, command, editorCommand, offer, saveFirst } from "./commands";
import { say } from "./language";
import { editorPython } from "./python";
import type { Reports } from "./reports";
import type { Server } from "./server";

async function patch(
  server: Server,
  method: "npukit/applyPatch" | "npukit/exportPatch",
  document: TextDocument,
  force = false,
  chosen?: string,
): Promise<void> {
  await saveFirst(document);
  const checkout = chosen ?? (await checkoutOf(server, "checkout"));
  const answer = await server.ask(method, { uri: document.uri.toString(), checkout, force });
  if ("wouldLose" in answer) {
    await answered(window.showWarningMessage(answer.wouldLose, { modal: true }, say("Overwrite", "覆盖")));
    return patch(server, method, document, true, checkout);
  }
  // In a checkout as large as PyTorch's, VS Code often runs out of file watchers and would show the old text.
  if (method === "npukit/applyPatch" && window.activeTextEditor?.document === document && !document.isDirty) {
    await commands.executeCommand("workbench.action.files.revert");
  }
  await offer(answer.message, say("Open Patch", "打开补丁"));
  await commands.executeCommand("vscode.open", Uri.parse(answer.patchUri));
}

async function draftPullRequest(server: Server): Promise<void> {
  const checkout = await checkoutOf(server, "checkout");
  const prompt = say(
    "The branch or commit that your work starts from. Leave it empty for the release branch that it stands on.",
    "你的改动所基于的分支或提交。留空则使用它所在的版本分支。",
  );
  const base = (await answered(window.showInputBox({ prompt }))).trim() || undefined;
  const { text, note, blankMark } = await server.ask("npukit/draftPullRequest", { checkout, base });
  const draft = await workspace.openTextDocument({ language: "markdown", content: text });
  await window.showTextDocument(draft);
  await offer(note, say("Find the Blanks", "查找待填项"));
  await window.showTextDocument(draft);
  await commands.executeCommand("editor.actions.findWithArgs", { searchString: blankMark });
}

async function port(server: Server, reports: Reports): Promise<void> {
  const checkout = await checkoutOf(server, "checkout");
  const items = (await server.ask("npukit/portChoices", { checkout })).map(({ name, remote, isPorted }) => ({
    label: name,
    description: remote,
    picked: isPorted,
  }));
  if (items.length === 0) {
    throw new Error(
      say(
        "No remote has another release branch. Fetch them first.",
        "远程仓库中没有其他版本分支。请先执行 git fetch。",
      ),
    );
  }
  const placeHolder = say("The release branches to put your commits on", "选择要移植到的版本分支");
  const chosen = await answered(window.showQuickPick(items, { canPickMany: true, placeHolder }));
  if (chosen.length === 0) return;
  const request = { checkout, targets: chosen.map(({ label }) => label) };
  const answer = await server.askAtLength(say("npukit: porting", "npukit：正在移植"), "npukit/port", request);
  await reports.show(say("Ported branches", "移植结果"), answer.page, ViewColumn.Active);

  const [copy, open] = [say("Copy Push Commands", "复制推送命令"), say("Open Drafts", "打开 PR 草稿")];
  const buttons = answer.pushCommands.length > 0 ? [copy, open] : [];
  const show = answer.needsAttention ? window.showWarningMessage : window.showInformationMessage;
  const pressed = await answered(show(asText(answer.summary), ...buttons));
  if (pressed === copy) return env.clipboard.writeText(answer.pushCommands.join("\n"));
  for (const { uri } of answer.drafts) await window.showTextDocument(Uri.parse(uri), { preview: false });
}

async function addSupport(server: Server, reports: Reports): Promise<void> {
  const checkout = await checkoutOf(server, "checkout");
  const title = say("Add to the Support Tables", "添加到支持清单");
  const name = await pickApi(server, title, "torch.nn.functional.silu");
  const placeHolder = say(
    "The hardware that you ran it on. Choose none to go by the kept logs",
    "选择你验证过的硬件。不选则以保存的日志为准",
  );
  const choices = await server.ask("npukit/tableHardware", {});
  const hardware = await answered(window.showQuickPick(choices, { title, placeHolder, canPickMany: true }));
  const unsaved = workspace.textDocuments.filter(({ isDirty }) => isDirty).map(({ uri }) => uri.toString());
  const request = { checkout, name, hardware, unsaved, editorPython: await editorPython(Uri.file(checkout)) };
  const page = await server.askAtLength(`npukit: ${title}`, "npukit/addSupport", request);
  await reports.show(say("Support tables", "支持清单"), page, ViewColumn.Active);
}

export function contributionCommands(server: Server, reports: Reports): Disposable[] {
  return [
    editorCommand("applyPatch", ({ document }) => patch(server, "npukit/applyPatch", document)),
    editorCommand("exportPatch", ({ document }) => patch(server, "npukit/exportPatch", document)),
    command("draftPullRequest", () => draftPullRequest(server)),
    command("addSupport", () => addSupport(server, reports)),
    command("port", () => port(server, reports)),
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
