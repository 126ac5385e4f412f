import { packedSequence } from "../../../facts/operations";
import { type Instance, pathOf, type Tensor, tensorOf, type Value } from "../../domain/values";
import { memberOf } from "../../interpreter/attributes";
import { dottedPath } from "../../interpreter/dotted-paths";
import type { Interpreter } from "../../interpreter/interpreter";
import { isMove } from "./placing";

export function calleePath(
  interpreter: Interpreter,
  callee: Value,
  receiver: Value | undefined,
  method = "",
): string | undefined {
  return packedSubclassPath(interpreter, callee) ?? (receiver && methodPath(receiver, method));
}

/** A subclass of PackedSequence with no constructor of its own is built the same way. */
function packedSubclassPath(interpreter: Interpreter, callee: Value): string | undefined {
  if (callee.kind !== "class" || memberOf(interpreter, callee, "__new__")) return undefined;
  return callee.bases.some((base) => pathOf(base) === packedSequence) ? packedSequence : undefined;
}

const tensorOwners: Readonly<Record<Tensor["type"], string>> = {
  tensor: "torch.Tensor",
  any: "torch.Tensor",
  packed: packedSequence,
  storage: "torch.TypedStorage",
  "untyped-storage": "torch.UntypedStorage",
};

/** Names that hardly anything but a tensor or a module has. */
const tensorOnlyMethods = /^(cuda|npu|to|to_empty|new(_\w+)?)$/;

/** A mock is not, and neither is one of the project's classes that inherits from nothing outside it. */
function mayBeTorchObject(of: Instance["of"]): boolean {
  if (typeof of === "string") return !of.startsWith("unittest.mock");
  return of.lineage.some((type) =>
    type.bases.some((base) => base.kind !== "class" && pathOf(base) !== "builtins.object"),
  );
}

function methodPath(receiver: Value, method: string): string | undefined {
  const source = tensorOf(receiver);
  if (source) return dottedPath(tensorOwners[source.type], method);
  if (receiver.kind !== "instance")
    return tensorOnlyMethods.test(method) && receiver.kind !== "class"
      ? dottedPath(tensorOwners.tensor, method)
      : undefined;
  if (receiver.isModule && (isMove(method) || method === "to_empty")) return dottedPath("torch.nn.Module", method);
  const { of } = receiver;
  if (tensorOnlyMethods.test(method) && mayBeTorchObject(of)) return dottedPath(tensorOwners.tensor, method);
  return typeof of === "string" ? dottedPath(of, method) : undefined;
}
