import { existsSync } from "node:fs";
import path from "node:path";
import { draftPullRequest, summaryOf } from "../../features/pr/io/draft";
import { type Localized, say } from "../../text/localized";
import { configIn } from "../../workspace/config/load";
import { fileError } from "../../workspace/files/errors";
import { assertFolder } from "../../workspace/files/read";
import { writeAtomically } from "../../workspace/files/write";
import { interruptibly } from "../interrupt";
import { printWarnings } from "../report/warnings";
import type { Terminal } from "../terminal";

interface Options {
  readonly base?: string;
  readonly out?: string;
  readonly api?: readonly string[];
  readonly issue?: string;
  readonly python?: string;
  readonly upstream?: string;
  readonly format: string;
}

export async function pr(options: Options, terminal: Terminal): Promise<number> {
  const { base, out, api: apis, issue, python, upstream, format } = options;
  // The author may have filled its blanks in.
  if (out !== undefined && existsSync(out)) {
    throw fileError(
      out,
      say("it exists already; remove it, or name another file", "文件已存在；请删除它，或另选文件名"),
    );
  }
  if (upstream !== undefined) assertFolder(upstream);
  const config = await configIn(".", { upstream: upstream && path.resolve(upstream) });
  const onProgress = (message: Localized): void => terminal.err(`${message[terminal.language]}\n`);
  const draft = await interruptibly((signal) =>
    draftPullRequest(process.cwd(), config, { base, apis, issue, python, audit: Boolean(python), signal, onProgress }),
  );
  const { title, text, blanks } = draft;
  printWarnings(draft.warnings, terminal);
  if (out !== undefined) await writeAtomically(out, text);
  if (format === "json") terminal.out(`${JSON.stringify({ title, text, blanks, base: draft.base }, null, 2)}\n`);
  else if (out === undefined) terminal.out(text);
  terminal.err(`${summaryOf(draft)[terminal.language]}\n`);
  return 0;
}
