import path from "node:path";
import { releaseLine } from "../../../facts/support";
import type { Config } from "../../../workspace/config/config";
import { configFileFor, configFor } from "../../../workspace/config/load";
import { relativePath } from "../../../workspace/files/paths";
import { askGit } from "../../../workspace/git";
import { hashOf, hashOfFile, keptLogs, rootOf } from "../../run/io/logs";
import { localNames, privateNamesOf } from "../../run/io/private-names";
import { environmentsOf, type NamedEnvironment } from "../../run/io/run";
import type { KeptLog } from "../../run/log";
import { redacted } from "../../run/privacy";
import type { Evidence } from "../evidence";
import { standingRuns } from "../standing";

/** A release branch of torch_npu, with the PyTorch releases that it is built for. */
export interface ReleaseBranch {
  readonly name: string;
  readonly releases: readonly string[];
}

/** A file as the pull request would leave it. */
export type Contents = (name: string) => Buffer | undefined;

/** A test file that a pull request must prove. */
export interface Claim {
  /** Where it is run: in the torch_npu checkout or, for a patch, in PyTorch's. */
  readonly file: string;
  readonly bytes: Buffer;
  /** Of the files around it, by their absolute paths. */
  readonly contents: Contents;
}

export interface EvidenceScope {
  /** The torch_npu checkout. */
  readonly root: string;
  /** By the path from its root. */
  readonly bytesOf: Contents;
  /** Every path that the pull request changes there. */
  readonly changed: readonly string[];
  readonly config: Config;
  /** Only runs of this branch's releases count. Without one, all do. */
  readonly branch?: ReleaseBranch;
}

/** For each configured environment, or those of one branch. A log counts only if all that it ran is as it is now. */
export async function evidenceFor(claim: Claim, scope: EvidenceScope): Promise<Evidence[]> {
  const { branch, root, config } = scope;
  const logs = keptLogs(claim.file);
  const own = await ownEnvironments(claim.file, root);
  const configured = environmentsOf(config);
  const isExtra = ({ name }: NamedEnvironment): boolean =>
    !configured.some((each) => each.name === name) && logs.some(({ environment }) => environment === name);
  const names = [localNames(root, rootOf(claim.file)), ...[...configured, ...own].map(privateNamesOf)];
  const redact = (text: string): string => redacted(text, [...names, ...logs.map((log) => log.private)]);

  const rows = [...configured, ...own.filter(isExtra)].flatMap(({ name, release: label }): Evidence[] => {
    const kept = logs.filter(({ environment }) => environment === name);
    const differences = kept.map((log) => differenceFrom(log, claim, scope));
    const runs = standingRuns(kept.filter((_, index) => differences[index] === undefined));
    const differing = differences.findLast((each) => each !== undefined);
    const row = { environment: name, label, runs, differing, redact };
    const seen = (runs.findLast((log) => log.release) ?? kept.findLast((log) => log.release))?.release;
    return !branch || isOf(branch, seen ?? label ?? name) ? [row] : [];
  });
  if (rows.length > 0 || !branch) return rows;
  return [{ environment: undefined, label: branch.name, runs: [], differing: undefined, redact }];
}

/** A file is run under the configuration nearest to it, which need not be the checkout's. */
async function ownEnvironments(file: string, root: string): Promise<NamedEnvironment[]> {
  const isSame = (await configFileFor(path.dirname(file))) === (await configFileFor(root));
  return isSame ? [] : environmentsOf(await configFor(file));
}

/** An environment that has not run, and states no release, may be named after one. */
function isOf({ name, releases }: ReleaseBranch, release: string): boolean {
  return release === name || releases.some((each) => releaseLine(each) === releaseLine(release));
}

/** The first file that the run had otherwise than the pull request has it. */
function differenceFrom(log: KeptLog, { file, bytes, contents }: Claim, scope: EvidenceScope): string | undefined {
  const project = rootOf(file);
  if (log.sha256 !== hashOf(bytes)) return relativePath(project, file);
  const hashIn = (within: Contents, name: string): string | null => {
    const content = within(name);
    return content ? hashOf(content) : null;
  };
  const inProject = Object.entries(log.files).find(([name, hash]) => {
    const now = hashIn(contents, path.join(project, name));
    if (now === hash) return false;
    if (now !== null || askGit(project, ["check-ignore", "--", name], { env: literal }) === undefined) return true;
    // No commit holds a file that git ignores, and a build on the host may have made one that is not here.
    return (hashOfFile(path.join(project, name)) ?? hash) !== hash;
  });
  // A released torch_npu differs from every checkout, and matters only where the pull request changes it.
  const inTorchNpu = Object.entries(log.torchNpu.files).find(([name, hash]) => {
    if (scope.changed.includes(name)) return hashIn(scope.bytesOf, name) !== hash;
    return log.torchNpu.isCheckout && (hashIn(scope.bytesOf, name) ?? hash) !== hash;
  });
  return (inProject ?? inTorchNpu)?.[0];
}

/** check-ignore takes its paths literally, and refuses to be told so. */
const literal = { GIT_LITERAL_PATHSPECS: "0" };
