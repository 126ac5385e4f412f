import { posix } from "node:path";
import { setTimeout } from "node:timers/promises";
import {
  CancellationError,
  commands,
  type Disposable,
  type TextDocument,
  type TextEditor,
  Uri,
  window,
  workspace,
} from "vscode";
import type { Given } from "../../server/src/protocol";
import { say } from "./language";

/** VS Code makes a link of `[text](command:...)` in a notification, and a message may quote the user's files. */
export function asText(message: string): string {
  return message.replaceAll("](", "]\u200b(");
}

/** The commands that mend a set-up, by their titles. A message that names one has it as a button. */
const cures = new Map([
  [say("Choose Python", "选择 Python"), "npukit.choosePython"],
  [say("Add an Environment", "添加运行环境"), "npukit.addEnvironment"],
]);

/** About what a notification shows on its one line. A Chinese character is two columns wide. */
const columnsInLine = 48;

/** VS Code shows the whole of a message only if it has a button. Gives whether `own` was pressed. */
async function notify(
  show: (message: string, ...buttons: string[]) => Thenable<string | undefined>,
  message: string,
  ...own: [] | [string]
): Promise<boolean> {
  const buttons = [...own, ...[...cures.keys()].filter((title) => message.includes(title))];
  const isLong = message.replace(/[^ -~]/g, "..").length > columnsInLine;
  const pressed = await show(asText(message), ...(buttons.length === 0 && isLong ? [say("OK", "确定")] : buttons));
  const cure = cures.get(pressed ?? "");
  if (cure) await commands.executeCommand(cure);
  return pressed !== undefined && pressed === own[0];
}

export function tell(message: string): void {
  void notify(window.showInformationMessage, message);
}

export function warn(message: string): void {
  void notify(window.showWarningMessage, message);
}

/** Tells something, in full, with a button for the next step. Unless that is pressed, the command ends here. */
export async function offer(message: string, button: string): Promise<void> {
  if (!(await notify(window.showInformationMessage, message, button))) throw new CancellationError();
}

export function showFailure(error: unknown): void {
  if (error instanceof CancellationError) return;
  void notify(window.showErrorMessage, error instanceof Error ? error.message : String(error));
}

/** Registers `npukit.NAME`. Its failure is shown as a message. */
export function command<A extends unknown[]>(name: string, run: (...args: A) => unknown): Disposable {
  return commands.registerCommand(`npukit.${name}`, async (...args: A) => {
    try {
      await run(...args);
    } catch (error) {
      showFailure(error);
    }
  });
}

/**
 * A command on the active Python editor, or on the file that a menu or the task view passes. What the task view knows
 * already comes as `{ given }`, since a menu has a second argument of its own.
 */
export function editorCommand(
  name: string,
  run: (editor: TextEditor, uri: string, given?: Given) => unknown,
): Disposable {
  return command(name, async (file?: unknown, more?: { readonly given?: Given }) => {
    const isElsewhere = file instanceof Uri && file.toString() !== window.activeTextEditor?.document.uri.toString();
    const editor = isElsewhere ? await window.showTextDocument(file) : window.activeTextEditor;
    if (editor?.document.languageId === "python") return run(editor, editor.document.uri.toString(), more?.given);
    throw new Error(say("Open a Python file first.", "请先打开一个 Python 文件。"));
  });
}

/** A command about APIs. It gets those of the task if the task view starts it, and otherwise none. */
export function taskCommand(name: string, run: (apis: readonly string[]) => unknown): Disposable {
  return command(name, (_?: unknown, more?: { readonly given?: Given }) => run(more?.given?.apis ?? []));
}

/** The user's answer to a prompt. Dismissing the prompt ends the command quietly. */
export async function answered<T>(prompt: Thenable<T | undefined>): Promise<T> {
  const answer = await prompt;
  if (answer === undefined) throw new CancellationError();
  return answer;
}

/** How long a save that VS Code began itself may take. */
const saveMs = 3000;

/** `save` gives false when another save is under way, as VS Code's own is before each test run. */
async function isSaved(document: TextDocument): Promise<boolean> {
  if (!document.isDirty || (await document.save())) return true;
  for (const end = Date.now() + saveMs; document.isDirty && Date.now() < end; ) await setTimeout(20);
  return !document.isDirty;
}

/** For a command that reads the file from the disk. */
export async function saveFirst(document: TextDocument): Promise<void> {
  if (!document.isUntitled && (await isSaved(document))) return;
  const name = posix.basename(document.uri.path);
  throw new Error(say(`Save ${name} first.`, `请先保存 ${name}。`));
}

/** Python reads a test, its helpers and its data from the disk. With `testing.saveBeforeTest` off, only code is saved. */
export async function saveForRun(): Promise<void> {
  const savesAll = workspace.getConfiguration("testing").get("saveBeforeTest", true);
  const read = workspace.textDocuments.filter(
    ({ uri, languageId }) =>
      uri.scheme === "file" && (savesAll || languageId === "python" || uri.path.endsWith(".toml")),
  );
  await Promise.all(read.map(saveFirst));
}
