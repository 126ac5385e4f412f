import type { Flow } from "../analysis/flow";
import type { Neighbours } from "../analysis/neighbours";
import type { Module } from "../syntax/ast";
import type { Change } from "../syntax/changes";
import type { Span } from "../text/edits";
import type { Localized } from "../text/localized";

export type Severity = "error" | "warning" | "info" | "hint";

export interface Related extends Span {
  readonly message: Localized;
}

export interface Fix {
  readonly title: Localized;
  /** The code could not work on an NPU as written, and has one meaning. */
  readonly safe: boolean;
  /** `rewrite` fixes turn CUDA into NPU, and can be taken for a whole file at once. An `alternative` is never preferred. */
  readonly role?: "rewrite" | "alternative";
  changes(): readonly Change[];
}

export interface Problem extends Span {
  readonly message: Localized;
  /** Where it is less sure than the rule's own. */
  readonly severity?: Severity;
  readonly related?: readonly Related[];
  readonly fixes?: readonly Fix[];
}

/** The names that a support table crosses out. */
export interface UnsupportedApis {
  readonly release: string;
  readonly hardware: string;
  readonly names: ReadonlySet<string>;
}

export interface RuleContext {
  readonly module: Module;
  readonly flow: Flow;
  readonly neighbours: Neighbours | undefined;
  readonly unsupported: UnsupportedApis | undefined;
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
  /**
   * Text of which a function must have some for this rule to find anything in it. Functions that no rule needs are
   * neither parsed nor in the flow. Leave it out, and the rule sees every function.
   */
  readonly cues?: readonly RegExp[];
  /** Absent where the findings come from outside a Python file's code: its comments, or a patch. Repeats are dropped. */
  check?(context: RuleContext): Problem[];
}
