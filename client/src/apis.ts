import { existsSync } from "node:fs";
import path from "node:path";
import {
  type Disposable,
  type QuickPickItem,
  type TextEditor,
  type TextEditorEdit,
  Uri,
  ViewColumn,
  window,
  workspace,
} from "vscode";
import type { ApiUse } from "../../server/src/protocol";
import { pickApi } from "./api-picker";
import { BlankBrackets, enterBlanks } from "./blanks";
import { anotherFolder, checkoutOf, chooseFolder, knownCheckouts } from "./checkouts";
import { answered, editorCommand, offer, taskCommand, tell } from "./commands";
import { asRange, outdated } from "./edits";
import { say } from "./language";
import { editorPython } from "./python";
import type { Reports } from "./reports";
import { lacks, type Server } from "./server";

const newTestTitle = say("New Test for API", "为 API 新建测试");

const writing = say("npukit: writing the tests", "npukit：正在生成测试");

/** The active file, whose settings count, and the interpreter that the Python extension has for it. */
async function surroundings(): Promise<{ uri: string | undefined; editorPython: string | undefined }> {
  const uri = window.activeTextEditor?.document.uri;
  return { uri: uri?.toString(), editorPython: await editorPython(uri) };
}

async function lookUpApi(server: Server, reports: Reports, given?: string): Promise<void> {
  const typed = given ?? (await pickApi(server, say("Look Up API", "查询 API"), "torch.nn.functional.silu"));
  const asking = say(`npukit: looking up ${typed}`, `npukit：正在查询 ${typed}`);
  const { name, markdown, remarks } = await server.askAtLength(asking, "npukit/describeApi", {
    name: typed,
    ...(await surroundings()),
  });
  remarks.forEach(tell);
  await reports.show(name, markdown, ViewColumn.Beside);
}

/** Where the terminal has `--force`, the editor has a button. */
async function forcedIfWanted<T>(ask: (force: boolean) => Promise<T>): Promise<T> {
  try {
    return await ask(false);
  } catch (error) {
    if (!lacks(error, "force")) throw error;
    await offer(error.message, say("Write It Anyway", "仍然生成"));
    return ask(true);
  }
}

async function folderToSearch(server: Server): Promise<string> {
  const { upstream, checkout } = await knownCheckouts(server);
  const named = new Map([
    [upstream, "PyTorch"],
    [checkout, "torch_npu"],
  ]);
  for (const { uri, name } of workspace.workspaceFolders ?? []) if (!named.has(uri.fsPath)) named.set(uri.fsPath, name);
  named.delete(undefined);
  const items: QuickPickItem[] = [...named].map(([description, label]) => ({ label, description }));
  items.push(anotherFolder);
  const title = say("Search the tests of", "搜索哪里的测试");
  return (await answered(window.showQuickPick(items, { title }))).description ?? chooseFolder(title);
}

/** A task's question is whether PyTorch tests its API. */
async function findTests(server: Server, given?: string): Promise<void> {
  const title = say("Find Tests of an API", "查找 API 的测试");
  const name = given ?? (await pickApi(server, title, "torch.nn.utils.rnn.PackedSequence"));
  const folder = await (given ? checkoutOf(server, "upstream") : folderToSearch(server));
  const searching = say(`npukit: searching for ${name}`, `npukit：正在搜索 ${name}`);
  const { uses, summary } = await server.askAtLength(searching, "npukit/findTests", {
    name,
    folder,
    ...(await surroundings()),
  });
  if (uses.length === 0) {
    await offer(say(`${name}: ${summary}`, `${name}：${summary}`), newTestTitle);
    return newTest(server, [name]);
  }

  const items = uses.map((use) => {
    const place = `${path.relative(folder, Uri.parse(use.uri).fsPath)}:${use.range.start.line + 1}`;
    // A row is cut off at its end, so each line starts with what matters most.
    return {
      label: use.test ?? path.basename(place),
      description: place,
      detail: `${use.evidence} · ${use.code}`,
      use,
    };
  });
  tell(say(`${name}: ${summary}`, `${name}：${summary}`));
  const show = ({ uri, range }: ApiUse, preserveFocus: boolean): Thenable<unknown> =>
    window.showTextDocument(Uri.parse(uri), { selection: asRange(range), preserveFocus });
  const { use } = await answered(
    window.showQuickPick(items, {
      title: name,
      placeHolder: say("Pick a use to open it. Type to filter.", "选择一处用法以打开。输入文字可筛选。"),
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
  const proposed = await server.ask("npukit/proposeTest", {
    names,
    uri: window.activeTextEditor?.document.uri.toString(),
  });
  const value = proposed.file;
  const isExtended = (file: string): boolean => proposed.exists && file === value;
  const file = await answered(
    window.showInputBox({
      title: newTestTitle,
      prompt: proposed.exists
        ? say(
            "Where to write the tests. This file tests their module already.",
            "测试的保存位置。此文件已在测试同一模块。",
          )
        : say("Where to write the file.", "文件的保存位置。"),
      value,
      valueSelection: [value.length - path.basename(value).length, value.length - ".py".length],
      validateInput: (typed: string): string | undefined => (isExtended(typed) ? undefined : faultOfPath(typed)),
    }),
  );
  if (isExtended(file)) return addTest(server, await window.showTextDocument(Uri.file(file)), names);
  const params = { names, path: file, editorPython: await editorPython(Uri.file(file)) };
  const created = await forcedIfWanted((force) =>
    server.askAtLength(writing, "npukit/createTest", { ...params, force }),
  );
  created.remarks.forEach(tell);
  const editor = await window.showTextDocument(Uri.parse(created.uri), { preview: false });
  // With no blank to enter, the snippet would only mark a finished file as unsaved.
  if (/\$\{1:/.test(created.snippet)) await enterBlanks(editor, created);
}

async function addTest(server: Server, editor: TextEditor, names: string[]): Promise<void> {
  const uri = editor.document.uri.toString();
  const params = { names, uri, editorPython: await editorPython(editor.document.uri) };
  const added = await forcedIfWanted((force) => server.askAtLength(writing, "npukit/addTest", { ...params, force }));
  added.remarks.forEach(tell);
  const write = (builder: TextEditorEdit): void => {
    for (const { range, newText } of added.edits) builder.replace(asRange(range), newText);
  };
  const isCurrent = editor.document.version === added.version;
  if (!isCurrent || !(await editor.edit(write, { undoStopBefore: true, undoStopAfter: false }))) throw outdated();
  await enterBlanks(editor, added);
}

export function apiCommands(server: Server, reports: Reports): Disposable[] {
  return [
    new BlankBrackets(),
    taskCommand("lookUpApi", ([api]) => lookUpApi(server, reports, api)),
    taskCommand("findTests", ([api]) => findTests(server, api)),
    taskCommand("newTest", async ([api]) => newTest(server, api ? [api] : await pickApis(server, newTestTitle))),
    editorCommand("addTest", async (editor) =>
      addTest(server, editor, await pickApis(server, say("Add Test for API", "添加 API 测试"))),
    ),
  ];
}
