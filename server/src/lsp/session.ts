import {
  type CancellationToken,
  type ClientCapabilities,
  type Connection,
  type InitializeParams,
  LSPErrorCodes,
  MessageType,
  ResponseError,
  ShowMessageNotification,
} from "vscode-languageserver/node";
import type { InitializationOptions, Params, Requests, Result } from "../protocol";
import { type Language, type Localized, languageOf, say, UserError } from "../text/localized";
import type { Config } from "../workspace/config/config";

export function signalOf(token: CancellationToken): AbortSignal {
  const controller = new AbortController();
  token.onCancellationRequested(() => controller.abort());
  return controller.signal;
}

/** The client at the other end: what it can do, and how to speak to its user. */
export class Session {
  readonly language: Language;
  readonly capabilities: ClientCapabilities;
  readonly trusted: boolean;
  private readonly warned = new Set<string>();

  constructor(
    readonly connection: Connection,
    params: InitializeParams,
  ) {
    this.language = languageOf(params.locale ?? Intl.DateTimeFormat().resolvedOptions().locale);
    this.capabilities = params.capabilities;
    this.trusted = (params.initializationOptions as InitializationOptions | undefined)?.trusted ?? true;
  }

  /** Answers one of npukit's own requests. A UserError reaches the client as a message in its language. */
  serve<M extends keyof Requests>(
    method: M,
    handler: (params: Params<M>, token: CancellationToken) => Promise<Result<M>>,
  ): void {
    this.connection.onRequest(method, async (params: Params<M>, token: CancellationToken) => {
      try {
        return await handler(params, token);
      } catch (error) {
        if (token.isCancellationRequested) return new ResponseError(LSPErrorCodes.RequestCancelled, "cancelled");
        if (error instanceof UserError)
          return new ResponseError(LSPErrorCodes.RequestFailed, error.text[this.language], { lacks: error.lacks });
        this.logFault(method, error);
        throw error;
      }
    });
  }

  /** Reports the progress of a request, if the client gave a token for it. */
  progress(token: string | undefined): (done: number, total: number) => void {
    const reporter = this.connection.window.attachWorkDoneProgress(token);
    let shown = -1;
    return (done: number, total: number): void => {
      const percentage = Math.floor((100 * done) / total);
      if (percentage > shown) reporter.report(percentage, `${done} / ${total}`);
      shown = percentage;
    };
  }

  requireTrust(): void {
    if (this.trusted) return;
    throw new UserError(
      say("This runs a program, so it needs a trusted workspace.", "此操作需要运行程序，只能在受信任的工作区中使用。"),
    );
  }

  /** Reading the upstream checkout runs git there, and a workspace's own files may have named it. */
  permitted(config: Config): Config {
    return this.trusted ? config : { ...config, upstream: undefined };
  }

  show(type: MessageType, text: Localized): void {
    void this.connection.sendNotification(ShowMessageNotification.type, { type, message: text[this.language] });
  }

  /** For a problem that every keystroke meets again. */
  warnOnce(text: Localized): void {
    if (!this.warned.has(text.en)) this.show(MessageType.Warning, say(`npukit: ${text.en}`, `npukit：${text.zh}`));
    this.warned.add(text.en);
  }

  /** After a change to the configuration, a problem that comes back is news again. */
  warnAfresh(): void {
    this.warned.clear();
  }

  /** For a fault of npukit's own. */
  logFault(where: string, error: unknown): void {
    this.connection.console.error(`${where}: ${error instanceof Error ? error.stack : String(error)}`);
  }

  /** For the requests that an editor sends unasked, where an error would interrupt the typing. */
  async quietly<T>(where: string, work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      if (error instanceof UserError) this.warnOnce(error.text);
      else this.logFault(where, error);
      return undefined;
    }
  }
}
