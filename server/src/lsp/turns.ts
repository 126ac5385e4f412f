import { setImmediate } from "node:timers/promises";
import type { Task } from "../text/task";

/** How long one task keeps the server to itself. Most checks end within it. */
const turnMs = 15;

/** Works on a task in turns with every other request. Gives it up, with undefined, once it is not wanted. */
export async function inTurns<T>(task: Task<T>, isWanted: () => boolean): Promise<T | undefined> {
  while (isWanted()) {
    for (const end = performance.now() + turnMs; performance.now() < end; ) {
      const step = task.next();
      if (step.done) return step.value;
    }
    // A message takes a few rounds of the event loop to be read, decoded and dispatched.
    for (let round = 0; round < 5; round++) await setImmediate();
  }
  return undefined;
}
