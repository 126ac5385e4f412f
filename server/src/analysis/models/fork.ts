import { newInstance, type Value, wholeText } from "../domain/values";
import { argumentAt, type Invocation } from "../flow";

export const forkContext = "multiprocessing.context.ForkContext";

/** `get_context("fork")`, and the processes that it makes. */
export function forkResult(call: Invocation): Value | undefined {
  const { path } = call;
  if (path === `${forkContext}.Process`) return newInstance("multiprocessing.context.ForkProcess");
  if (path !== "multiprocessing.get_context" && path !== "torch.multiprocessing.get_context") return undefined;
  return wholeText(argumentAt(call, 0, "method")?.value) === "fork" ? newInstance(forkContext) : undefined;
}
