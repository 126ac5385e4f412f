import type { Diagnostic } from "vscode-languageserver";
import type { AskingPython } from "./apis";
import type { InDocument } from "./common";
import type { TestName } from "./runs";

/** A line of an audited API's source, counted from 0. */
export interface CoveredLine extends InDocument {
  readonly line: number;
  readonly isRun: boolean;
  readonly branches: readonly { readonly label: string; readonly isTaken: boolean }[];
}

export interface AuditRequests {
  /** Audits a saved file. With no `apis`, those that it names. */
  "npukit/audit"(params: InDocument & AskingPython & { apis?: readonly string[]; tests?: readonly TestName[] }): {
    diagnostics: Diagnostic[];
    /** One line, with each API's score. */
    summary: string;
    coverage: CoveredLine[];
  };
}
