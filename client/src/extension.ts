import { type ExtensionContext, workspace } from "vscode";
import { checkCommands } from "./checks";
import { command } from "./commands";
import { migrationCommands } from "./migration";
import { Server } from "./server";
import { turnOn } from "./settings";
import { snippetCommand } from "./snippets";
import { showStatus } from "./status";

let running: Server | undefined;

export async function activate(context: ExtensionContext): Promise<void> {
  const server = new Server(context);
  running = server;
  context.subscriptions.push(
    showStatus(server),
    ...checkCommands(server, context),
    migrationCommands(server),
    snippetCommand(context),
    command("turnOn", turnOn),
    command("restart", () => server.restart()),
    command("showLogs", () => server.log.show()),
    // The server learns of trust when it starts.
    workspace.onDidGrantWorkspaceTrust(() => server.restart()),
  );
  // The client has shown a failure already, and Restart Server must stay within reach.
  await server.client.start().catch(() => undefined);
}

export async function deactivate(): Promise<void> {
  await running?.dispose();
}
