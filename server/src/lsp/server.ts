import { statSync } from "node:fs";
import path from "node:path";
import { parentPort, workerData } from "node:worker_threads";
import {
  type Connection,
  createConnection,
  DidChangeWatchedFilesNotification,
  FileChangeType,
  type InitializeResult,
  MessageType,
  TextDocumentSyncKind,
  WatchKind,
} from "vscode-languageserver/node";
import { turnOffCommand } from "../protocol";
import { adviseForEditor } from "../text/advice";
import { say } from "../text/localized";
import { configFileNames } from "../workspace/config/load";
import { orNothing } from "../workspace/files/tree";
import { serveApis } from "./apis";
import { serveAudits } from "./audit";
import { runCheckJob } from "./check-worker";
import { codeActionKinds, serveCodeActions } from "./code-actions";
import { serveContributions } from "./contributions";
import { serveDiagnostics } from "./diagnostics";
import { Documents } from "./documents";
import { Folders } from "./folders";
import { serveHover, serveInlayHints } from "./hover";
import { NewFolders } from "./new-folders";
import { serveRewrites } from "./rewrites";
import { serveRuns } from "./runs";
import { Session } from "./session";
import { serveSetUp } from "./set-up";
import { serveTask } from "./task";
import { serveTests } from "./tests";
import { pathOf } from "./uris";
import { WorkspaceFindings } from "./workspace-findings";

// The thread that checks the workspace starts from this same bundle.
if (parentPort) void runCheckJob(workerData, parentPort);

/** A change to one of these can change the findings of any file. */
const sharedFileNames = [...configFileNames, ".gitignore"];

/** Files come and go in these all the time, and no check reads them. */
const busyFolders = [".git", ".npukit", "__pycache__", "node_modules"];

function isBusy(file: string): boolean {
  return file.split(path.sep).some((name) => busyFolders.includes(name));
}

function isWatched(file: string): boolean {
  return /\.(py|patch|diff)$/.test(file) || sharedFileNames.includes(path.basename(file));
}

/** Speaks LSP over the transport that the process's arguments name, until the client ends it. */
export async function startServer(): Promise<void> {
  serve(createConnection());
}

export function serve(connection: Connection): void {
  adviseForEditor();
  connection.onInitialize((params): InitializeResult => {
    const session = new Session(connection, params);
    const folders = new Folders(session, params);
    const documents = new Documents(session, folders);
    const listed = new WorkspaceFindings(session, folders, documents);
    serveDiagnostics(session, documents, listed);
    serveCodeActions(session, documents);
    serveHover(session, documents, folders);
    serveInlayHints(session, documents, folders);
    serveRewrites(session, documents, folders);
    serveAudits(session, folders);
    serveApis(session, documents, folders);
    serveContributions(session, folders, documents);
    serveTests(session, documents, folders);
    serveRuns(session, folders);
    serveSetUp(session, folders);
    serveTask(session, folders, documents);
    connection.onInitialized(() => followChanges(session, folders, documents, listed));
    return { capabilities: capabilitiesFor(session), serverInfo: { name: "npukit" } };
  });
  connection.listen();
}

function capabilitiesFor({ capabilities }: Session): InitializeResult["capabilities"] {
  return {
    textDocumentSync: { openClose: true, change: TextDocumentSyncKind.Incremental },
    // The server asks for a refresh when a neighbour changes, so the client need not pull every file at each key.
    diagnosticProvider: capabilities.textDocument?.diagnostic && {
      identifier: "npukit",
      interFileDependencies: false,
      workspaceDiagnostics: false,
    },
    codeActionProvider: { codeActionKinds, resolveProvider: true },
    executeCommandProvider: { commands: [turnOffCommand] },
    hoverProvider: true,
    inlayHintProvider: true,
    workspace: { workspaceFolders: { supported: true, changeNotifications: true } },
  };
}

function followChanges(session: Session, folders: Folders, documents: Documents, listed: WorkspaceFindings): void {
  const { connection, capabilities } = session;
  const changed = (): void => {
    documents.forgetAll();
    listed.refresh();
  };
  folders.follow(changed);

  /** When a folder comes, goes or is renamed, the editor tells of the folder and not of the files in it. */
  const matters = (file: string): boolean => {
    if (isWatched(file)) return true;
    if (isBusy(file)) return false;
    const isFolder = orNothing((each: string) => statSync(each).isDirectory())(file);
    // What is gone may have been a folder, even with a name such as v2.7.1.
    return (
      isFolder ??
      (path.extname(file) === "" || [listed, documents, folders.problems].some((each) => each.reachesInto(file)))
    );
  };
  const changedOnDisk = (paths: readonly string[]): void => {
    const files = paths.filter(matters);
    if (files.length === 0) return;
    const configFiles = files.filter((file) => configFileNames.includes(path.basename(file)));
    if (configFiles.length > 0) session.warnAfresh();
    void folders.problems.lookAt(...configFiles.map((file) => path.dirname(file)));
    documents.forgetAll();
    listed.changedOnDisk(files);
  };
  const newFolders = new NewFolders(
    (name) => !busyFolders.includes(name),
    (file) => changedOnDisk([file]),
  );
  connection.onDidChangeWatchedFiles(({ changes }) => {
    const pathsOf = (events: typeof changes): string[] => events.flatMap(({ uri }) => pathOf(uri) ?? []);
    const cameOrWent = pathsOf(changes.filter(({ type }) => type !== FileChangeType.Changed));
    for (const each of cameOrWent.filter((file) => !isWatched(file) && !isBusy(file))) newFolders.follow(each);
    changedOnDisk(pathsOf(changes));
  });
  if (capabilities.workspace?.didChangeWatchedFiles?.dynamicRegistration) {
    const watchers = [
      ...["*.{py,patch,diff}", ...sharedFileNames].map((name) => ({ globPattern: `**/${name}` })),
      { globPattern: "**/*", kind: WatchKind.Create | WatchKind.Delete },
    ];
    void session.quietly("watching files", () =>
      connection.client.register(DidChangeWatchedFilesNotification.type, { watchers }),
    );
  }

  // The extension takes this command over, and writes the workspace's settings.
  connection.onExecuteCommand(({ arguments: [uri] = [] }) => {
    folders.turnOff(pathOf(uri));
    changed();
    session.show(
      MessageType.Info,
      say(
        "npukit is off for this folder until its server restarts. To keep it off, put `enable = false` in npukit.toml.",
        "在服务器重启之前，npukit 已对此文件夹关闭。如需一直关闭，请在 npukit.toml 中写入 `enable = false`。",
      ),
    );
  });
}
