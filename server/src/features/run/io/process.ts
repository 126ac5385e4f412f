import { spawn } from "node:child_process";
import { stripVTControlCharacters } from "node:util";
import treeKill from "tree-kill";
import type { Mark } from "./script";

export interface ScriptOptions {
  readonly token: string;
  /** Ends the script's process tree. */
  readonly signal: AbortSignal;
  onOutput(text: string): void;
  /** A line from the reporter: the end of an event, or a part before it. */
  onEvent(line: string, isLast: boolean): void;
}

export interface ScriptEnd {
  readonly marks: ReadonlyMap<Mark, string>;
  /** What ssh, docker or bash said on its own account. */
  readonly complaint: string;
  /** The launcher itself could not be started. */
  readonly error: NodeJS.ErrnoException | undefined;
}

/** How long the script may take to end its tree, and a stray process to let go of the output. */
const graceMilliseconds = 3000;

/** Feeds a script of `scriptFor` to a launcher, and parts its marks from the output. Never rejects. */
export function runScript(
  [program, ...args]: readonly [string, ...string[]],
  script: string,
  { token, signal, onOutput, onEvent }: ScriptOptions,
): Promise<ScriptEnd> {
  // Detached, it does not get the terminal's Ctrl+C, which would end ssh or bash before the tree.
  const child = spawn(program, args, { detached: process.platform !== "win32", windowsHide: true });
  const marks = new Map<Mark, string>();
  const markLine = new RegExp(`\\n${token} (\\S+) (.*)\\r?\\n`, "g");
  let complaint = "";
  let error: NodeJS.ErrnoException | undefined;
  let held = "";
  let timer: NodeJS.Timeout | undefined;

  const end = (): void => {
    child.stdin.end();
    timer ??= setTimeout(() => {
      if (child.pid !== undefined && child.exitCode === null && child.signalCode === null)
        treeKill(child.pid, "SIGKILL");
      child.stdout.destroy();
      child.stderr.destroy();
    }, graceMilliseconds);
  };

  child.stdout.setEncoding("utf8").on("data", (chunk: string) => {
    const text = (held + chunk).replace(markLine, (_, name: Mark | "part" | "event", value: string) => {
      if (name === "part" || name === "event") onEvent(value, name === "event");
      else marks.set(name, value);
      return "";
    });
    // A chunk may end within a mark.
    const tail = text.slice(Math.max(text.lastIndexOf("\n"), 0));
    held = `\n${token}`.startsWith(tail) || tail.startsWith(`\n${token}`) ? tail : "";
    if (text.length > held.length) onOutput(stripVTControlCharacters(text.slice(0, text.length - held.length)));
    if (marks.has("exit")) end();
  });
  child.stderr.setEncoding("utf8").on("data", (chunk: string) => {
    complaint += chunk;
  });
  child.on("error", (cause) => {
    error = cause;
  });
  // A launcher that fails at once has not read its input, and its own complaint says more.
  child.stdin.on("error", () => {});
  child.stdin.write(script);
  child.on("exit", end);
  signal.addEventListener("abort", end);

  return new Promise((resolve) => {
    child.on("close", () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", end);
      if (held === "\n") onOutput(held);
      resolve({ marks, complaint: complaint.trim(), error });
    });
  });
}
