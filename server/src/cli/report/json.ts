import type { Severity } from "../../rules/rule";
import { displayPath } from "../../workspace/files/paths";
import type { Terminal } from "../terminal";
import type { Place } from "./places";
import type { FileReport, Reporter } from "./reporter";

/** One element of the array that `--format json` prints. */
export interface JsonFinding extends Place {
  readonly file: string;
  readonly rule: string;
  readonly severity: Severity;
  readonly message: string;
  readonly fixes: readonly { readonly title: string; readonly safe: boolean }[];
}

export function jsonReporter({ language, out }: Terminal): Reporter {
  const records: JsonFinding[] = [];
  return {
    add({ path, places, findings }: FileReport): void {
      for (const finding of findings) {
        records.push({
          file: displayPath(path),
          ...places.of(finding),
          rule: finding.rule,
          severity: finding.severity,
          message: finding.message[language],
          fixes: finding.fixes.map(({ title, safe }) => ({ title: title[language], safe })),
        });
      }
    },
    finish(): void {
      out(`${JSON.stringify(records, undefined, 2)}\n`);
    },
  };
}
