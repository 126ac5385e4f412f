import path from "node:path";
import { type QuickPickItem, type Uri, window } from "vscode";
import type { Checkouts } from "../../server/src/protocol";
import { answered } from "./commands";
import { say } from "./language";
import type { Server } from "./server";
import { keepChoice } from "./settings";

const titles: Readonly<Record<keyof Checkouts, string>> = {
  checkout: say("Where is your torch_npu checkout?", "torch_npu 源码目录在哪里？"),
  upstream: say("Where is your PyTorch checkout?", "PyTorch 源码目录在哪里？"),
};

export const anotherFolder: QuickPickItem = { label: say("Another folder...", "其他文件夹...") };

const lastChosen = new Map<string, Uri | undefined>();

export async function chooseFolder(title: string): Promise<string> {
  const dialog = { title, defaultUri: lastChosen.get(title), canSelectFiles: false, canSelectFolders: true };
  const folder = await answered(window.showOpenDialog(dialog).then((chosen) => chosen?.[0]));
  lastChosen.set(title, folder);
  return folder.fsPath;
}

export function knownCheckouts(server: Server): Promise<Checkouts> {
  return server.ask("npukit/checkouts", { uri: window.activeTextEditor?.document.uri.toString() });
}

/** The checkout for the active file. If the server knows of none, the user chooses one, and that is kept. */
export async function checkoutOf(server: Server, kind: keyof Checkouts): Promise<string> {
  const known = (await knownCheckouts(server))[kind];
  if (known !== undefined) return known;
  const title = titles[kind];
  const items: QuickPickItem[] = (await server.ask("npukit/checkoutChoices", { kind })).map((folder) => ({
    label: path.basename(folder),
    description: folder,
  }));
  const picked =
    items.length > 0 ? await answered(window.showQuickPick([...items, anotherFolder], { title })) : undefined;
  const folder = picked?.description ?? (await chooseFolder(title));
  await keepChoice(kind, folder);
  return folder;
}
