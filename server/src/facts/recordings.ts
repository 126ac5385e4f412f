/**
 * Tests of one API that passed a dry run and failed when the API did nothing. In their code, `«module:name»` is a name
 * from a module, `«module:»` the module itself, and `«dtypes»` a tuple of dtypes.
 */
export interface Recording {
  /**
   * `real`: they also failed when the API always gave its first answer. `constant`: they did not, and the API has but
   * one answer. `one answer`: they did not, and it may have others.
   */
  readonly verdict: "real" | "constant" | "one answer";
  /** Bodies, by the test's name without `test_`. */
  readonly tests: Readonly<Record<string, string>>;
  /** Functions and classes that the tests use. */
  readonly helpers?: readonly string[];
  /** Those that `«dtypes»` may hold. */
  readonly dtypes?: readonly string[];
}

/** data/generated/recordings.json. */
export interface Recordings {
  readonly format: 1;
  readonly torch: string;
  readonly apis: Readonly<Record<string, Recording>>;
}
