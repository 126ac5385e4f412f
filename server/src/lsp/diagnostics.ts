import { type Diagnostic, DocumentDiagnosticReportKind } from "vscode-languageserver/node";
import type { FileStatus } from "../protocol";
import { type Localized, say, sentences, UserError } from "../text/localized";
import type { Documents } from "./documents";
import { diagnosticOf } from "./findings";
import type { Session } from "./session";
import { settled } from "./settled";
import type { WorkspaceFindings } from "./workspace-findings";

/** Long enough to take a burst of keystrokes or file events as one. */
const settleMs = 40;

/** Keeps the findings of the open documents current: the client pulls them if it can, else they are pushed. */
export function serveDiagnostics(session: Session, documents: Documents, listed: WorkspaceFindings): void {
  const { connection, capabilities } = session;

  async function diagnose(uri: string): Promise<Diagnostic[]> {
    listed.handOver(uri);
    const diagnostics = await session.quietly(`checking ${uri}`, async () => {
      const checked = await documents.checked(uri);
      return checked?.report.findings.map((finding) => diagnosticOf(finding, checked.snapshot, session.language));
    });
    return diagnostics ?? [];
  }

  connection.languages.diagnostics.on(async ({ textDocument }) => ({
    kind: DocumentDiagnosticReportKind.Full,
    items: await diagnose(textDocument.uri),
  }));
  session.serve("npukit/status", ({ uri }) => statusOf(uri, documents, session));

  if (!capabilities.textDocument?.diagnostic) {
    pushDiagnostics(session, documents, diagnose);
  } else if (capabilities.workspace?.diagnostics?.refreshSupport) {
    const refresh = async (): Promise<void> => connection.languages.diagnostics.refresh();
    documents.subscribe({ outdated: settled(settleMs, () => session.quietly("refreshing diagnostics", refresh)) });
  }
}

function pushDiagnostics(
  { connection }: Session,
  documents: Documents,
  diagnose: (uri: string) => Promise<Diagnostic[]>,
): void {
  const due = new Set<string>();
  async function publishOne(uri: string): Promise<void> {
    const version = documents.versionOf(uri);
    const diagnostics = await diagnose(uri);
    if (version === documents.versionOf(uri)) void connection.sendDiagnostics({ uri, version, diagnostics });
  }
  const publish = settled(settleMs, () => {
    for (const uri of due) void publishOne(uri);
    due.clear();
  });
  const schedule = (...uris: string[]): void => {
    for (const uri of uris) due.add(uri);
    publish();
  };
  documents.subscribe({ edited: schedule, closed: schedule, outdated: () => schedule(...documents.uris()) });
}

async function statusOf(uri: string, documents: Documents, { language }: Session): Promise<FileStatus> {
  const status = (state: FileStatus["state"], detail: Localized): FileStatus => ({ state, detail: detail[language] });
  try {
    const { transfer, backends } = (await documents.checked(uri))?.report ?? {};
    if (transfer)
      return status(transfer.inForce ? "transfer" : "no-transfer", sentences(transfer.reason, backends?.()));
    return (await documents.snapshot(uri)).config.enable
      ? status("not-a-test", say("Not a test file, or excluded.", "不是测试文件，或已被排除。"))
      : status("off", say("`enable` is false for this folder.", "此文件夹的 `enable` 为 false。"));
  } catch (error) {
    if (error instanceof UserError) return status("failed", error.text);
    throw error;
  }
}
