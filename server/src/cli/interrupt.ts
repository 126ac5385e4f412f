import { say, UserError } from "../text/localized";

/** Ctrl+C cancels the work, so that it can end its processes and remove its temporary files. */
export async function interruptibly<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const interrupt = new AbortController();
  const cancel = (): void => interrupt.abort();
  process.once("SIGINT", cancel).once("SIGTERM", cancel);
  try {
    return await work(interrupt.signal);
  } catch (error) {
    throw interrupt.signal.aborted ? new UserError(say("cancelled", "已取消")) : error;
  } finally {
    process.off("SIGINT", cancel).off("SIGTERM", cancel);
  }
}
