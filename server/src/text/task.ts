/** Work that pauses between its parts, so that its caller can let other work through, or give it up. */
export type Task<T = void> = Generator<void, T>;

/** Does all of it at once. */
export function finish<T>(task: Task<T>): T {
  for (;;) {
    const step = task.next();
    if (step.done) return step.value;
  }
}
