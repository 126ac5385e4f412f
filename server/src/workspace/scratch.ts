import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { setImmediate } from "node:timers/promises";

const interruptions = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Does some synchronous work in a temporary folder. An interruption takes effect once the folder is gone. */
export async function inScratchFolder<T>(work: (folder: string) => T): Promise<T> {
  let received: NodeJS.Signals | undefined;
  const hold = (signal: NodeJS.Signals): void => {
    received = signal;
  };
  for (const signal of interruptions) process.on(signal, hold);
  let folder: string | undefined;
  try {
    folder = mkdtempSync(path.join(tmpdir(), "npukit-"));
    return work(folder);
  } finally {
    if (folder) rmSync(folder, { recursive: true, force: true });
    // Signals are heard when the event loop polls, which it has surely done by its second turn.
    await setImmediate();
    await setImmediate();
    for (const signal of interruptions) process.off(signal, hold);
    if (received) process.kill(process.pid, received);
  }
}
