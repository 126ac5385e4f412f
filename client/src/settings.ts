import { ConfigurationTarget, Uri, window, workspace } from "vscode";
import type { ConfigurationParams } from "vscode-languageclient/node";
import { say } from "./language";

/** Only what the user has set. A setting's default would otherwise hide what npukit.toml says. */
export function explicitSettings({ items }: ConfigurationParams): Record<string, unknown>[] {
  return items.map(({ section, scopeUri }) => {
    const settings = workspace.getConfiguration(section, scopeUri === undefined ? undefined : Uri.parse(scopeUri));
    const isSet = (key: string): boolean => {
      const { workspaceFolderValue, workspaceValue, globalValue } = settings.inspect(key) ?? {};
      return (workspaceFolderValue ?? workspaceValue ?? globalValue) !== undefined;
    };
    return Object.fromEntries(
      Object.keys(settings)
        .filter(isSet)
        .map((key) => [key, settings.get(key)]),
    );
  });
}

/** Writes a setting where it applies to a document: in its folder, else its workspace, else for the user. */
export async function setFor(uri: Uri | undefined, key: string, value: unknown): Promise<void> {
  const target =
    uri && workspace.getWorkspaceFolder(uri)
      ? ConfigurationTarget.WorkspaceFolder
      : workspace.workspaceFolders
        ? ConfigurationTarget.Workspace
        : ConfigurationTarget.Global;
  await workspace.getConfiguration("npukit", uri).update(key, value, target);
}

/** Keeps a choice for all of the workspace, and for the active file's folder if that has a choice of its own. */
export async function keepChoice(key: string, value: unknown): Promise<void> {
  const uri = window.activeTextEditor?.document.uri;
  const isOwn = workspace.getConfiguration("npukit", uri).inspect(key)?.workspaceFolderValue !== undefined;
  await setFor(isOwn ? uri : undefined, key, value);
}

/** The value that `keepChoice` would replace, without what the other levels of settings add to it. */
export function keptChoice<T>(key: string): T | undefined {
  const levels = workspace.getConfiguration("npukit", window.activeTextEditor?.document.uri).inspect<T>(key);
  return workspace.workspaceFolders ? (levels?.workspaceFolderValue ?? levels?.workspaceValue) : levels?.globalValue;
}

export function turnOn(uri: string): Promise<void> {
  return setFor(Uri.parse(uri), "enable", true);
}

export async function turnOff(uri: string): Promise<void> {
  await setFor(Uri.parse(uri), "enable", false);
  const message = say("npukit is off here: npukit.enable is false.", "已在此处关闭 npukit：npukit.enable 为 false。");
  void window
    .showInformationMessage(message, say("Undo", "撤销"))
    .then((undo) => (undo ? setFor(Uri.parse(uri), "enable", undefined) : undefined));
}
