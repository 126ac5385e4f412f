import type { Attribute, Call, Expression } from "../../syntax/ast";
import { lastName } from "../../syntax/walk";
import { pathOf, unknown, type Value, wholeText } from "../domain/values";
import type { Argument, Invocation } from "../flow";
import { attributeOf, boundTo, memberOf } from "./attributes";
import { Escape } from "./escape";
import { argument, evaluate, read } from "./expressions";
import type { Interpreter } from "./interpreter";

const noKeywords: Invocation["keywords"] = new Map();
const addingMethods = new Set(["append", "extend", "add", "update"]);
const expectsFailure = /^(assert_?)?raises|^assert\w*Raises/i;

/** A call whose outcome is still to be filled in. */
type OpenCall = Invocation & { result: Value; wasFollowed: boolean };

/** Evaluates what a call calls, and its arguments. */
export function invocationOf(interpreter: Interpreter, node: Call): OpenCall {
  const { callee: head } = node;
  const [callee, owner] = head.kind === "attribute" ? methodOf(interpreter, head) : [evaluate(interpreter, head)];
  const receiver = owner?.value.kind === "reference" ? undefined : owner;
  const method = receiver && lastName(head);
  const path = pathOf(callee) ?? interpreter.models.calleePath(interpreter, callee, receiver?.value, method);

  const args: Argument[] = [];
  const hasAllArgs = addPositional(interpreter, node, args);
  const keywords = node.keywords.length > 0 ? new Map<string, Argument>() : undefined;
  const isWhole = (!keywords || addKeywords(interpreter, node, keywords)) && hasAllArgs;
  const { context } = interpreter;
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
function argumentOf(interpreter: Interpreter, call: Call, node: Expression): Argument {
  const mayBeCalled =
    call.args.length > 1 && (node.kind === "lambda" || node.kind === "name" || node.kind === "attribute");
  return mayBeCalled && expectsFailure.test(lastName(call.callee) ?? "")
    ? failingArgument(interpreter, node)
    : argument(interpreter, node);
}

function failingArgument(interpreter: Interpreter, node: Expression): Argument {
  return interpreter.withContext({ tolerates: ["*"] }, () => argument(interpreter, node));
}

/** Says whether that was all of them. */
function addPositional(interpreter: Interpreter, call: Call, args: Argument[]): boolean {
  let isWhole = true;
  for (const node of call.args) {
    const given = argumentOf(interpreter, call, node);
    const { value } = given;
    if (node.kind !== "starred") {
      if (isWhole) args.push(given);
      // Its position is unknown, and so is what becomes of it.
      else new Escape(interpreter).take(value);
    } else if (isWhole && value.kind === "sequence" && value.isWhole) {
      for (const item of value.items) args.push({ node: node.value, value: item, isUnpacked: true });
    } else isWhole = false;
  }
  return isWhole;
}

/** Says whether that was all of them. */
function addKeywords(interpreter: Interpreter, call: Call, keywords: Map<string, Argument>): boolean {
  let isWhole = true;
  for (const { name, value: node } of call.keywords) {
    const given = argumentOf(interpreter, call, node);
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

/** What `owner.name` calls, and the owner. That of `super().name` is `self`. */
function methodOf(interpreter: Interpreter, head: Attribute): [Value, Argument] {
  const owner = addingMethods.has(head.name)
    ? interpreter.accumulating(head.object, () => argument(interpreter, head.object))
    : argument(interpreter, head.object);
  if (owner.node.kind !== "call" || lastName(owner.node) !== "super")
    return [read(interpreter, head, attributeOf(interpreter, owner.value, head), owner.value), owner];
  const running = interpreter.frame.callable;
  const first = running?.node.parameters[0];
  const self = (first && interpreter.lookUp(first.name)) ?? unknown;
  // The search goes on in the order of the instance's own class, which may have mixed others in.
  const type = self.kind === "instance" && typeof self.of !== "string" ? self.of : running?.owner;
  const passed = running?.owner ? (type?.lineage.indexOf(running.owner) ?? -1) + 1 : 0;
  const member = type && passed > 0 ? memberOf(interpreter, type, head.name, passed) : undefined;
  const isPlainObject = self.kind === "instance" && !self.isModule;
  return [
    read(interpreter, head, boundTo(self, member ?? unknown), owner.value),
    isPlainObject ? { ...owner, value: self } : owner,
  ];
}
