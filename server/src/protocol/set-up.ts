import type { AskingPython } from "./apis";
import type { InDocument } from "./common";
import type { Checkouts } from "./contributions";

export interface PythonChoice {
  readonly executable: string;
  readonly version: string;
  readonly torch: string | null;
  /** It has all that a dry run needs of a Python. */
  readonly isUsable: boolean;
}

export interface SetUpRequests {
  /** The usable ones come first. `named` are tried besides those that are found. */
  "npukit/pythons"(params: { named: readonly string[] }): PythonChoice[];
  /** Why a dry run cannot use this Python, with the cure. */
  "npukit/pythonLack"(params: { python: string }): { lack?: string };
  /** The checkouts in and beside the workspace's folders. */
  "npukit/checkoutChoices"(params: { kind: keyof Checkouts }): string[];
  "npukit/doctor"(params: AskingPython & Partial<InDocument>): { page: string; summary: string };
}
