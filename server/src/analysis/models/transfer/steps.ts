import { transferVariable } from "../../../facts/transfer";
import type { ImportedSource } from "../../../semantic/sources";
import type { Node } from "../../../syntax/ast";
import { pathOf, type Value, wholeText } from "../../domain/values";
import { contextWith } from "../../flow";
import type { Host } from "../host";
import { type Step, stepsAt, transferRequest } from "./process";

function take(host: Host, steps: readonly Step[]): void {
  if (host.context.reach !== "live" || steps.length === 0) return;
  const { source } = host.moduleScope;
  // Earlier states may be gone back to, so each change is made to a copy.
  host.process = host.process.copy();
  for (const step of steps)
    host.process.take(step, source.neighbours, "path" in source ? (source as ImportedSource) : undefined);
  if (host.process.transfer && !host.context.transfer) host.context = contextWith(host.context, { transfer: true });
}

/** Lets an import, or a call that changes `os.environ`, act on the process. */
export function takeSteps(host: Host, node: Node): void {
  take(host, stepsAt(node));
}

/** `owner[key] = value`, which may set the variable that asks for transfer_to_npu. */
export function noteVariableSet(host: Host, target: Node, owner: Value, key: Value, value: Value): void {
  if (pathOf(owner) === "os.environ" && wholeText(key) === transferVariable)
    take(host, [transferRequest(wholeText(value), target)]);
}
