import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { z } from "zod";
import { naming } from "../../../workspace/files/errors";
import { projectRootOf } from "../../../workspace/files/paths";
import { writeAtomically } from "../../../workspace/files/write";
import { loggedStatuses, printedTests } from "../output";
import { type Verdict, verdictNames } from "../verdict";

/** The first line of a log, in JSON. The output follows as it was. */
const headerSchema = z.object({
  version: z.literal(1),
  environment: z.string(),
  release: z.string().optional(),
  /** Of the file where it ran, by `hashOf`. */
  sha256: z.string().optional(),
  command: z.string(),
  /** In ISO 8601. */
  startedAt: z.string(),
  verdict: z.enum(Object.keys(verdictNames) as Verdict[]),
  detail: z.object({ en: z.string(), zh: z.string() }),
  /** Each test as it ran, with the class and method that it is written as. The first release kept none. */
  tests: z
    .array(
      z.object({
        className: z.string(),
        name: z.string(),
        status: z.enum(loggedStatuses),
        source: z.object({ className: z.string(), test: z.string().optional() }).optional(),
      }),
    )
    .optional(),
});

export type KeptLog = Omit<z.infer<typeof headerSchema>, "version"> & { readonly output: string };

/** Without CRs, so that a copy with other line ends is the same file. */
export function hashOf(bytes: Buffer): string {
  return createHash("sha256").update(bytes.toString("latin1").replaceAll("\r", ""), "latin1").digest("hex");
}

function foldersFor(file: string): { state: string; logs: string } {
  const root = projectRootOf(path.dirname(file)) ?? path.dirname(file);
  const state = path.join(root, ".npukit");
  return { state, logs: path.join(state, "logs", path.relative(root, file)) };
}

/** Replaces the last log of this file and environment, and gives its path. Each selection of tests has its own slot. */
export async function keepLog(file: string, { output, ...header }: KeptLog, isWhole: boolean): Promise<string> {
  const { state, logs } = foldersFor(file);
  const name = header.environment.replace(
    /[^\p{L}\p{N}._-]/gu,
    (character) => `%${character.codePointAt(0)?.toString(16)}`,
  );
  const selection = hashOf(Buffer.from(header.command)).slice(0, 8);
  const destination = path.join(logs, isWhole ? `${name}.log` : `selected/${name}.${selection}.log`);
  naming(destination, () => {
    mkdirSync(path.dirname(destination), { recursive: true });
    writeFileSync(path.join(state, ".gitignore"), "*\n");
  });
  await writeAtomically(destination, `${JSON.stringify({ version: 1, ...header })}\n${output}`);
  return destination;
}

/** The last run of the whole file in each environment. A log that is damaged, or of another format, counts as none. */
export function keptLogs(file: string): KeptLog[] {
  return logsIn(foldersFor(file).logs);
}

/** The last run of each selection of a file's tests in each environment, oldest first. */
export function selectedLogs(file: string): (KeptLog & Required<Pick<KeptLog, "tests">>)[] {
  return logsIn(path.join(foldersFor(file).logs, "selected"))
    .map((log) => ({ ...log, tests: log.tests ?? printedTests(log.output) }))
    .sort((a, b) => Date.parse(a.startedAt) - Date.parse(b.startedAt));
}

function logsIn(logs: string): KeptLog[] {
  const names = existsSync(logs) ? readdirSync(logs).filter((name) => name.endsWith(".log")) : [];
  return names.sort().flatMap((name) => {
    try {
      const text = readFileSync(path.join(logs, name), "utf8");
      const end = text.indexOf("\n");
      return { ...headerSchema.parse(JSON.parse(text.slice(0, end))), output: text.slice(end + 1) };
    } catch {
      return [];
    }
  });
}
