import { newInstance, type Value, wholeText } from "../domain/values";
import { argumentAt, type Invocation } from "../flow";
import type { Interpreter } from "../interpreter/interpreter";
import type { CallModel } from "../interpreter/models";

export const forkContext = "multiprocessing.context.ForkContext";

/** `get_context("fork")`, and the processes that it makes. */
function forkResult(_: Interpreter, call: Invocation): Value | undefined {
  const { path } = call;
  if (path === `${forkContext}.Process`) return newInstance("multiprocessing.context.ForkProcess");
  if (path !== "multiprocessing.get_context" && path !== "torch.multiprocessing.get_context") return undefined;
  return wholeText(argumentAt(call, 0, "method")?.value) === "fork" ? newInstance(forkContext) : undefined;
}

export const fork: CallModel = { callees: /^(torch\.)?multiprocessing\./, result: forkResult };
