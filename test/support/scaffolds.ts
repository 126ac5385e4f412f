import fc from "fast-check";
import { shippedCatalog, shippedRecordings } from "../../server/src/features/api/io/tables";
import type { ScaffoldOptions } from "../../server/src/features/scaffold/classes";
import { blanksIn, scaffold } from "../../server/src/features/scaffold/file";
import { subjectsOf } from "../../server/src/features/scaffold/subject";
import { UserError } from "../../server/src/text/localized";

export const catalog = shippedCatalog();

/** With the shipped recordings. */
export function subjects(...names: string[]) {
  const { apis, torch } = shippedRecordings();
  return subjectsOf(catalog, names).map((each) => ({
    ...each,
    recording: apis[each.tested.name] && { ...apis[each.tested.name], torch },
  }));
}

export function scaffoldWith(options: Partial<ScaffoldOptions>, ...names: string[]) {
  const [{ tested, recording }] = subjects(...names);
  const text = scaffold(catalog, subjects(...names), { language: "en", ...options });
  return { name: tested.name, isStrong: !!recording?.killed && !recording.survivors, text, blanks: blanksIn(text) };
}

export const scaffoldOf = (...names: string[]) => scaffoldWith({}, ...names);

/** Scaffolds of a seeded sample of the listed APIs, less those that are refused. API_SAMPLE is another size, or `all`. */
export function sampledScaffolds(usualSize: number, options: Partial<ScaffoldOptions> = {}) {
  const listed = Object.keys(catalog.tables.apis);
  const size = process.env.API_SAMPLE === "all" ? listed.length : Number(process.env.API_SAMPLE ?? usualSize);
  const [names] = fc.sample(fc.shuffledSubarray(listed, { minLength: size, maxLength: size }), { seed: 5, numRuns: 1 });
  return names.flatMap((name) => {
    try {
      return [scaffoldWith(options, name)];
    } catch (error) {
      if (error instanceof UserError) return [];
      throw error;
    }
  });
}
