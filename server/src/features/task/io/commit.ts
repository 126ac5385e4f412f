import { isReleaseBranch } from "../../../workspace/branches";
import { relativePath } from "../../../workspace/files/paths";
import { git, gitFields } from "../../../workspace/git";
import type { Api } from "../../api/catalog";
import { leafOf, parentOf } from "../../api/names";
import { titleOf } from "../../pr/task";
import { snakeCase } from "../../scaffold/subject";
import type { Repository, Work } from "./work";

export interface CommitPlan {
  /** From the checkout's root. */
  readonly files: readonly string[];
  readonly message: string;
  /** A branch to make first, where HEAD is on a release branch or on none. */
  readonly branch?: string;
}

/** The task's test file or patch, and the support tables, as far as they differ from HEAD. */
export function uncommittedFiles({ file, patch }: Work, { root, changed }: Repository): string[] {
  const tables = changed.filter((name) => /^docs\/.*\/pytorch_\d[^/]*\/[^/]+\.md$/.test(name));
  const names = [patch?.name ?? relativePath(root, file), ...tables];
  const flags = ["--porcelain", "-z", "--no-renames", "--untracked-files=all"];
  return gitFields(root, ["status", ...flags, "--", ...names]).map((entry) => entry.slice(3));
}

/** A member's own name, such as `to`, says too little without its class. */
function branchFor({ name }: Api): string {
  const owner = leafOf(parentOf(name));
  const words = [...(/^_*[A-Z]/.test(owner) ? [owner] : []), leafOf(name)].flatMap((each) =>
    snakeCase(each).split("_"),
  );
  return ["test", ...words].filter(Boolean).join("-");
}

export function commitPlan(api: Api, work: Work, repository: Repository): CommitPlan {
  const { branch, release } = repository;
  const isOwnBranch = branch !== undefined && !isReleaseBranch(branch);
  return {
    files: uncommittedFiles(work, repository),
    message: titleOf({ branch: release, apis: [{ api }], files: [{ path: work.file, target: work.patch?.name }] }),
    branch: isOwnBranch ? undefined : branchFor(api),
  };
}

/** Commits those files alone. Whatever else is staged stays so. */
export function commit(root: string, { files, message, branch }: CommitPlan): void {
  if (branch !== undefined) git(root, ["switch", `--create=${branch}`]);
  git(root, ["add", "--", ...files]);
  git(root, ["commit", "--quiet", "--file=-", "--", ...files], { input: message });
}
