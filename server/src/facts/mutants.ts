/** The wrong implementations that python/probe/audit can put in an API's place. */
export type MutantKind =
  | "does-nothing"
  | "returns-input"
  | "one-answer"
  | "five-percent-off"
  | "one-element-wrong"
  | "result-on-cpu"
  | "other-dtype"
  | "ignores-argument"
  | "swallows-errors"
  | "always-fails"
  | "wrong-gradient"
  | "fails-on-npu"
  | "is-none"
  | "negated-condition"
  | "dropped-statement"
  | "dropped-assertion";

export interface MutantId {
  readonly kind: MutantKind;
  /** For a class, the method that is wrong, such as `forward`. */
  readonly member?: string;
  /** The argument's name, the position in the result, or the source of the statement or condition. */
  readonly subject?: string;
  /** In the API's source. */
  readonly line?: number;
}
