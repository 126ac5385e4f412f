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

/** Writes `npukit.enable` where it applies to a document: in its folder, else its workspace, else for the user. */
async function setEnable(uri: Uri, value: boolean | undefined): Promise<void> {
  const target = workspace.getWorkspaceFolder(uri)
    ? ConfigurationTarget.WorkspaceFolder
    : workspace.workspaceFolders
      ? ConfigurationTarget.Workspace
      : ConfigurationTarget.Global;
  await workspace.getConfiguration("npukit", uri).update("enable", value, target);
}

export function turnOn(uri: string): Promise<void> {
  return setEnable(Uri.parse(uri), true);
}

export async function turnOff(uri: string): Promise<void> {
  await setEnable(Uri.parse(uri), false);
  const message = say("npukit is off here: npukit.enable is false.", "已在此处关闭 npukit：npukit.enable 为 false。");
  void window
    .showInformationMessage(message, say("Undo", "撤销"))
    .then((undo) => (undo ? setEnable(Uri.parse(uri), undefined) : undefined));
}
