import type { Related } from "../fixes/fix";
import type { Severity } from "../rules/rule";
import type { Edit, Span } from "../text/edits";
import type { Position } from "../text/lines";
import type { Localized } from "../text/localized";

export interface QuickFix {
  readonly title: Localized;
  /** May run unasked, from `--fix` or `source.fixAll.npukit`. */
  readonly safe: boolean;
  readonly preferred: boolean;
  /** Sorted, not overlapping, against the checked text. Worked out when asked for. */
  edits(): Edit[];
}

/** Related information in another file. */
export interface Elsewhere {
  /** Absolute. */
  readonly file: string;
  readonly start: Position;
  readonly end: Position;
  /** The line that it starts on. */
  readonly code: string;
  readonly message: Localized;
}

export interface Finding extends Span {
  readonly rule: string;
  readonly severity: Severity;
  readonly message: Localized;
  readonly related: readonly Related[];
  readonly elsewhere?: readonly Elsewhere[];
  /** In the order to offer them; the last two silence the finding. */
  readonly fixes: readonly QuickFix[];
}

/** A finding as a report shows it. Unlike one with edits, it is plain data. */
export interface ShownFinding extends Omit<Finding, "fixes"> {
  readonly fixes: readonly Pick<QuickFix, "title" | "safe">[];
}
