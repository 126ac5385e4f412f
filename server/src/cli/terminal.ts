import { isatty } from "node:tty";
import { createColors } from "picocolors";
import { type Language, languageOf } from "../text/localized";
import { withProgress } from "./progress";

export type Colors = ReturnType<typeof createColors>;

/** Where a command writes. Results go to `out` and the rest to `err`; neither adds a line end. */
export interface Terminal {
  readonly language: Language;
  out(text: string | Uint8Array): void;
  err(text: string): void;
  /** Shows how far a long command has come, on a line that the next output replaces. Only a terminal has it. */
  progress?(done: number, total: number): void;
  /** They do nothing unless stdout shows colour. */
  readonly colors: Colors;
}

export function processTerminal(): Terminal {
  const { env } = process;
  // POSIX's order. Windows sets none of these, and Intl knows its display language.
  const locale = env.LC_ALL || env.LC_MESSAGES || env.LANG || (process.platform === "win32" ? systemLocale() : "C");
  const colored = env.FORCE_COLOR
    ? env.FORCE_COLOR !== "0"
    : !env.NO_COLOR && env.TERM !== "dumb" && process.stdout.isTTY;
  const [out, err] = [writerTo(() => process.stdout), writerTo(() => process.stderr)];
  return {
    language: languageOf(locale),
    ...(isatty(2) && env.TERM !== "dumb" ? withProgress({ out, err }) : { out, err }),
    colors: createColors(colored === true),
  };
}

function systemLocale(): string {
  return Intl.DateTimeFormat().resolvedOptions().locale;
}

function writerTo(open: () => NodeJS.WriteStream): (text: string | Uint8Array) => void {
  let stream: NodeJS.WriteStream | undefined;
  return (text: string | Uint8Array): void => {
    stream ??= open().on("error", onWriteError);
    if (stream.writable) stream.write(text);
  };
}

/** A reader that has seen enough, as `head` has, must not stop fixes halfway or change the exit code. */
function onWriteError(error: NodeJS.ErrnoException): void {
  if (error.code === "EPIPE") return;
  console.error(`npukit: ${error.message}`);
  process.exit(2);
}
