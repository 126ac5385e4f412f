import type { Related } from "../fixes/fix";
import type { Severity } from "../rules/rule";
import type { Edit, Span } from "../text/edits";
import type { Localized } from "../text/localized";

export interface QuickFix {
  readonly title: Localized;
  /** May run unasked, from `--fix` or `source.fixAll.npukit`. */
  readonly safe: boolean;
  readonly preferred: boolean;
  /** Sorted, not overlapping, against the checked text. Worked out when asked for. */
  edits(): Edit[];
}

export interface Finding extends Span {
  readonly rule: string;
  readonly severity: Severity;
  readonly message: Localized;
  readonly related: readonly Related[];
  /** In the order to offer them; the last two silence the finding. */
  readonly fixes: readonly QuickFix[];
}
