import { CancellationError, commands, type Disposable, type TextDocument, type TextEditor, window } from "vscode";
import { say } from "./language";

/** VS Code makes a link of `[text](command:...)` in a notification, and a message may quote the user's files. */
export function asText(message: string): string {
  return message.replaceAll("](", "]\u200b(");
}

export function tell(message: string): void {
  void window.showInformationMessage(asText(message));
}

/** Tells something, in full, with a button for the next step. Unless that is pressed, the command ends here. */
export async function offer(message: string, button: string): Promise<void> {
  await answered(window.showInformationMessage(asText(message), button));
}

export function showFailure(error: unknown): void {
  if (error instanceof CancellationError) return;
  void window.showErrorMessage(asText(error instanceof Error ? error.message : String(error)));
}

/** Registers `npukit.NAME`. Its failure is shown as one line. */
export function command<A extends unknown[]>(name: string, run: (...args: A) => unknown): Disposable {
  return commands.registerCommand(`npukit.${name}`, async (...args: A) => {
    try {
      await run(...args);
    } catch (error) {
      showFailure(error);
    }
  });
}

/** A command on the active Python editor. */
export function editorCommand(name: string, run: (editor: TextEditor, uri: string) => unknown): Disposable {
  return command(name, () => {
    const editor = window.activeTextEditor;
    if (editor?.document.languageId === "python") return run(editor, editor.document.uri.toString());
    throw new Error(say("Open a Python file first.", "请先打开一个 Python 文件。"));
  });
}

/** The user's answer to a prompt. Dismissing the prompt ends the command quietly. */
export async function answered<T>(prompt: Thenable<T | undefined>): Promise<T> {
  const answer = await prompt;
  if (answer === undefined) throw new CancellationError();
  return answer;
}

/** For a command that reads the file from the disk. */
export async function saveFirst(document: TextDocument): Promise<void> {
  if (document.isUntitled || (document.isDirty && !(await document.save()))) {
    throw new Error(say("Save the file first.", "请先保存文件。"));
  }
}
