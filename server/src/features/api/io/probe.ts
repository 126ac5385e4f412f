import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { execa } from "execa";
import type { Definition } from "../../../facts/api";
import type { Recording } from "../../../facts/recordings";
import { say, UserError } from "../../../text/localized";
import { pythonSource } from "../../../workspace/python";

/** Recordings to cut down to what this PyTorch agrees with, or to audit again. */
export interface Revision {
  readonly task: "agree" | "score";
  readonly recordings: Readonly<Record<string, Recording>>;
}

export interface ProbeRequest {
  /** Full dotted names to describe. */
  readonly names: readonly string[];
  /** Those of them to record tests of. */
  readonly record: readonly string[];
  /** The limit for each recording. */
  readonly seconds: number;
  /** Seconds of the processor for each search, and as many to choose among what it finds. The default is 4. */
  readonly effort?: number;
  /** Absolute paths of tests to run, for the calls that they make. */
  readonly testFiles: readonly string[];
  /** By name and then by file: PyTorch's own tests, to run for their calls if the other sources leave gaps. */
  readonly upstream?: Readonly<Record<string, Record<string, string[]>>>;
  readonly revise?: Revision;
  /** The checkout that has the meta functions of torch_npu's own operators. */
  readonly opPlugin?: string;
}

export interface ProbeAnswer {
  readonly name: string;
  readonly torch: string;
  /** Of the name and of each start of it, as far as they exist. */
  readonly definitions: Readonly<Record<string, Definition>>;
  /** For a name that does not exist: each with the part at fault replaced by one that does. */
  readonly siblings?: readonly string[];
  readonly recording?: Recording;
  /** Why nothing could be recorded. */
  readonly fault?: string;
}

/** What the probe may take besides its recordings: mostly to import PyTorch, on a cold disk. */
const secondsToStart = 60;

/** Runs python/probe in a scratch folder. Throws a UserError if it fails, is cancelled or runs out of time. */
export async function* probe(program: string, request: ProbeRequest, signal?: AbortSignal): AsyncIterable<ProbeAnswer> {
  const cwd = await mkdtemp(path.join(tmpdir(), "npukit-probe-"));
  const child = execa(program, ["-B", "-m", "probe"], {
    cwd,
    input: JSON.stringify(request),
    env: {
      PYTHONPATH: [pythonSource(), pythonSource("standin"), process.env.PYTHONPATH]
        .filter(Boolean)
        .join(path.delimiter),
      PYTHONIOENCODING: "utf-8",
      TMPDIR: cwd,
      NPUKIT_OP_PLUGIN: request.opPlugin ?? "",
    },
    buffer: false,
    reject: false,
    cancelSignal: signal,
    timeout: Math.min(1000 * (secondsToStart + request.names.length * (request.seconds + 1)), 2 ** 31 - 1),
  });
  let lastWords = "";
  child.stderr?.on("data", (chunk: Buffer) => {
    lastWords = (lastWords + chunk).slice(-2000);
  });
  try {
    // A wrapper script may print lines of its own.
    for await (const line of child) if (line.startsWith('{"name"')) yield JSON.parse(line);
    const { failed, timedOut, isCanceled, signal: ending } = await child;
    if (isCanceled) throw new UserError(say("cancelled", "已取消"));
    if (timedOut) throw new UserError(say(`${program} gave no answer in time`, `${program} 未在限定时间内给出结果`));
    const said = ending ?? lastWords.trim().split("\n").at(-1);
    if (failed)
      throw new UserError(say(`${program} could not ask PyTorch: ${said}`, `${program} 无法查询 PyTorch：${said}`));
  } finally {
    child.kill();
    await child;
    await rm(cwd, { recursive: true, force: true });
  }
}
