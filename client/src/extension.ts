import { type ExtensionContext, workspace } from "vscode";
import { apiCommands } from "./apis";
import { Audits } from "./audit";
import { checkCommands } from "./checks";
import { command } from "./commands";
import { contributionCommands } from "./contributions";
import { migrationCommands } from "./migration";
import { patchCommands } from "./patches";
import { Reports } from "./reports";
import { Server } from "./server";
import { setUpCommands } from "./set-up";
import { turnOn } from "./settings";
import { snippetCommand } from "./snippets";
import { showStatus } from "./status";
import { taskCommands } from "./task/commands";
import { TaskView } from "./task/view";
import { offerInTerminals } from "./terminal";
import { testing } from "./testing/testing";

let running: Server | undefined;

export async function activate(context: ExtensionContext): Promise<void> {
  const server = new Server(context);
  running = server;
  const reports = new Reports(context.workspaceState);
  const audits = new Audits(server);
  context.subscriptions.push(
    showStatus(server),
    ...checkCommands(server, context),
    migrationCommands(server),
    audits,
    snippetCommand(context),
    ...apiCommands(server, reports),
    ...patchCommands(server, reports),
    ...contributionCommands(server, reports, context.workspaceState),
    ...testing(server, reports, audits),
    ...setUpCommands(server, reports),
    offerInTerminals(context, (error) => server.log.warn(error.message)),
    new TaskView(server, context.workspaceState),
    ...taskCommands(server),
    reports,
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
