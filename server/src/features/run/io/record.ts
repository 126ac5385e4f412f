import path from "node:path";
import { relativePath } from "../../../workspace/files/paths";
import type { KeptLog } from "../log";
import { type Observation, type PrivateNames, releaseOf } from "../observation";
import { privateNamesIn } from "../privacy";
import type { TestResult } from "../results";
import type { PlannedJob } from "./job";
import { hashOfFile, rootOf } from "./logs";

type Recorded = Pick<KeptLog, "release" | "host" | "tests" | "files" | "torchNpu" | "private">;

export interface Recording {
  readonly file: string;
  readonly job: PlannedJob;
  readonly observation: Observation;
  readonly results: readonly TestResult[];
  /** The torch_npu checkout here. */
  readonly checkout: string | undefined;
  readonly configured: PrivateNames;
  /** All the other text that the log will hold. */
  readonly said: string;
}

/** What a run saw, in the terms of this machine's project, for its log. */
export function recorded({ file, job, observation, results, checkout, configured, said }: Recording): Recorded {
  const { host, torchNpuFiles } = observation;
  const tests = results.flatMap(({ className, name, status, source, touchedNpu }) =>
    status === "not-modelled" ? [] : { className, name, status, source, touchedNpu },
  );
  const shared = path.join(path.dirname(file), ...Array(job.depth).fill(".."));
  const root = rootOf(file);
  const files = Object.entries(observation.files).map(([name, hash]) => [
    relativePath(root, path.join(shared, name)),
    hash,
  ]);
  // A build adds modules of its own.
  const compared = Object.entries(checkout ? torchNpuFiles : {})
    .map(([name, hash]) => [hashOfFile(path.join(checkout ?? "", name)), hash])
    .filter(([here]) => here !== null);
  const isCheckout = compared.length > 0 && compared.every(([here, there]) => here === there);
  return {
    release: releaseOf(host),
    host,
    tests,
    files: Object.fromEntries(files),
    torchNpu: { files: torchNpuFiles, isCheckout },
    private: privateNamesIn([said, ...tests.map(({ name }) => name)].join("\n"), [configured, ...observation.private]),
  };
}
