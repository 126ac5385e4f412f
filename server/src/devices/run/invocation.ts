import { packedSequence } from "../../facts/operations";
import type { Call, Expression } from "../../python/ast";
import { lastName } from "../../python/walk";
import type { Argument, Invocation } from "../flow";
import { type Instance, pathOf, type Tensor, tensorOf, unknown, type Value, wholeText } from "../values";
import { attributeOf, boundTo, lineageOf, memberOf } from "./attributes";
import { argument, evaluate, read } from "./expressions";
import type { Machine } from "./machine";
import { isMove } from "./placing";

const noKeywords: Invocation["keywords"] = new Map();
const expectsFailure = /^(assert_?)?raises|^assert\w*Raises/i;

/** Evaluates what a call calls, and its arguments. */
export function invocationOf(machine: Machine, node: Call): Invocation {
  const { callee: head } = node;
  const owner = head.kind === "attribute" ? argument(machine, head.object) : undefined;
  const callee =
    head.kind === "attribute" && owner
      ? read(machine, head, methodOf(machine, owner, head), owner.value)
      : evaluate(machine, head);
  const receiver = owner?.value.kind === "reference" ? undefined : owner;
  const method = receiver && lastName(head);
  const path =
    pathOf(callee) ?? packedSubclassPath(machine, callee) ?? (receiver && methodPath(receiver.value, method ?? ""));

  const args: Argument[] = [];
  const keywords = node.keywords.length > 0 ? new Map<string, Argument>() : undefined;
  let isWhole = true;
  // `assertRaises(Error, f)` calls f where a failure is expected.
  const takesCallable = node.args.length > 1 && expectsFailure.test(lastName(head) ?? "");
  const evaluateArgument = (each: Expression): Argument =>
    takesCallable && (each.kind === "lambda" || each.kind === "name" || each.kind === "attribute")
      ? machine.under({ tolerates: ["*"] }, () => argument(machine, each))
      : argument(machine, each);
  for (const each of node.args) {
    const given = evaluateArgument(each);
    const { value } = given;
    if (each.kind !== "starred") {
      if (isWhole) args.push(given);
    } else if (isWhole && value.kind === "sequence" && value.isWhole) {
      for (const item of value.items) args.push({ node: each.value, value: item, isUnpacked: true });
    } else isWhole = false;
  }
  for (const keyword of node.keywords) {
    const given = evaluateArgument(keyword.value);
    const { value } = given;
    if (keyword.name) keywords?.set(keyword.name, given);
    else {
      isWhole &&= value.kind === "mapping" && value.isWhole;
      for (const entry of value.kind === "mapping" ? value.entries : []) {
        const name = wholeText(entry.key);
        if (name) keywords?.set(name, { node: keyword.value, value: entry.value, isUnpacked: true });
      }
    }
  }
  return { node, callee, path, receiver, method, args, keywords: keywords ?? noKeywords, isWhole, site: machine.site };
}

/** A subclass of PackedSequence with no constructor of its own is built the same way. */
function packedSubclassPath(machine: Machine, callee: Value): string | undefined {
  if (callee.kind !== "class" || memberOf(machine, callee, "__new__")) return undefined;
  return callee.bases.some((base) => pathOf(base) === packedSequence) ? packedSequence : undefined;
}

function methodOf(machine: Machine, owner: Argument, head: Expression & { kind: "attribute" }): Value {
  if (owner.node.kind !== "call" || lastName(owner.node) !== "super") return attributeOf(machine, owner.value, head);
  const running = machine.callStack.at(-1);
  const type = running && machine.definitions.get(running)?.owner;
  const self = running?.parameters[0] && machine.lookUp(running.parameters[0].name);
  return type && self ? boundTo(self, memberOf(machine, type, head.name, 1) ?? unknown) : unknown;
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

/** A mock is not, and neither is a class of this file that inherits from nothing imported. */
function mayBeTorchObject(of: Instance["of"]): boolean {
  if (typeof of === "string") return !of.startsWith("unittest.mock");
  return lineageOf(of).some((type) => type.bases.some((base) => base.kind !== "class"));
}

function methodPath(receiver: Value, method: string): string | undefined {
  const source = tensorOf(receiver);
  if (source) return `${tensorOwners[source.type]}.${method}`;
  if (receiver.kind !== "instance")
    return tensorOnlyMethods.test(method) && receiver.kind !== "class" ? `torch.Tensor.${method}` : undefined;
  if (receiver.isModule && (isMove(method) || method === "to_empty")) return `torch.nn.Module.${method}`;
  const { of } = receiver;
  if (tensorOnlyMethods.test(method) && mayBeTorchObject(of)) return `torch.Tensor.${method}`;
  return typeof of === "string" ? `${of}.${method}` : undefined;
}
