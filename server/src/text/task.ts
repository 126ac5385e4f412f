/** Work that pauses between its parts, so that its caller can let other work through, or give it up. */
export type Task<T = void> = Generator<void, T>;

/** Does all of it at once. */
export function finish<T>(task: Task<T>): T {
  for (;;) {
    const step = task.next();
    if (step.done) return step.value;
  }
}

/** Lets several callers wait for one task. Whichever is running does its next part, and one may give up without harm. */
export function shared<T>(task: Task<T>): () => Task<T> {
  let outcome: { readonly value: T } | { readonly error: unknown } | undefined;
  return function* (): Task<T> {
    while (!outcome) {
      try {
        const step = task.next();
        if (step.done) outcome = { value: step.value };
      } catch (error) {
        outcome = { error };
      }
      if (!outcome) yield;
    }
    if ("error" in outcome) throw outcome.error;
    return outcome.value;
  };
}
