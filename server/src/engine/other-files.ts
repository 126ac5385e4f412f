import type { Fix, Related } from "../fixes/fix";
import type { Problem } from "../rules/rule";
import { type Change, isEdit } from "../syntax/changes";
import { contains, type Span } from "../text/edits";
import { Lines } from "../text/lines";
import { say } from "../text/localized";
import type { Analysis } from "./analysis";
import type { Elsewhere } from "./finding";

// Rules follow code wherever it is. What they find is brought back to the checked file here.

function spanOf(change: Change): Span {
  if (isEdit(change)) return change;
  return "releases" in change ? change.releases : change.beside;
}

/**
 * A problem in another file is reported where this one takes part in it, or else at the call that leads there. With
 * neither, or inside the code under test, it is that file's alone. A fix that would touch another file is dropped.
 */
export function withinFile({ module, neighbours }: Analysis, problem: Problem): Problem[] {
  if (!neighbours) return [problem];
  const isOwn = (span: Span): boolean => contains(module, span);
  const related = problem.related ?? [];
  if (isOwn(problem)) {
    const staysHere = (fix: Fix): boolean => fix.changes().map(spanOf).every(isOwn);
    return [{ ...problem, fixes: problem.fixes?.filter(staysHere) }];
  }
  const cause: Related = { start: problem.start, end: problem.end, message: say("The cause is here.", "原因在这里。") };
  const home = neighbours.revision.fileAt(problem.start);
  const entries = home && neighbours.at(home.file).isUnderTest() ? undefined : problem.entries;
  const places = entries ?? related.filter(isOwn);
  const fixes = problem.fixes?.filter((fix) => fix.role === "alternative");
  return places.filter(isOwn).map(({ start, end }) => ({
    ...problem,
    start,
    end,
    related: [cause, ...related.filter((each) => !contains({ start, end }, each) && (entries || !isOwn(each)))],
    fixes,
  }));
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
