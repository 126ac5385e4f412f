import {
  type CodeAction,
  type CodeActionContext,
  CodeActionKind,
  type CodeActionParams,
  CodeActionTriggerKind,
  LSPErrorCodes,
  ResponseError,
  type WorkspaceEdit,
} from "vscode-languageserver/node";
import { moveTensorsAt } from "../engine/actions";
import type { Finding } from "../engine/finding";
import { fixSafely } from "../engine/fix";
import { type DocumentVersion, turnOffCommand } from "../protocol";
import type { Edit, Span } from "../text/edits";
import { type Localized, say } from "../text/localized";
import { type Documents, documentEdit, type Snapshot } from "./documents";
import { diagnosticOf } from "./findings";
import { editsBetween, spanOf } from "./ranges";
import type { Session } from "./session";

const fixAllKind = `${CodeActionKind.SourceFixAll}.npukit`;
export const codeActionKinds = [CodeActionKind.QuickFix, CodeActionKind.RefactorRewrite, fixAllKind];

/** A code action before it is put in the client's terms. One with no edits turns npukit off. */
interface Offer {
  readonly title: Localized;
  readonly kind: string;
  readonly finding?: Finding;
  readonly preferred?: boolean;
  readonly refusal?: Localized;
  readonly edits?: () => Edit[];
}

/** What it takes to make the same offer again, when the client asks for its edits. */
interface Ticket extends DocumentVersion {
  readonly span: Span;
}

export function safeEdits({ file, settings }: Snapshot): Edit[] {
  return editsBetween(file.text, fixSafely(file, settings).text);
}

function quickFixes(findings: readonly Finding[], { start, end }: Span): Offer[] {
  const kind = CodeActionKind.QuickFix;
  // Where findings nest, the cursor is on the innermost.
  const here = findings
    .filter((finding) => finding.start <= end && start <= finding.end)
    .sort((a, b) => a.end - b.end || b.start - a.start);
  const fixes = here.flatMap((finding) =>
    // A fix that would break the file has no edits.
    finding.fixes
      .filter((fix) => !fix.preferred || fix.edits().length > 0)
      .map((fix) => ({
        kind,
        finding,
        title: fix.title,
        preferred: fix.preferred,
        edits: () => fix.edits(),
      })),
  );
  const title = say("Turn npukit off for this workspace", "在此工作区中关闭 npukit");
  return here[0] ? [...fixes, { kind, finding: here[0], title }] : [];
}

function tensorMove({ file, settings }: Snapshot, offset: number): Offer[] {
  const kind = CodeActionKind.RefactorRewrite;
  const move = moveTensorsAt(file, settings, offset);
  if (!move) return [];
  return "refusal" in move ? [{ kind, ...move }] : [{ kind, title: move.title, edits: () => move.edits }];
}

async function offersFor(
  snapshot: Snapshot,
  span: Span,
  { only, triggerKind }: Omit<CodeActionContext, "diagnostics">,
): Promise<Offer[]> {
  const wanted = (kind: string): boolean => only?.some((each) => `${kind}.`.startsWith(`${each}.`)) ?? true;
  const findings = (await snapshot.report())?.findings;
  if (!findings) return [];
  const offers = wanted(CodeActionKind.QuickFix) ? quickFixes(findings, span) : [];
  // The light bulb asks at every move of the cursor, and planning a move takes an analysis of its own.
  const isAsked = triggerKind !== CodeActionTriggerKind.Automatic;
  if (snapshot.isPython && isAsked && wanted(CodeActionKind.RefactorRewrite))
    offers.push(...tensorMove(snapshot, span.start));
  if (snapshot.isPython && wanted(fixAllKind) && findings.some(({ fixes }) => fixes.some(({ safe }) => safe))) {
    const title = say("Fix all safe npukit problems", "修复所有可安全修复的 npukit 问题");
    offers.push({ kind: fixAllKind, title, edits: () => safeEdits(snapshot) });
  }
  // Two rows with one title could not be told apart, and those for the whole file are the same anyway.
  const titles = new Set<string>();
  return offers.filter(({ title }) => !titles.has(title.en) && titles.add(title.en));
}

export function serveCodeActions(session: Session, documents: Documents): void {
  const { connection, capabilities, language } = session;
  const support = capabilities.textDocument?.codeAction;
  const resolvesEdits = support?.dataSupport && support.resolveSupport?.properties.includes("edit");

  function workspaceEdit(snapshot: Snapshot, changes: readonly Edit[]): WorkspaceEdit {
    const { edits, ...textDocument } = documentEdit(snapshot, changes);
    return capabilities.workspace?.workspaceEdit?.documentChanges
      ? { documentChanges: [{ textDocument, edits }] }
      : { changes: { [snapshot.uri]: edits } };
  }

  function actionOf(offer: Offer, snapshot: Snapshot, span: Span): CodeAction {
    const { uri, version } = snapshot;
    const title = offer.title[language];
    const diagnostics = offer.finding && [diagnosticOf(offer.finding, snapshot, language)];
    const action = { title, kind: offer.kind, diagnostics, isPreferred: offer.preferred };
    if (offer.refusal) return { ...action, disabled: { reason: offer.refusal[language] } };
    if (!offer.edits) return { ...action, command: { title, command: turnOffCommand, arguments: [uri] } };
    if (resolvesEdits) return { ...action, data: { uri, version, span } satisfies Ticket };
    return { ...action, edit: workspaceEdit(snapshot, offer.edits()) };
  }

  connection.onCodeAction(({ textDocument, range, context }: CodeActionParams) =>
    session.quietly("code actions", async () => {
      const snapshot = await documents.covered(textDocument.uri);
      if (!snapshot) return [];
      const span = spanOf(snapshot.lines, range);
      return (await offersFor(snapshot, span, context))
        .filter(({ refusal }) => !refusal || support?.disabledSupport)
        .map((offer) => actionOf(offer, snapshot, span));
    }),
  );

  connection.onCodeActionResolve(async (action: CodeAction): Promise<CodeAction> => {
    if (!action.data) return action;
    const { uri, version, span } = action.data as Ticket;
    const snapshot = await documents.covered(uri);
    const offers = snapshot?.version === version ? await offersFor(snapshot, span, { only: [action.kind ?? ""] }) : [];
    const edits = offers.find(({ title }) => title[language] === action.title)?.edits;
    if (snapshot && edits) return { ...action, edit: workspaceEdit(snapshot, edits()) };

    throw new ResponseError(
      LSPErrorCodes.ContentModified,
      say("The file has changed since this fix was offered.", "给出此修复之后，文件已被修改。")[language],
    );
  });
}
