import { existsSync } from "node:fs";
import { draftPullRequest } from "../../features/pr/io/draft";
import { blankMark } from "../../features/pr/markdown";
import { say } from "../../text/localized";
import { configIn } from "../../workspace/config/load";
import { fileError } from "../../workspace/files/errors";
import { writeAtomically } from "../../workspace/files/write";
import { printWarnings } from "../report/warnings";
import type { Terminal } from "../terminal";

export async function pr({ base, out }: { base?: string; out?: string }, terminal: Terminal): Promise<number> {
  // The author may have filled its blanks in.
  if (out !== undefined && existsSync(out)) {
    throw fileError(
      out,
      say("it exists already; remove it, or name another file", "文件已存在；请删除它，或另选文件名"),
    );
  }
  const draft = await draftPullRequest(process.cwd(), await configIn("."), base);
  printWarnings(draft.warnings, terminal);
  if (out === undefined) terminal.out(draft.text);
  else await writeAtomically(out, draft.text);
  const commit = draft.base.slice(0, 9);
  const note = say(
    `Drafted from the changes since ${commit}. ${draft.blanks} blanks are yours to fill: search for ${blankMark}.`,
    `已根据 ${commit} 以来的改动起草。还有 ${draft.blanks} 处需要你填写：请搜索${blankMark}。`,
  );
  terminal.err(`${note[terminal.language]}\n`);
  return 0;
}
