import type { Diagnostic } from "vscode-languageserver";
import type { AskingPython } from "./apis";
import type { InDocument } from "./common";

export interface AuditRequests {
  /** Audits a saved file. With no `apis`, those that it names. */
  "npukit/audit"(params: InDocument & AskingPython & { apis?: string[] }): {
    diagnostics: Diagnostic[];
    /** One line, with each API's score. */
    summary: string;
  };
}
