import { type Hover, type InlayHint, InlayHintKind, MarkupKind } from "vscode-languageserver/node";
import { analyzingAt } from "../engine/analysis";
import { deviceAt, deviceHints } from "../engine/devices";
import { apiHover } from "../features/api/io/hover";
import type { Documents } from "./documents";
import type { Folders } from "./folders";
import { offsetOf, rangeOf, spanOf } from "./ranges";
import type { Session } from "./session";
import { pathOf } from "./uris";

/** A name's device, and what is known of a torch API. */
export function serveHover(session: Session, documents: Documents, folders: Folders): void {
  const { language } = session;
  session.connection.onHover(({ textDocument, position }) =>
    session.quietly("hover", async (): Promise<Hover | undefined> => {
      const snapshot = await documents.covered(textDocument.uri);
      if (!snapshot?.isPython) return undefined;
      const { uri, file, settings, config, lines } = snapshot;
      const offset = offsetOf(lines, position);
      if (!(await snapshot.inTurns(analyzingAt(file, settings, offset)))) return undefined;
      const device = deviceAt(file, settings, offset);
      const { checkout } = folders.checkoutsFor(pathOf(uri), config);
      const api = apiHover(file, settings, offset, { checkout, language });
      const span = device ?? api;
      const value = [device?.markdown[language], api?.markdown].filter(Boolean).join("\n\n---\n\n");
      return span && { range: rangeOf(lines, span), contents: { kind: MarkupKind.Markdown, value } };
    }),
  );
}

export function serveInlayHints(session: Session, documents: Documents, folders: Folders): void {
  session.connection.languages.inlayHint.on(({ textDocument: { uri }, range }) =>
    session.quietly("inlay hints", async (): Promise<InlayHint[]> => {
      const snapshot = (await folders.settingsFor(pathOf(uri))).inlayHints ? await documents.covered(uri) : undefined;
      if (!snapshot?.isPython || !(await snapshot.inTurns(analyzingAt(snapshot.file, snapshot.settings)))) return [];
      const { start, end } = spanOf(snapshot.lines, range);
      return deviceHints(snapshot.file, snapshot.settings)
        .filter(({ offset }) => start <= offset && offset <= end)
        .map(({ offset, label, tooltip }) => ({
          position: snapshot.lines.positionAt(offset),
          kind: InlayHintKind.Type,
          // As a type is written: `y: npu = ...`.
          label: `: ${label}`,
          tooltip: { kind: MarkupKind.Markdown, value: tooltip[session.language] },
        }));
    }),
  );
  if (!session.capabilities.workspace?.inlayHint?.refreshSupport) return;
  documents.subscribe({
    outdated: () => session.quietly("refreshing inlay hints", () => session.connection.languages.inlayHint.refresh()),
  });
}
