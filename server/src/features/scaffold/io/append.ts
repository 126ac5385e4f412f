import { applyEdits } from "../../../text/edits";
import { assertEncodable, lackedCharacter } from "../../../workspace/files/encoding";
import { type Addition, addTests } from "../add-to-file";
import type { ScaffoldOptions } from "../classes";
import type { Prepared } from "./prepare";

/** The tests to add to a file, in English if its declared coding lacks the user's language. Throws if it lacks more. */
export function additionTo(text: string, { catalog, subjects }: Prepared, options: ScaffoldOptions): Addition {
  const after = ({ setUp, tests }: Addition): string => applyEdits(text, [...setUp, tests]);
  const wanted = addTests(catalog, text, subjects, options);
  if (lackedCharacter(after(wanted)) === undefined) return wanted;
  const english = addTests(catalog, text, subjects, { ...options, language: "en" });
  assertEncodable(after(english));
  return english;
}
