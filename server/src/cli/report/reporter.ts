import type { ShownFinding } from "../../engine/finding";
import type { Places } from "./places";

export interface FileReport {
  /** Absolute. */
  readonly path: string;
  readonly places: Places;
  readonly findings: readonly ShownFinding[];
}

/** One output format. It keeps no Finding, since each holds on to its file's whole analysis. */
export interface Reporter {
  add(file: FileReport): void;
  /** `failures` are the lines about files that could not be checked; stderr has had them already. */
  finish?(failures: readonly string[]): void;
}
