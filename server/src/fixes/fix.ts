import type { Change } from "../syntax/changes";
import type { Span } from "../text/edits";
import type { Localized } from "../text/localized";

export interface Related extends Span {
  readonly message: Localized;
}

export interface Fix {
  readonly title: Localized;
  /** The code could not work on an NPU as written, and has one meaning. */
  readonly safe: boolean;
  /** `rewrite` fixes turn CUDA into NPU, and can be taken for a whole file at once. An `alternative` is never preferred. */
  readonly role?: "rewrite" | "alternative" | undefined;
  changes(): readonly Change[];
}
