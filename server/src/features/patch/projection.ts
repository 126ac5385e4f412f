import type { Finding, QuickFix } from "../../engine/finding";
import type { Edit, Span } from "../../text/edits";
import { Lines } from "../../text/lines";
import type { ResultLine } from "./apply";
import { textOf } from "./excerpt";
import type { HunkLine } from "./parse";

/** Carries findings from Python that was made of a patch's lines back onto the patch. */
export class Projection {
  private readonly index: Lines;

  constructor(private readonly lines: readonly ResultLine[]) {
    // A lone CR ends no line of a patch.
    this.index = new Lines(textOf(lines).replaceAll("\r", " "));
  }

  /** Counted from 1, in the Python text. */
  lineNumberOf({ start }: Span): number {
    return this.index.positionAt(start).line + 1;
  }

  touchesAddedLine(finding: Finding): boolean {
    return [finding, ...finding.related].some(({ start, end }) =>
      this.lines
        .slice(this.index.positionAt(start).line, this.index.positionAt(end).line + 1)
        .some(({ origin }) => origin?.mark === "+"),
    );
  }

  /** On its own line if the patch shows that, or else on an added line that it points to. */
  place(finding: Finding): Finding | undefined {
    const cause = finding.related.find(({ start }) => this.originAt(start)?.mark === "+");
    const own = this.spanOf(finding);
    const span = own ?? (cause && this.spanOf(cause));
    if (!span) return undefined;
    const related = finding.related.flatMap((each) => {
      const shown = own && this.spanOf(each);
      return shown ? [{ ...each, ...shown }] : [];
    });
    const fixes = finding.fixes.filter((fix) => fix.preferred).flatMap((fix) => this.fixOf(fix) ?? []);
    return { ...finding, ...span, related, fixes };
  }

  private originAt(offset: number): HunkLine | undefined {
    return this.lines[this.index.positionAt(offset).line]?.origin;
  }

  /** Cut at its first line's end, since removed lines may stand between that and the next. */
  private spanOf({ start, end }: Span): Span | undefined {
    const origin = this.originAt(start);
    if (!origin) return undefined;
    const first = origin.start + this.index.positionAt(start).character;
    return { start: first, end: Math.min(first + end - start, origin.end) };
  }

  /** Only a fix within added lines leaves the patch's context and counts right. */
  private fixOf(fix: QuickFix): QuickFix | undefined {
    const edits: Edit[] = [];
    for (const edit of fix.edits()) {
      const span = this.originAt(edit.start)?.mark === "+" ? this.spanOf(edit) : undefined;
      if (!span || span.end - span.start !== edit.end - edit.start || edit.text.includes("\n")) return undefined;
      edits.push({ ...span, text: edit.text });
    }
    return { title: fix.title, safe: false, preferred: true, edits: (): Edit[] => edits };
  }
}
