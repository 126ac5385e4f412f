import type { AnalyzedFile } from "../analysis/file";
import type { ExecutionContext } from "../analysis/flow";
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
  /** The runs in which it happens. From them the engine tells how sure it is, and where a fault in another file shows. */
  readonly contexts?: readonly ExecutionContext[];
  /** It rests on what code that cannot be seen usually does. */
  readonly isGuess?: boolean | undefined;
  /** It breaks no test that is meant for an NPU, so only a migration takes it along. */
  readonly isHarmless?: boolean;
  /** It is a condition that keeps code for hosts with CUDA, which some projects do on purpose. */
  readonly keepsForCuda?: boolean;
}

export interface Rule {
  readonly name: string;
  readonly severity: Severity;
  readonly summary: Localized;
  /** Off unless it is selected. */
  readonly optIn?: boolean;
  readonly group?: "review";
  /** What it finds is no fault in a test that is meant for CUDA. */
  readonly isAboutCuda?: boolean;
  /** A suppression of that rule silences this one too. */
  readonly alsoSilencedBy?: string;
  /** Absent where the findings come from outside a Python file's code: its comments, or a patch. Repeats are dropped. */
  check?(file: AnalyzedFile): Problem[];
}
