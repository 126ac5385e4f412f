import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { naming } from "../../../workspace/files/errors";
import { writeAtomically } from "../../../workspace/files/write";
import { git } from "../../../workspace/git";

/** A comment, which Markdown does not show, by which a draft is known to be as npukit left it. */
function stamped(text: string): string {
  return `${text}\n<!-- npukit ${createHash("sha256").update(text).digest("hex").slice(0, 12)} -->\n`;
}

const stamp = /\n<!-- npukit \w+ -->\n$/;

/** Saves a branch's draft in git's own folder, and gives its path. One that the author has edited is never replaced. */
export async function keepDraft(root: string, branch: string, text: string): Promise<string> {
  const stem = path.resolve(root, git(root, ["rev-parse", "--git-common-dir"]), "npukit/drafts", branch);
  const fresh = stamped(text);
  for (let number = 1; ; number++) {
    const file = number === 1 ? `${stem}.md` : `${stem}.${number}.md`;
    const old = existsSync(file) ? naming(file, () => readFileSync(file, "utf8")) : undefined;
    if (old?.includes(fresh.slice(text.length).trim())) return file;
    if (old !== undefined && old !== stamped(old.replace(stamp, ""))) continue;
    naming(file, () => mkdirSync(path.dirname(file), { recursive: true }));
    await writeAtomically(file, fresh);
    return file;
  }
}
