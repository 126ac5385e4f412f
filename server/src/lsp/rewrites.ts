import { moveTensorsAt, transferImportEdits } from "../engine/actions";
import { rulesFor } from "../engine/selection";
import { adaptTestOf } from "../features/migrate/io/adapt";
import { verifyOnStandin } from "../features/migrate/io/verify";
import { migrate } from "../features/migrate/migrate";
import { maxRuns } from "../features/migrate/verdicts";
import { rules } from "../rules/registry";
import { Lines } from "../text/lines";
import { say, UserError } from "../text/localized";
import { safeEdits } from "./code-actions";
import { type Documents, documentEdit } from "./documents";
import type { Folders } from "./folders";
import { migrationShown } from "./migration";
import { editsBetween, offsetOf, textEditsOf } from "./ranges";
import { type Session, signalOf } from "./session";
import { requirePath, uriOf } from "./uris";

/** The palette's commands on the open file. */
export function serveRewrites(session: Session, documents: Documents, folders: Folders): void {
  session.serve("npukit/fixAll", async ({ uri }) => {
    const snapshot = await documents.snapshot(uri);
    return documentEdit(snapshot, safeEdits(snapshot));
  });

  session.serve("npukit/addTransferImport", async ({ uri }) => {
    const snapshot = await documents.snapshot(uri);
    return documentEdit(snapshot, transferImportEdits(snapshot.file, snapshot.settings));
  });

  session.serve("npukit/moveTensors", async ({ uri, position }) => {
    const snapshot = await documents.snapshot(uri);
    const move = moveTensorsAt(snapshot.file, snapshot.settings, offsetOf(snapshot.lines, position));
    if (move && "refusal" in move) throw new UserError(move.refusal);
    if (move) return documentEdit(snapshot, move.edits);
    throw new UserError(
      say("Put the cursor in a test whose tensors are all on the CPU.", "请把光标放在一个张量全部位于 CPU 的测试中。"),
    );
  });

  session.serve("npukit/migrate", async ({ uri, verify, editorPython, workDoneToken, ...options }, token) => {
    if (verify) session.requireTrust();
    const snapshot = await documents.snapshot(uri);
    const reporter = session.connection.window.attachWorkDoneProgress(workDoneToken);
    const running = {
      editorPython,
      signal: signalOf(token),
      onRun: (count: number): void =>
        reporter.report(
          say(`dry run ${count} of at most ${maxRuns}`, `第 ${count} 次模拟运行，最多 ${maxRuns} 次`)[session.language],
        ),
    };
    const migration = verify
      ? await verifyOnStandin(
          requirePath(uri),
          snapshot.file,
          { ...snapshot, config: await folders.dryRunConfigFor(requirePath(uri)) },
          options,
          running,
        )
      : migrate(snapshot.file, snapshot.settings, options);
    const checked = snapshot.isCovered ? rulesFor(snapshot.settings) : [];
    return {
      ...documentEdit(snapshot, editsBetween(snapshot.file.text, migration.text)),
      ...migrationShown(migration, checked, session.language),
    };
  });

  session.serve("npukit/adapt", async ({ name, folder, verify, editorPython, workDoneToken }, token) => {
    if (verify) session.requireTrust();
    const { language } = session;
    const signal = signalOf(token);
    const reporter = session.connection.window.attachWorkDoneProgress(workDoneToken);
    const onRun = (count: number): void => reporter.report(say(`dry run ${count}`, `第 ${count} 次模拟运行`)[language]);
    const { summary, chosen } = await adaptTestOf(name, folder, {
      configOf: (file: string) => folders.dryRunConfigFor(file),
      verify: verify ? { editorPython, signal, onRun } : undefined,
      search: { signal, onProgress: session.progress(workDoneToken) },
    });
    const outcome = { summary: summary[language], uri: chosen && uriOf(chosen.source.path) };
    if (!chosen?.way) return outcome;
    const { path, text: before } = chosen.source;
    const edits = textEditsOf(new Lines(before), editsBetween(before, chosen.migration.text));
    const shown = migrationShown(chosen.migration, rulesFor(chosen.settings), language);
    return { ...outcome, change: { before, migration: { ...shown, uri: uriOf(path), edits } } };
  });

  session.serve("npukit/review", async ({ uri }) => {
    documents.startReview(uri);
    const findings = (await documents.checked(uri))?.report.findings ?? [];
    const review = rules.filter(({ group }) => group === "review").map(({ name }) => name);
    return findings.filter(({ rule }) => review.includes(rule)).length;
  });
}
