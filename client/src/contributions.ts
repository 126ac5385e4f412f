import {
  CancellationError,
  commands,
  type Disposable,
  env,
  type Memento,
  type QuickPickItem,
  QuickPickItemKind,
  Uri,
  ViewColumn,
  window,
  workspace,
} from "vscode";
import type { Params } from "../../server/src/protocol";
import { pickApi } from "./api-picker";
import { BranchTask } from "./branch-task";
import { checkoutOf } from "./checkouts";
import { answered, asText, command, taskCommand } from "./commands";
import { say } from "./language";
import { editorPython } from "./python";
import type { Reports } from "./reports";
import type { Server } from "./server";

async function draftPullRequest(
  server: Server,
  memory: Memento,
  apis: readonly string[],
  askAgain = false,
): Promise<void> {
  const checkout = await checkoutOf(server, "checkout");
  const task = await BranchTask.of(server, memory, checkout);
  const { remembered } = task;
  // One branch may hold several tasks.
  const all = [...new Set([...(remembered?.apis ?? []), ...apis])];
  const isAnswered = remembered && all.length === (remembered.apis?.length ?? 0);
  const answers = askAgain ? await task.ask(true) : isAnswered ? remembered : await task.ask(false, all);
  const request = { checkout, ...answers, editorPython: await editorPython(Uri.file(checkout)) };
  const change = say("Change Answers", "修改回答");
  const title = say("npukit: drafting", "npukit：正在起草");
  const answer = await server.askAtLength(title, "npukit/draftPullRequest", request).catch(async (error) => {
    // A remembered answer may be the cause.
    if (error instanceof CancellationError) throw error;
    await answered(window.showErrorMessage(asText(error.message), change));
  });
  if (!answer) return draftPullRequest(server, memory, [], true);
  const draft = await workspace.openTextDocument({ language: "markdown", content: answer.text });
  await window.showTextDocument(draft);
  const find = say("Find the Blanks", "查找待填项");
  const pressed = await answered(window.showInformationMessage(asText(answer.note), find, change));
  if (pressed === change) return draftPullRequest(server, memory, [], true);
  await window.showTextDocument(draft);
  await commands.executeCommand("editor.actions.findWithArgs", { searchString: answer.blankMark });
}

async function port(server: Server, reports: Reports, memory: Memento): Promise<void> {
  const checkout = await checkoutOf(server, "checkout");
  const choices = await server.ask("npukit/portChoices", { checkout });
  const group = (label: string, maintained: boolean): QuickPickItem[] => {
    const branches = choices
      .filter(({ isMaintained }) => isMaintained === maintained)
      .map(({ name, remote, isPorted }) => ({ label: name, description: remote, picked: isPorted }));
    return branches.length > 0 ? [{ label, kind: QuickPickItemKind.Separator }, ...branches] : [];
  };
  const items = [...group(say("maintained", "维护中"), true), ...group(say("other", "其他"), false)];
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
  const answers = (await BranchTask.of(server, memory, checkout)).remembered;
  const targets = chosen.map(({ label }) => label);
  await portTo(server, reports, { checkout, targets, ...answers });
}

async function portTo(server: Server, reports: Reports, request: Params<"npukit/port">): Promise<void> {
  const answer = await server.askAtLength(say("npukit: porting", "npukit：正在移植"), "npukit/port", request);
  await reports.show(say("Ported branches", "移植结果"), answer.page, ViewColumn.Active);

  const [copy, open] = [say("Copy Push Commands", "复制推送命令"), say("Open Drafts", "打开 PR 草稿")];
  const verify = say("Dry-Run the Ports", "模拟运行移植结果");
  const buttons = answer.pushCommands.length > 0 ? [...(request.verify ? [] : [verify]), copy, open] : [];
  const show = answer.needsAttention ? window.showWarningMessage : window.showInformationMessage;
  const pressed = await answered(show(asText(answer.summary), ...buttons));
  if (pressed === verify) {
    const python = await editorPython(Uri.file(request.checkout));
    return portTo(server, reports, { ...request, verify: true, editorPython: python });
  }
  if (pressed === copy) return env.clipboard.writeText(answer.pushCommands.join("\n"));
  for (const { uri } of answer.drafts) await window.showTextDocument(Uri.parse(uri), { preview: false });
}

async function addSupport(server: Server, reports: Reports, given?: string): Promise<void> {
  const checkout = await checkoutOf(server, "checkout");
  const title = say("Add to the Support Tables", "添加到支持清单");
  const name = given ?? (await pickApi(server, title, "torch.nn.functional.silu"));
  const placeHolder = say(
    "The hardware that you ran it on. If you choose none, the logs decide.",
    "选择你验证过的硬件。不选则以保存的日志为准",
  );
  const choices = await server.ask("npukit/tableHardware", {});
  const hardware = await answered(window.showQuickPick(choices, { title, placeHolder, canPickMany: true }));
  const unsaved = workspace.textDocuments.filter(({ isDirty }) => isDirty).map(({ uri }) => uri.toString());
  const request = { checkout, name, hardware, unsaved, editorPython: await editorPython(Uri.file(checkout)) };
  const page = await server.askAtLength(`npukit: ${title}`, "npukit/addSupport", request);
  await reports.show(say("Support tables", "支持清单"), page, ViewColumn.Active);
}

export function contributionCommands(server: Server, reports: Reports, memory: Memento): Disposable[] {
  return [
    taskCommand("draftPullRequest", (apis) => draftPullRequest(server, memory, apis)),
    taskCommand("addSupport", ([api]) => addSupport(server, reports, api)),
    command("port", () => port(server, reports, memory)),
  ];
}
