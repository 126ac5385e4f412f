import type { AnalyzedFile } from "../analysis/file";
import type { Fix, Related } from "../fixes/fix";
import type { Span } from "../text/edits";
import type { Localized } from "../text/localized";

export type Severity = "error" | "warning" | "info" | "hint";

export interface Problem extends Span {
  readonly message: Localized;
  /** Where it is less sure than the rule's own. */
  readonly severity?: Severity;
  readonly related?: readonly Related[];
  readonly fixes?: readonly Fix[] | undefined;
  /** For one that may be in another file, the places in the checked file that lead to it: see `entriesOf`. */
  readonly entries?: readonly Span[] | undefined;
}

export interface Rule {
  readonly name: string;
  readonly severity: Severity;
  readonly summary: Localized;
  /** Off unless it is selected. */
  readonly optIn?: boolean;
  readonly group?: "review";
  /** A suppression of that rule silences this one too. */
  readonly alsoSilencedBy?: string;
  /** Absent where the findings come from outside a Python file's code: its comments, or a patch. Repeats are dropped. */
  check?(file: AnalyzedFile): Problem[];
}
