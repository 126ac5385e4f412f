import { randomUUID } from "node:crypto";
import {
  CancellationError,
  type CancellationToken,
  CancellationTokenSource,
  type CodeAction,
  type Disposable,
  EventEmitter,
  type ExtensionContext,
  languages,
  ProgressLocation,
  type TextDocument,
  type TextEditor,
  Uri,
  window,
  workspace,
} from "vscode";
import {
  CloseAction,
  type CloseHandlerResult,
  type ErrorHandler,
  LanguageClient,
  type LanguageClientOptions,
  MessageType,
  type Middleware,
  ResponseError,
  RevealOutputChannelOn,
  ShowMessageNotification,
  State,
  TransportKind,
  type vsdiag,
  WorkDoneProgress,
} from "vscode-languageclient/node";
import {
  type AtPosition,
  type InitializationOptions,
  type Params,
  type Requests,
  type Result,
  turnOffCommand,
} from "../../server/src/protocol";
import { tell, warn } from "./commands";
import { guarded } from "./edits";
import { say } from "./language";
import { explicitSettings, turnOff } from "./settings";

export const documentSelector = [
  { scheme: "file", language: "python" },
  { scheme: "untitled", language: "python" },
  { scheme: "file", pattern: "**/test_upstream/**/*.{patch,diff}" },
];

/** These only read, and are sent unasked. */
const frequentRequests: readonly (keyof Requests)[] = [
  "npukit/status",
  "npukit/task",
  "npukit/tests",
  "npukit/testFiles",
  "npukit/environments",
];

/** Whether a request was refused for want of a parameter, which the user can be asked for. */
export function lacks(error: unknown, parameter: string): error is Error {
  return error instanceof ResponseError && error.data?.lacks === parameter;
}

/** The language server's process, and the way to ask it things. */
export class Server implements Disposable {
  readonly log = window.createOutputChannel("npukit", { log: true });
  private readonly checked = new EventEmitter<Uri>();
  /** Fires when a document has fresh diagnostics. */
  readonly onDidCheck = this.checked.event;
  private readonly worked = new EventEmitter<void>();
  /** Fires when a request has ended that may have run tests, written files or changed git's branches. */
  readonly onDidWork = this.worked.event;
  readonly client: LanguageClient;

  constructor(context: ExtensionContext) {
    const program = { module: context.asAbsolutePath("dist/npukit.js"), args: ["lsp"], transport: TransportKind.ipc };
    this.client = new LanguageClient("npukit", "npukit", program, this.options(context));
    this.client.onNotification(ShowMessageNotification.type, ({ type, message }) =>
      (type === MessageType.Info ? tell : warn)(message),
    );
  }

  get isStopped(): boolean {
    return this.client.state !== State.Running && this.client.state !== State.Starting;
  }

  follows(document: TextDocument): boolean {
    return languages.match(documentSelector, document) > 0;
  }

  cursorOf({ document, selection }: TextEditor): AtPosition {
    return { uri: document.uri.toString(), position: this.client.code2ProtocolConverter.asPosition(selection.active) };
  }

  async restart(): Promise<void> {
    // A server that does not answer fails to stop, and is killed.
    if (this.client.needsStop()) await this.client.stop().catch(() => undefined);
    await this.client.start();
  }

  async ask<M extends keyof Requests>(method: M, params: Params<M>, token?: CancellationToken): Promise<Result<M>> {
    if (this.isStopped) {
      throw new Error(say("npukit's server has stopped. Restart it.", "npukit 服务器已停止，请重启服务器。"));
    }
    try {
      const request = token ? this.client.sendRequest(method, params, token) : this.client.sendRequest(method, params);
      return (await request) as Result<M>;
    } catch (error) {
      throw token?.isCancellationRequested ? new CancellationError() : error;
    } finally {
      if (!frequentRequests.includes(method)) this.worked.fire();
    }
  }

  /** Asks under a notification that shows the progress and has a Cancel button. */
  async askAtLength<M extends keyof Requests>(
    title: string,
    method: M,
    params: Params<M>,
    outer?: CancellationToken,
  ): Promise<Result<M>> {
    const options = { title, location: ProgressLocation.Notification, cancellable: true };
    return window.withProgress(options, async (progress, own) => {
      const either = new CancellationTokenSource();
      const { token } = either;
      for (const each of [own, outer]) each?.onCancellationRequested(() => either.cancel());
      const workDoneToken = randomUUID();
      let shown = 0;
      const listening = this.client.onProgress(WorkDoneProgress.type, workDoneToken, (step) => {
        if (step.kind !== "report") return;
        progress.report({ message: step.message, increment: (step.percentage ?? shown) - shown });
        shown = step.percentage ?? shown;
      });
      try {
        const result = await this.ask(method, { ...params, workDoneToken }, token);
        if (token.isCancellationRequested) throw new CancellationError();
        return result;
      } finally {
        listening.dispose();
      }
    });
  }

  async dispose(): Promise<void> {
    await this.client.dispose();
    this.checked.dispose();
    this.worked.dispose();
    this.log.dispose();
  }

  private options({ extensionUri }: ExtensionContext): LanguageClientOptions {
    const rulePages = `${Uri.joinPath(extensionUri, "docs/rules").toString()}/`;
    return {
      documentSelector,
      outputChannel: this.log,
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      initializationOptions: (): InitializationOptions => ({ trusted: workspace.isTrusted }),
      errorHandler: this.errorHandler(),
      middleware: this.middleware(),
      uriConverters: {
        code2Protocol: (uri: Uri): string => uri.toString(),
        // A plain link would open a rule's page as Markdown source.
        protocol2Code: (uri: string): Uri =>
          uri.startsWith(rulePages)
            ? Uri.from({
                scheme: "command",
                path: "npukit.openRulePage",
                query: JSON.stringify([uri.slice(rulePages.length)]),
              })
            : Uri.parse(uri),
      },
    };
  }

  private middleware(): Middleware {
    return {
      workspace: { configuration: (params): Record<string, unknown>[] => explicitSettings(params) },
      executeCommand: (name, args, next): unknown => (name === turnOffCommand ? turnOff(args[0]) : next(name, args)),
      resolveCodeAction: async (action, token, next): Promise<CodeAction> =>
        guarded((await next(action, token)) ?? action),
      provideDiagnostics: async (
        document,
        previous,
        token,
        next,
      ): Promise<vsdiag.DocumentDiagnosticReport | null | undefined> => {
        const report = await next(document, previous, token);
        this.checked.fire(document instanceof Uri ? document : document.uri);
        return report;
      },
    };
  }

  /** The library's own, which restarts a server that died unless it keeps dying, with its last word translated. */
  private errorHandler(): ErrorHandler {
    let usual: ErrorHandler | undefined;
    const handler = (): ErrorHandler => (usual ??= this.client.createDefaultErrorHandler());
    return {
      error: (...args): ReturnType<ErrorHandler["error"]> => handler().error(...args),
      closed: async (): Promise<CloseHandlerResult> => {
        const { action } = await handler().closed();
        if (action === CloseAction.Restart) return { action, handled: true };
        usual = undefined;
        const message = say(
          "npukit's server keeps stopping. See its log, then run npukit: Restart Server.",
          "npukit 服务器反复退出。请查看日志，然后运行“npukit: 重启服务器”。",
        );
        return { action, message };
      },
    };
  }
}
