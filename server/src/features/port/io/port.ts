import { setImmediate } from "node:timers/promises";
import { advice } from "../../../text/advice";
import { type Localized, say, UserError } from "../../../text/localized";
import { baseBranch, currentBranch, lastPublishedCommit, releaseBranches } from "../../../workspace/branches";
import { treeAt } from "../../../workspace/commit-tree";
import type { Config } from "../../../workspace/config/config";
import { orNothing } from "../../../workspace/files/tree";
import {
  changesBetween,
  changesSince,
  commitOf,
  contentAt,
  forkPoint,
  git,
  gitLines,
  requireRepository,
} from "../../../workspace/git";
import { settingsOf } from "../../check/io/check";
import { draftOf } from "../../pr/draft";
import type { Proposal } from "../../pr/io/changed-tests";
import { messagesSince, templatePath, unsavedIn } from "../../pr/io/draft";
import { factsOf, isTestOrPatch, type TaskOptions } from "../../pr/io/facts";
import { exposedConfiguration, exposureWarning } from "../../pr/io/private-config";
import { issueLink } from "../../pr/task";
import type { PortReport, PortResult } from "../outcome";
import { moveBranch, pushCommand } from "./branch";
import { portCommits } from "./commits";
import { keepDraft } from "./draft-file";
import type { PatchPort } from "./patches";
import { review } from "./review";
import { sideAt, type Target, targetsNamed, upstreamOf } from "./sides";
import type { Ported, Verification } from "./verify";

export interface PortOptions extends Pick<TaskOptions, "apis" | "issue" | "editorPython"> {
  /** The commit that the change starts from. By default, the last that a remote's release branch has. */
  readonly base?: string | undefined;
  /** The editor's texts, by path. */
  readonly typed?: ReadonlyMap<string, string>;
  /** Dry-runs the ported tests, which executes them. */
  readonly verify?: boolean;
  /** For that, besides the configured ones. */
  readonly pythons?: readonly string[];
  /** Called before a step that takes long. */
  onMessage?(message: Localized): void;
  readonly signal?: AbortSignal;
  onProgress?(done: number, total: number): void;
}

export interface PortChoice {
  readonly name: string;
  readonly remote: string;
  /** An earlier port has made its branch. */
  readonly isPorted: boolean;
  /** Test changes still go there. */
  readonly isMaintained: boolean;
}

const secondsUntilIdle = 30 * 24 * 3600;

/** The release branches that the current branch could go to. Those of a PyTorch release with recent commits come first. */
export function portChoices(folder: string): PortChoice[] {
  const root = requireRepository(folder);
  const [current, own] = [requireBranch(root), baseBranch(root)?.name];
  const branches = releaseBranches(root);
  const local = gitLines(root, ["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"]);
  const dates = gitLines(root, ["for-each-ref", "--format=%(objectname) %(committerdate:unix)", "refs/remotes"]);
  const dateOf = (commit: string): number => Number(dates.find((line) => line.startsWith(commit))?.split(" ")[1]);
  const newest = Math.max(...branches.map(({ commit }) => dateOf(commit)));
  return branches
    .filter(({ name }) => name !== own)
    .map(({ name, remote, commit }) => ({
      name,
      remote,
      isPorted: local.includes(`${current}-${name}`),
      isMaintained: !name.includes("-") && newest - dateOf(commit) < secondsUntilIdle,
    }))
    .sort((a, b) => Number(b.isMaintained) - Number(a.isMaintained));
}

function requireBranch(root: string): string {
  const current = currentBranch(root);
  if (current !== undefined) return current;
  throw new UserError(
    say(
      "HEAD is on no branch, and the ported branches are named after it. Run git switch -c NAME first.",
      "HEAD 不在任何分支上，而移植的分支以当前分支命名。请先运行 git switch -c 分支名。",
    ),
  );
}

/**
 * Puts the current branch's commits on other release branches, each as a local branch. It leaves the work tree, the
 * index and HEAD alone, and never fetches or pushes. Throws a UserError only before any target is begun.
 */
export async function portChange(
  folder: string,
  names: readonly string[],
  config: Config,
  options: PortOptions = {},
): Promise<PortReport> {
  const { base: since, typed = new Map(), signal, onProgress } = options;
  const root = requireRepository(folder);
  const current = requireBranch(root);
  const targets = targetsNamed(root, names);
  const tip = forkPoint(root, "HEAD");
  const base = forkPoint(root, since ?? lastPublishedCommit(root) ?? "HEAD");
  const [count, short] = [Number(git(root, ["rev-list", "--count", `${base}..${tip}`, "--"])), base.slice(0, 9)];
  if (count === 0) {
    throw new UserError(
      advice(
        say(
          `${current} has no commit since ${short}, and only commits are ported. Commit your change, or name its base (--base).`,
          `${current} 自 ${short} 以来没有新的提交，而只有已提交的改动才会被移植。请先提交，或指定其基线（--base）。`,
        ),
        say(
          `${current} has no commit since ${short}, and only commits are ported. Commit your change, or name its base in the pull request's answers.`,
          `${current} 自 ${short} 以来没有新的提交，而只有已提交的改动才会被移植。请先提交，或在起草 PR 时的回答中指定其基线。`,
        ),
      ),
    );
  }
  const source = sideAt(root, base, baseBranch(root)?.name ?? current);
  const withheld = exposedConfiguration(root, base);
  const issue = options.issue && issueLink(options.issue);
  const verifier = options.verify ? await import("./verify") : undefined;
  const found = await verifier?.pythonsIn(config, options.pythons ?? [], options.editorPython);
  const verify = (ported: Ported): Promise<Verification> | undefined =>
    verifier?.verifyPort(ported, found?.pythons ?? [], config, { signal, onProgress: options.onMessage });
  // The configured Python is of one release, and would describe that one's API to every branch.
  const task = { apis: options.apis, issue, signal, isTrusted: false };
  const results: PortResult[] = [];
  for (const target of targets) {
    await setImmediate(undefined, { signal });
    const port = { root, source, tip, target, withheld, upstream: config.upstream };
    results.push(await portTo(port, current, config, task, verify));
    onProgress?.(results.length, targets.length);
  }
  const summary = say(
    `The change is ${count} commit${count === 1 ? "" : "s"} of ${current}, since ${short}.`,
    `待移植的改动：${current} 自 ${short} 以来的 ${count} 个提交。`,
  );
  const warnings = [...withheld.map(exposureWarning), ...uncommitted(root, typed), ...(found?.notes ?? [])];
  return { summary, warnings, results };
}

function uncommitted(root: string, typed: ReadonlyMap<string, string>): Localized[] {
  const changed = [...changesSince(root, "HEAD").map((change) => change.path), ...unsavedIn(root, typed).keys()];
  const names = [...new Set(changed)].filter(isTestOrPatch);
  if (names.length === 0) return [];
  const listed = names.slice(0, 5).join(", ") + (names.length > 5 ? ", …" : "");
  return [say(`Uncommitted changes are not ported: ${listed}`, `未提交的修改不会被移植：${listed}`)];
}

async function portTo(
  port: PatchPort & { target: Target },
  current: string,
  config: Config,
  task: TaskOptions,
  verify: (ported: Ported) => Promise<Verification> | undefined,
): Promise<PortResult> {
  const { root, target } = port;
  const branch = `${current}-${target.name}`;
  let result: PortResult = {
    target: `${target.remote}/${target.name}`,
    branch,
    outcome: "refused",
    conflicts: [],
    notes: [],
    findings: [],
    checked: false,
    dryRuns: [],
  };
  try {
    const ported = await portCommits(port);
    if (!("commit" in ported) || ported.commit === target.commit) {
      const notes = [...ported.notes, ...(commitOf(root, `refs/heads/${branch}`) ? [leftAlone(branch)] : [])];
      return "commit" in ported
        ? { ...result, outcome: "empty", notes }
        : { ...result, ...ported, outcome: "conflict", notes };
    }
    const { commit, notes } = ported;
    const outcome = moveBranch(root, branch, commit, target);
    result = { ...result, outcome, notes, push: pushCommand(root, current, branch, target) };

    const proposal = await proposalOf(port, commit, config);
    const changes = changesBetween(root, target.commit, commit);
    const reviewed = review(port, commit, changes, proposal);
    result = { ...result, ...reviewed, notes: [...notes, ...reviewed.notes] };
    const template = contentAt(root, commit, templatePath) ?? contentAt(root, port.tip, templatePath) ?? "";
    const submission = {
      base: target.commit,
      changes,
      branch: target.name,
      messages: messagesSince(root, port.source.commit),
    };
    const facts = await factsOf(submission, proposal, task);
    result = { ...result, draft: await keepDraft(root, branch, draftOf(template.toString(), facts)) };

    const verified = await verify({ root, commit, target, upstream: proposal.upstream, files: facts.files });
    if (!verified) return result;
    const findings = [...result.findings, ...verified.findings];
    return { ...result, ...verified, findings, notes: [...result.notes, ...verified.notes] };
  } catch (error) {
    if (error instanceof UserError) return { ...result, notes: [...result.notes, error.text] };
    throw error;
  }
}

function leftAlone(branch: string): Localized {
  return say(`The existing ${branch} is left as it was.`, `已有的 ${branch} 保持不变。`);
}

async function proposalOf({ root, target, upstream }: PatchPort, commit: string, config: Config): Promise<Proposal> {
  // Some releases have no support table.
  const settings = await settingsOf({ ...config, release: target.releases.at(-1) }).catch(() =>
    settingsOf({ ...config, release: undefined }),
  );
  return {
    root,
    tree: treeAt(root, commit),
    bytesOf: (name: string): Buffer | undefined => contentAt(root, commit, name),
    upstream: orNothing(upstreamOf)(target, upstream),
    config,
    settings,
    branch: target,
  };
}
