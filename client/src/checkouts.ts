import { type Uri, window } from "vscode";
import type { Checkouts } from "../../server/src/protocol";
import { answered } from "./commands";
import { say } from "./language";
import type { Server } from "./server";

const titles: Readonly<Record<keyof Checkouts, string>> = {
  checkout: say("The torch_npu checkout (or set npukit.checkout)", "torch_npu 源码目录（也可设置 npukit.checkout）"),
  upstream: say("The PyTorch checkout (or set npukit.upstream)", "PyTorch 源码目录（也可设置 npukit.upstream）"),
};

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

/** The checkout for the active file. The user chooses one if the server knows of none. */
export async function checkoutOf(server: Server, kind: keyof Checkouts): Promise<string> {
  return (await knownCheckouts(server))[kind] ?? chooseFolder(titles[kind]);
}
