import { packedSequence } from "../../facts/operations";
import type { Call, Expression } from "../../syntax/ast";
import { lastName } from "../../syntax/walk";
import { type Instance, pathOf, type Tensor, tensorOf, unknown, type Value, wholeText } from "../domain/values";
import type { Argument, Invocation } from "../flow";
import { isMove } from "../models/placing";
import { attributeOf, boundTo, memberOf } from "./attributes";
import { argument, evaluate, read } from "./expressions";
import type { Interpreter } from "./interpreter";

const noKeywords: Invocation["keywords"] = new Map();
const expectsFailure = /^(assert_?)?raises|^assert\w*Raises/i;

/** A call whose outcome is still to be filled in. */
type OpenCall = Invocation & { result: Value; wasFollowed: boolean };

/** Evaluates what a call calls, and its arguments. */
export function invocationOf(machine: Interpreter, node: Call): OpenCall {
  const { callee: head } = node;
  const owner = head.kind === "attribute" ? argument(machine, head.object) : undefined;
  const callee =
    head.kind === "attribute" && owner
      ? read(machine, head, methodOf(machine, owner, head), owner.value)
      : evaluate(machine, head);
  const receiver = owner?.value.kind === "reference" ? undefined : owner;
  const method = receiver && lastName(head);
  const path =
    pathOf(callee) ??
    packedSubclassPath(machine, callee) ??
    (receiver && methodPath(machine, receiver.value, method ?? ""));

  const args: Argument[] = [];
  const hasAllArgs = addPositional(machine, node, args);
  const keywords = node.keywords.length > 0 ? new Map<string, Argument>() : undefined;
  const isWhole = (!keywords || addKeywords(machine, node, keywords)) && hasAllArgs;
  const { context } = machine;
  return {
    node,
    callee,
    path,
    receiver,
    method,
    args,
    keywords: keywords ?? noKeywords,
    isWhole,
    context,
    result: unknown,
    wasFollowed: false,
  };
}

/** `assertRaises(Error, f)` calls f where a failure is expected. */
function argumentOf(machine: Interpreter, call: Call, node: Expression): Argument {
  const mayBeCalled =
    call.args.length > 1 && (node.kind === "lambda" || node.kind === "name" || node.kind === "attribute");
  return mayBeCalled && expectsFailure.test(lastName(call.callee) ?? "")
    ? failingArgument(machine, node)
    : argument(machine, node);
}

function failingArgument(machine: Interpreter, node: Expression): Argument {
  return machine.under({ tolerates: ["*"] }, () => argument(machine, node));
}

/** Says whether that was all of them. */
function addPositional(machine: Interpreter, call: Call, args: Argument[]): boolean {
  let isWhole = true;
  for (const node of call.args) {
    const given = argumentOf(machine, call, node);
    const { value } = given;
    if (node.kind !== "starred") {
      if (isWhole) args.push(given);
    } else if (isWhole && value.kind === "sequence" && value.isWhole) {
      for (const item of value.items) args.push({ node: node.value, value: item, isUnpacked: true });
    } else isWhole = false;
  }
  return isWhole;
}

/** Says whether that was all of them. */
function addKeywords(machine: Interpreter, call: Call, keywords: Map<string, Argument>): boolean {
  let isWhole = true;
  for (const { name, value: node } of call.keywords) {
    const given = argumentOf(machine, call, node);
    const { value } = given;
    if (name) keywords.set(name, given);
    else if (value.kind === "mapping") {
      isWhole &&= value.isWhole;
      for (const entry of value.entries) {
        const key = wholeText(entry.key);
        if (key) keywords.set(key, { node, value: entry.value, isUnpacked: true });
      }
    } else isWhole = false;
  }
  return isWhole;
}

/** A subclass of PackedSequence with no constructor of its own is built the same way. */
function packedSubclassPath(machine: Interpreter, callee: Value): string | undefined {
  if (callee.kind !== "class" || memberOf(machine, callee, "__new__")) return undefined;
  return callee.bases.some((base) => pathOf(base) === packedSequence) ? packedSequence : undefined;
}

function methodOf(machine: Interpreter, owner: Argument, head: Expression & { kind: "attribute" }): Value {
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
  return of.lineage.some((type) => type.bases.some((base) => base.kind !== "class"));
}

function methodPath({ paths }: Interpreter, receiver: Value, method: string): string | undefined {
  const source = tensorOf(receiver);
  if (source) return paths.member(tensorOwners[source.type], method);
  if (receiver.kind !== "instance")
    return tensorOnlyMethods.test(method) && receiver.kind !== "class"
      ? paths.member(tensorOwners.tensor, method)
      : undefined;
  if (receiver.isModule && (isMove(method) || method === "to_empty")) return paths.member("torch.nn.Module", method);
  const { of } = receiver;
  if (tensorOnlyMethods.test(method) && mayBeTorchObject(of)) return paths.member(tensorOwners.tensor, method);
  return typeof of === "string" ? paths.member(of, method) : undefined;
}
