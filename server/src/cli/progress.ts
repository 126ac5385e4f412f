import type { Terminal } from "./terminal";

/** A command that ends within this shows no progress. */
const [quietMs, redrawMs] = [500, 100];

/** Adds a counter on stderr, which is wiped before anything else is written. */
export function withProgress({ out, err }: Pick<Terminal, "out" | "err">): Pick<Terminal, "out" | "err" | "progress"> {
  let isShown = false;
  let dueAt = quietMs;
  const wipe = (): void => {
    if (isShown) err("\r\x1b[K");
    isShown = false;
  };
  const wiping =
    <Text>(write: (text: Text) => void) =>
    (text: Text): void => {
      wipe();
      write(text);
    };
  function progress(done: number, total: number): void {
    if (done >= total) wipe();
    if (done >= total || performance.now() < dueAt) return;
    wiping(err)(`${done}/${total}`);
    [isShown, dueAt] = [true, performance.now() + redrawMs];
  }
  return { out: wiping(out), err: wiping(err), progress };
}
