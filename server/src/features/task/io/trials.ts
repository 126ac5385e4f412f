import path from "node:path";
import type { Localized } from "../../../text/localized";
import { ResultCache, type Slot } from "../../../workspace/files/results";
import { disk, diskForOnePass, orNothing } from "../../../workspace/files/tree";
import { askGit } from "../../../workspace/git";
import { findingsOf, scoreOf } from "../../audit/audit";
import type { AuditReport } from "../../audit/io/audit";
import { engineReady } from "../../check/io/check";
import { idOf } from "../../pr/standing";
import type { RunReport } from "../../run/io/run";
import { filesBehind } from "../../run/io/shipment";
import type { TestResult } from "../../run/results";

// Dry runs, audits and drafts leave nothing in a checkout. So that the task view can show them, the last of each is kept
// in the user's cache, for as long as the files that it was about stay the same. None of it is evidence.

export interface DryRunTrial {
  /** By `Class.test`, for each test that is generated from it. */
  readonly tests: Readonly<Record<string, readonly (TestResult["status"] | "doubted")[]>>;
  /** What went wrong outside any test. */
  readonly mishap?: Localized;
}

/** By API. */
export type AuditTrial = Readonly<Record<string, { readonly score: Localized; readonly isClean: boolean }>>;

export interface DraftTrial {
  readonly blanks: number;
  /** In ISO 8601. */
  readonly at: string;
}

interface Trials {
  readonly "dry-run": DryRunTrial;
  readonly audit: AuditTrial;
}

type Keeper<T> = Pick<Slot<T>, "known" | "keep">;

function keeperOf<T>(file: string, text: string, key: string, reads: readonly string[] = []): Keeper<T> {
  const cache = new ResultCache<T>("trials", diskForOnePass());
  const { known, tree, keep } = cache.slotOf(file, text, key);
  // Read now, so that an edit during the run makes its result stale.
  for (const each of reads) tree.textOf(each);
  return {
    known,
    keep(result: T): void {
      keep(result);
      cache.save();
    },
  };
}

export async function trialOf<K extends keyof Trials>(kind: K, given: string): Promise<Keeper<Trials[K]>> {
  await engineReady();
  const file = path.resolve(given);
  return keeperOf(file, disk.textOf(file) ?? "", kind, orNothing(filesBehind)(file));
}

/** Makes a dry run of a saved file, and keeps what came of it. */
export async function notingDryRun(file: string, run: () => Promise<RunReport>): Promise<RunReport> {
  const { known, keep } = await trialOf("dry-run", file);
  const report = await run();
  const { verdict, detail, results } = report;
  if (verdict === "cancelled" || verdict === "unavailable") return report;
  const tests: Record<string, DryRunTrial["tests"][string]> = {};
  for (const { source, status, doubts } of results) {
    if (source?.test === undefined) continue;
    const id = idOf({ className: source.className, name: source.test });
    tests[id] = [...(tests[id] ?? []), status === "passed" && doubts.length > 0 ? "doubted" : status];
  }
  const isOwn = ({ source, status }: TestResult): boolean =>
    source?.test !== undefined || !/^(failed|errored)$/.test(status);
  const isSound = !["crashed", "timed-out", "nothing-ran"].includes(verdict) && results.every(isOwn);
  keep({ tests: { ...known?.tests, ...tests }, mishap: isSound ? undefined : detail });
  return report;
}

/** Audits a saved file, and keeps each API's score. */
export async function notingAudit(file: string, audit: () => Promise<AuditReport>): Promise<AuditReport> {
  const { known, keep } = await trialOf("audit", file);
  const report = await audit();
  const scores = report.apis.map((each) => {
    const isClean = findingsOf(each).every(({ severity }) => severity === "info");
    return [each.api, { score: scoreOf(each), isClean }];
  });
  keep({ ...known, ...Object.fromEntries(scores) });
  return report;
}

/** A draft is of a checkout's commits and of its other changes. */
export function draftTrialOf(root: string): Keeper<DraftTrial> {
  const status =
    askGit(root, ["status", "--porcelain=v2", "--branch", "--no-ahead-behind", "--ignore-submodules", "-z"]) ?? "";
  const changed = [...status.matchAll(/(?:^|\0)(?:\? |1(?: \S+){7} )([^\0]+)/g)].map(([, name = ""]) =>
    path.join(root, name),
  );
  return keeperOf(path.join(root, ".git"), status, "draft", changed);
}
