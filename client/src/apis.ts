import { existsSync } from "node:fs";
import path from "node:path";
import {
  type Disposable,
  type QuickPickItem,
  SnippetString,
  type TextEditor,
  type TextEditorEdit,
  Uri,
  window,
  workspace,
} from "vscode";
import type { ApiUse, WithBlanks } from "../../server/src/protocol";
import { pickApi } from "./api-picker";
import { chooseFolder, knownCheckouts } from "./checkouts";
import { answered, command, editorCommand, offer } from "./commands";
import { asRange, outdated } from "./edits";
import { say } from "./language";
import type { Server } from "./server";

const newTestTitle = say("New Test for API", "为 API 新建测试");

async function folderToSearch(server: Server): Promise<string> {
  const { upstream, checkout } = await knownCheckouts(server);
  const named = new Map([
    [upstream, "PyTorch"],
    [checkout, "torch_npu"],
  ]);
  for (const { uri, name } of workspace.workspaceFolders ?? []) if (!named.has(uri.fsPath)) named.set(uri.fsPath, name);
  named.delete(undefined);
  const items: QuickPickItem[] = [...named].map(([description, label]) => ({ label, description }));
  items.push({ label: say("Another folder...", "其他文件夹...") });
  const title = say("Search the tests of", "搜索哪里的测试");
  return (await answered(window.showQuickPick(items, { title }))).description ?? chooseFolder(title);
}

async function findTests(server: Server): Promise<void> {
  const name = await pickApi(
    server,
    say("Find Tests of an API", "查找 API 的测试"),
    "torch.nn.utils.rnn.PackedSequence",
  );
  const folder = await folderToSearch(server);
  const searching = say(`npukit: searching for ${name}`, `npukit：正在搜索 ${name}`);
  const { uses, summary } = await server.askAtLength(searching, "npukit/findTests", { name, folder });
  if (uses.length === 0) {
    await offer(say(`${name}: ${summary}`, `${name}：${summary}`), newTestTitle);
    return newTest(server, [name]);
  }

  const items = uses.map((use) => {
    const place = `${path.relative(folder, Uri.parse(use.uri).fsPath)}:${use.range.start.line + 1}`;
    return { label: use.test ?? place, description: use.evidence, detail: `${place}  ${use.code}`, use };
  });
  const show = ({ uri, range }: ApiUse, preserveFocus: boolean): Thenable<unknown> =>
    window.showTextDocument(Uri.parse(uri), { selection: asRange(range), preserveFocus });
  const { use } = await answered(
    window.showQuickPick(items, {
      title: name,
      placeHolder: summary,
      matchOnDescription: true,
      matchOnDetail: true,
      ignoreFocusOut: true,
      onDidSelectItem: (item: (typeof items)[number]): unknown => show(item.use, true),
    }),
  );
  await show(use, false);
}

async function pickApis(server: Server, title: string): Promise<string[]> {
  const placeholder = say("An API's name, or several with spaces between", "API 名称；多个名称用空格分隔");
  return (await pickApi(server, title, placeholder)).split(/[\s,，、]+/).filter(Boolean);
}

function faultOfPath(file: string): string | undefined {
  if (!path.isAbsolute(file) || !file.endsWith(".py")) {
    return say("Give the full path of a .py file.", "请输入 .py 文件的完整路径。");
  }
  if (!existsSync(file)) return undefined;
  return say(
    "This file exists. To add to it, open it and run Add Test for API to This File.",
    "文件已存在。如需向其中添加，请打开该文件并运行“向此文件添加 API 测试”。",
  );
}

async function newTest(server: Server, names: string[]): Promise<void> {
  const value = await server.ask("npukit/proposeTest", {
    names,
    uri: window.activeTextEditor?.document.uri.toString(),
  });
  const file = await answered(
    window.showInputBox({
      title: newTestTitle,
      prompt: say("Where to write the file.", "文件的保存位置。"),
      value,
      valueSelection: [value.length - path.basename(value).length, value.length - ".py".length],
      validateInput: faultOfPath,
    }),
  );
  const created = await server.ask("npukit/createTest", { names, path: file });
  const editor = await window.showTextDocument(Uri.parse(created.uri), { preview: false });
  // With no blank to enter, the snippet would only mark a finished file as unsaved.
  if (/\$\{1:/.test(created.snippet)) await enterBlanks(editor, created);
}

async function addTest(server: Server, editor: TextEditor, uri: string): Promise<void> {
  const names = await pickApis(server, say("Add Test for API", "添加 API 测试"));
  const added = await server.ask("npukit/addTest", { names, uri });
  const write = (builder: TextEditorEdit): void => {
    for (const { range, newText } of added.edits) builder.replace(asRange(range), newText);
  };
  const isCurrent = editor.document.version === added.version;
  if (!isCurrent || !(await editor.edit(write, { undoStopBefore: true, undoStopAfter: false }))) throw outdated();
  await enterBlanks(editor, added);
}

/** Selects the first blank of a scaffold, with Tab leading to the others. It joins the last undo step. */
async function enterBlanks(editor: TextEditor, { range, snippet }: WithBlanks): Promise<void> {
  editor.revealRange(asRange(range));
  await editor.insertSnippet(new SnippetString(snippet), asRange(range), {
    undoStopBefore: false,
    undoStopAfter: true,
  });
}

export function apiCommands(server: Server): Disposable[] {
  return [
    command("findTests", () => findTests(server)),
    command("newTest", async () => newTest(server, await pickApis(server, newTestTitle))),
    editorCommand("addTest", (editor, uri) => addTest(server, editor, uri)),
  ];
}
