import { randomUUID } from "node:crypto";
import path from "node:path";
import {
  CancellationTokenSource,
  DebugAdapterExecutable,
  type DebugSession,
  Disposable,
  debug,
  extensions,
  type TestRun,
  Uri,
  workspace,
} from "vscode";
import type { RunRequest } from "../../../server/src/protocol";
import { say } from "../language";
import type { Server } from "../server";

const type = "npukit";

/** The little of the Debug Adapter Protocol that is listened to here. */
interface Message {
  readonly event?: string;
  readonly command?: string;
  readonly body?: { readonly port?: number };
}

/** debugpy's own adapter, on the Python of the dry run. So no other extension is needed. */
export function registerDebugger(): Disposable {
  return debug.registerDebugAdapterDescriptorFactory(type, {
    createDebugAdapterDescriptor: ({ configuration }: DebugSession) =>
      new DebugAdapterExecutable(configuration.python, [path.join(configuration.library, "debugpy/adapter")]),
  });
}

/** Makes a dry run that waits for a debug session. Stopping the session cancels the run. */
export async function underDebugger(server: Server, request: RunRequest, run: TestRun): Promise<string> {
  const home = extensions.getExtension("ms-python.debugpy")?.extensionPath;
  const { uri, editorPython } = request;
  const bundled = home && path.join(home, "bundled/libs");
  const { python, library } = await server.ask("npukit/debugger", { uri, editorPython, bundled });
  const id = randomUUID();
  const stop = new CancellationTokenSource();
  const listeners = [stop, run.token.onCancellationRequested(() => stop.cancel())];
  let session: DebugSession | undefined;
  let hasEnded = false;

  const listening = new Promise<number>((resolve, reject) => {
    const failed = (): void => reject(new Error(say("The debugger did not start.", "调试器未能启动。")));
    const tracker = {
      onDidSendMessage({ event, body }: Message): void {
        if (event === "debugpyWaitingForServer" && body?.port) resolve(body.port);
        hasEnded ||= event === "terminated";
      },
      onWillReceiveMessage({ command }: Message): void {
        if (command === "disconnect" && !hasEnded) stop.cancel();
      },
      onExit: failed,
    };
    listeners.push(
      debug.registerDebugAdapterTrackerFactory(type, {
        createDebugAdapterTracker(each: DebugSession): typeof tracker | undefined {
          if (each.configuration.id !== id) return undefined;
          session = each;
          return tracker;
        },
      }),
    );
    const configuration = {
      type,
      id,
      python,
      library,
      request: "attach",
      name: say("Dry run", "模拟运行"),
      listen: { host: "127.0.0.1", port: 0 },
      // The API under test is a library's code, and npukit's own is of no interest.
      justMyCode: false,
      rules: ["npukit_reporter", "npukit_standin"].map((module) => ({ module, include: false })),
      // A test runner exits with 1 after a failure, and that is no place to stop.
      breakOnSystemExit: [],
      internalConsoleOptions: "neverOpen",
    };
    const folder = workspace.getWorkspaceFolder(Uri.parse(uri));
    debug.startDebugging(folder, configuration).then((isStarted) => isStarted || failed(), reject);
  });
  try {
    return await server.ask("npukit/run", { ...request, debug: { port: await listening, library } }, stop.token);
  } finally {
    Disposable.from(...listeners).dispose();
    if (session) await debug.stopDebugging(session);
  }
}
