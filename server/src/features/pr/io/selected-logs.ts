import path from "node:path";
import { type KeptLog, keptLogs } from "../../run/io/logs";
import { OutputReader, type TestStatus } from "../../run/output";

interface SelectedLog extends KeptLog {
  readonly tests: readonly { readonly className: string; readonly name: string; readonly status: TestStatus }[];
}

/** The runs of some of a file's tests, oldest first. Their logs are in a folder below those of the whole file. */
export function selectedLogs(file: string): SelectedLog[] {
  return keptLogs(path.join(file, "selected"))
    .map((log) => {
      const reader = new OutputReader(() => undefined);
      reader.push(log.output);
      return { ...log, tests: reader.finish().map((test) => ({ ...test, status: test.status ?? "errored" })) };
    })
    .sort((a, b) => a.startedAt.localeCompare(b.startedAt));
}
