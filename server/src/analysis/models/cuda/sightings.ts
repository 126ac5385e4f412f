import { npuPath } from "../../../facts/hosts";
import { isCudaName, isNpuName } from "../../domain/devices";
import { tensorOf, type Value } from "../../domain/values";
import type { CallEvent } from "../../flow";
import type { Interpreter } from "../../interpreter/interpreter";

// What counts as evidence that some code is for a device.

/** A string as it is written, or something imported. */
export function noteNamed({ evidence }: Interpreter, value: Value): void {
  if (value.kind === "reference") {
    if (npuPath.test(value.path)) evidence.noteNpu();
    else if (value.path.startsWith("torch.cuda")) evidence.cuda++;
  } else if (value.kind === "text" && value.text.length <= "privateuse1".length) {
    if (isNpuName(value)) evidence.noteNpu();
    else if (isCudaName(value)) evidence.cuda++;
  }
}

export function noteCall({ evidence }: Interpreter, { node, method, receiver, result, context }: CallEvent): void {
  const at = result.kind === "tensor" && result.at?.by === node ? result.at : undefined;
  if (method === "cuda" || at?.asCuda) evidence.cuda++;
  else if (method === "npu" || at?.place === "npu") {
    evidence.noteNpu();
    evidence.hasPlacedOnNpu ||= context.reach === "live";
  } else if (
    method === "cpu" ||
    method === "numpy" ||
    method === "item" ||
    method === "tolist" ||
    at?.place === "cpu"
  ) {
    if (receiver && (tensorOf(receiver.value)?.at?.place ?? "cuda") === "cuda") evidence.copies++;
  }
}
