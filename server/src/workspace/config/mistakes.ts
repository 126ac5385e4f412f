import { type Localized, UserError } from "../../text/localized";
import { fileError } from "../files/errors";

/** Something wrong in a configuration file. Lines and columns count from 0, as an editor shows them. */
export interface Mistake {
  readonly line: number;
  readonly start: number;
  readonly end: number;
  readonly message: Localized;
}

const mistakesByError = new WeakMap<UserError, readonly Mistake[]>();

/** Its line of text tells of the first mistake. */
export function configError(file: string, mistakes: readonly [Mistake, ...Mistake[]]): UserError {
  const error = fileError(file, mistakes[0].message);
  mistakesByError.set(error, mistakes);
  return error;
}

/** Behind a failure to load a configuration file. One about the whole file, such as its encoding, is on its first line. */
export function mistakesBehind(error: unknown): readonly Mistake[] {
  if (!(error instanceof UserError)) throw error;
  return mistakesByError.get(error) ?? [{ line: 0, start: 0, end: 1, message: error.text }];
}
