import type { Fix, Related } from "../fixes/fix";
import type { Problem } from "../rules/rule";
import { type Change, isEdit } from "../syntax/changes";
import { byEnd, contains, type Span } from "../text/edits";
import { groupedBy } from "../text/grouping";
import { Lines } from "../text/lines";
import { say } from "../text/localized";
import { rememberedWeakly } from "../text/remembered";
import type { Analysis } from "./analysis";
import type { Elsewhere } from "./finding";

// Rules follow code wherever it is. What they find is brought back to the checked file here.

function spanOf(change: Change): Span {
  if (isEdit(change)) return change;
  return "releases" in change ? change.releases : change.beside;
}

/** Many fixes may share one long list. */
const extentOf = rememberedWeakly((changes: readonly Change[]): Span[] => {
  const spans = changes.map(spanOf).sort(byEnd);
  return [...spans.slice(0, 1), ...spans.slice(-1)];
});

/**
 * A problem in another file is reported at each call that leads to it, or else where this file uses its value. It is
 * that file's alone if it lies behind a condition there that cannot be decided, or inside the code under test with
 * no value of this file's taking part. A fix that would touch another file is dropped.
 */
export function withinFile({ module, neighbours }: Analysis, problem: Problem): Problem[] {
  const isOwn = (span: Span): boolean => contains(module, span);
  const { related = [], contexts = [] } = problem;
  if (isOwn(problem)) {
    const staysHere = (fix: Fix): boolean => extentOf(fix.changes()).every(isOwn);
    return [neighbours ? { ...problem, fixes: problem.fixes?.filter(staysHere) } : problem];
  }
  const home = neighbours?.revision.fileAt(problem.start);
  const uses = related.filter(isOwn);
  const isBlamed = uses.length > 0 || !(home && neighbours?.at(home.file).isUnderTest());
  const runs = contexts.filter(({ entry, undecided }) => !entry || (isBlamed && (!undecided || isOwn(undecided))));
  const cause: Related = { start: problem.start, end: problem.end, message: say("The cause is here.", "原因在这里。") };
  const fixes = problem.fixes?.filter((fix) => fix.role === "alternative");
  return [...groupedBy(runs, ({ entry }) => entry)].flatMap(([entry, own]) =>
    (entry ? [entry].filter(isOwn) : uses).map(({ start, end }) => ({
      ...problem,
      start,
      end,
      contexts: own,
      related: [cause, ...related.filter((each) => !contains({ start, end }, each) && (entry || !isOwn(each)))],
      fixes,
    })),
  );
}

/** Undefined for related information in the checked file. */
export function elsewhereOf({ neighbours }: Analysis, { start, end, message }: Related): Elsewhere | undefined {
  const source = neighbours?.revision.fileAt(start);
  if (!source) return undefined;
  const { text, start: base } = source.module;
  const lines = new Lines(text);
  const from = lines.positionAt(start - base);
  return { file: source.file, start: from, end: lines.positionAt(end - base), code: lines.textOf(from.line), message };
}
