import { releaseLine } from "../../../facts/support";
import { parseModule } from "../../../syntax/module";
import type { Config } from "../../../workspace/config/config";
import { decode } from "../../../workspace/files/encoding";
import { discoverTests } from "../../run/discover";
import { hashOf, keptLogs, selectedLogs } from "../../run/io/logs";
import { environmentsOf } from "../../run/io/run";
import { sourceOf } from "../../run/names";
import type { Evidence, SelectedRun } from "../evidence";

/** A release branch of torch_npu, with the PyTorch releases that it is built for. */
export interface ReleaseBranch {
  readonly name: string;
  readonly releases: readonly string[];
}

/** For every environment that is configured or has a log, or those of one branch. A log counts only if it is of these very bytes. */
export function evidenceFor(
  file: string,
  bytes: Buffer,
  config: Config,
  branch: ReleaseBranch | undefined,
): Evidence[] {
  const sha256 = hashOf(bytes);
  const isRelevant = (name: string, release: string | undefined): boolean => !branch || isOf(branch, release ?? name);
  const whole = keptLogs(file).filter((log) => isRelevant(log.environment, log.release));
  const selected = selectedLogs(file).filter((log) => log.tests.length > 0 && isRelevant(log.environment, log.release));
  const logs = [...whole, ...selected];
  const isUnconfigured = logs.length > 0 && Object.keys(config.environments).length === 0;
  const expected = isUnconfigured
    ? []
    : environmentsOf(config).filter(({ name, release }) => isRelevant(name, release));
  const names = new Set([...expected.map(({ name }) => name), ...logs.map(({ environment }) => environment)]);
  if (branch && names.size === 0)
    return [{ environment: undefined, release: branch.name, run: "missing", selections: [] }];
  return [...names].map((environment) => {
    const isCurrent = (log: (typeof logs)[number]): boolean => log.environment === environment && log.sha256 === sha256;
    const run = whole.find(isCurrent);
    const later = selected.filter((log) => isCurrent(log) && log.startedAt > (run?.startedAt ?? ""));
    return {
      environment,
      release: (run ?? later.at(-1) ?? expected.find(({ name }) => name === environment))?.release,
      run: run ?? (logs.some((log) => log.environment === environment) ? "stale" : "missing"),
      selections: later.map((log) => withSources(log, bytes)),
    };
  });
}

/** An environment that states no release may be named after one. */
function isOf({ name, releases }: ReleaseBranch, release: string): boolean {
  return release === name || releases.some((each) => releaseLine(each) === releaseLine(release));
}

function withSources(log: ReturnType<typeof selectedLogs>[number], bytes: Buffer): SelectedRun {
  const classes = discoverTests(parseModule(decode(bytes).text));
  const tests = log.tests.map(({ className, name, status, source: reported }) => {
    const source = reported ?? sourceOf(classes, className, name);
    return {
      name: `${className}.${name}`,
      source: `${source?.className ?? className}.${source?.test ?? name}`,
      status,
    };
  });
  return { ...log, tests };
}
