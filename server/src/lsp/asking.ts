import type { CancellationToken } from "vscode-languageserver/node";
import type { InquiryOptions } from "../features/api/io/inquiry";
import type { AskingPython } from "../protocol";
import type { Localized } from "../text/localized";
import type { Folders } from "./folders";
import { type Session, signalOf } from "./session";

/** Gives the options with which a request may ask the user's PyTorch. */
export function askingIn(
  session: Session,
  folders: Folders,
): (request: AskingPython, token: CancellationToken) => InquiryOptions {
  return ({ editorPython, workDoneToken }, token) => {
    const reporter = session.connection.window.attachWorkDoneProgress(workDoneToken);
    return {
      editorPython,
      editorFolders: folders.paths,
      isTrusted: session.trusted,
      signal: signalOf(token),
      onProgress: (message: Localized): void => reporter.report(message[session.language]),
    };
  };
}
