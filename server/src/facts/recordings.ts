import type { MutantId } from "./mutants";

/**
 * Tests of one API that passed a dry run, and what their audit found. In their code, `«module:name»` is a name from a
 * module, `«module:»` the module itself, `«dtypes»` a tuple of dtypes, and `«reference»` a function that the author must give.
 */
export interface Recording {
  /** Bodies, by the test's name without `test_`. */
  readonly tests: Readonly<Record<string, string>>;
  /** Functions and classes that the tests use. */
  readonly helpers?: readonly string[];
  /** Those that `«dtypes»` may hold. */
  readonly dtypes?: readonly string[];
  /** How many mutants they kill. */
  readonly killed?: number;
  readonly survivors?: readonly MutantId[];
  /** The conditions that they reach, each with the value that it never has. */
  readonly unreached?: readonly { readonly source: string; readonly outcome: boolean }[];
  /** How many lines of the API's Python source they run, and how many it has. */
  readonly lines?: readonly [number, number];
  /** That source is a base class's, and serves others too. */
  readonly isInherited?: true;
  /** There is nothing that a test could vary. */
  readonly isConstant?: true;
}

/** data/generated/recordings.json. */
export interface Recordings {
  readonly format: 2;
  readonly torch: string;
  /** The other releases of PyTorch on which the tests pass, where those have the API. */
  readonly agreed: readonly string[];
  readonly apis: Readonly<Record<string, Recording>>;
}
