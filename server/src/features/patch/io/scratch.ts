import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { say, UserError } from "../../../text/localized";
import { isolatedGit } from "../../../workspace/git";
import { inScratchFolder } from "../../../workspace/scratch";

/** A repository that holds one file, so that nothing about the user's checkouts can shape a patch. */
function inScratch<T>(
  target: string,
  original: Buffer | undefined,
  work: (root: string, file: string) => T,
): Promise<T> {
  return inScratchFolder((root) => {
    const file = path.join(root, target);
    mkdirSync(path.dirname(file), { recursive: true });
    if (original) writeFileSync(file, original);
    isolatedGit(root, ["init", "--quiet", "--template="]);
    return work(root, file);
  });
}

/** What `git diff` prints with its defaults. No original means a new file. */
export function gitDiff(target: string, original: Buffer | undefined, edited: Buffer): Promise<Buffer> {
  return inScratch(target, original, (root, file) => {
    if (original) isolatedGit(root, ["add", "--", target]);
    writeFileSync(file, edited);
    if (!original) isolatedGit(root, ["add", "--intent-to-add", "--", target]);
    return isolatedGit(root, ["diff", "--text"]);
  });
}

/**
 * Applies a patch as torch_npu's apply_patch.sh does, or with git where `patch` is not installed, and names the
 * command. Throws unless that gives the edited file, byte for byte.
 */
export function proveApplies(
  target: string,
  original: Buffer | undefined,
  edited: Buffer,
  patch: Buffer,
): Promise<string> {
  return inScratch(target, original, (root, file) => {
    const run = spawnSync("patch", ["-p1", "--no-backup-if-mismatch", "-f"], { cwd: root, input: patch });
    const command = run.error ? "git apply" : "patch -p1";
    if (run.error) {
      writeFileSync(path.join(root, ".git/proof.patch"), patch);
      isolatedGit(root, ["apply", ".git/proof.patch"]);
    }
    if ((run.error || run.status === 0) && existsSync(file) && readFileSync(file).equals(edited)) return command;
    const output = `${run.stdout ?? ""}${run.stderr ?? ""}`.trim().replaceAll("\n", "; ");
    throw new UserError(
      say(
        `${command} does not turn the original ${target} into the edited file, so no patch was written: ${output}`,
        `${command} 未能把原始的 ${target} 变成修改后的文件，因此没有写入补丁：${output}`,
      ),
    );
  });
}
