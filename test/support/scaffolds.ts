import fc from "fast-check";
import { shippedCatalog } from "../../server/src/features/api/io/tables";
import { scaffold } from "../../server/src/features/scaffold/file";
import { UserError } from "../../server/src/text/localized";

export const catalog = shippedCatalog();

export const scaffoldOf = (...names: string[]) => scaffold(catalog, names, { language: "en" });

/** Scaffolds of a seeded sample of the listed APIs, less those that are refused. API_SAMPLE=all takes every one. */
export function sampledScaffolds(size: number) {
  const listed = Object.keys(catalog.tables.apis);
  const sample = fc.shuffledSubarray(listed, { minLength: size, maxLength: size });
  const [names] = process.env.API_SAMPLE === "all" ? [listed] : fc.sample(sample, { seed: 5, numRuns: 1 });
  return names.flatMap((name) => {
    try {
      return [{ name, ...scaffoldOf(name) }];
    } catch (error) {
      if (error instanceof UserError) return [];
      throw error;
    }
  });
}
