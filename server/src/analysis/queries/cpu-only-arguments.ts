import { type CpuOnlyParameter, cpuOnlyParameters } from "../../facts/cpu-only";
import { flagOf } from "../domain/flags";
import { type Argument, argumentAt, type CallEvent } from "../flow";

/** The arguments of a call that must be on the CPU, and the row of the table that says so. */
export function cpuOnlyArguments(
  call: CallEvent,
): { readonly parameter: CpuOnlyParameter; readonly given: readonly Argument[] } | undefined {
  const { path } = call;
  const parameter = path && cpuOnlyParameters.find(({ callee }) => callee.test(path));
  if (!parameter) return undefined;
  const { position, keyword, unless } = parameter;
  const lifted = unless === undefined ? undefined : call.keywords.get(unless);
  if (unless && (!call.isWhole || (lifted && flagOf(lifted.value).actual !== false))) return undefined;
  if (position === "all") return { parameter, given: call.args.slice(0, 2) };
  const argument = position === "self" ? call.receiver : argumentAt(call, position, keyword);
  return { parameter, given: argument ? [argument] : [] };
}
