import { isNone } from "../analysis/domain/values";
import type { AnalyzedFile } from "../analysis/file";
import { type CallEvent, isMocked, tolerates, wouldFail } from "../analysis/flow";
import { npuOperatorAt } from "../facts/operators";
import type { Node } from "../syntax/ast";
import { nameSpan, textOf } from "../syntax/edits";
import { descendants, enclosing, siblingsOf } from "../syntax/walk";
import { lastPart } from "../text/dotted";
import { type Localized, say } from "../text/localized";
import { remembered } from "../text/remembered";
import type { Problem, Rule } from "./rule";

interface Parameter {
  readonly name: string;
  readonly isOptional: boolean;
  readonly isTensor: boolean;
  /** Undefined for one that is given by keyword. */
  readonly position: number | undefined;
}

const parametersOf = remembered((signature: string): Parameter[] => {
  const words = signature.split(" ").filter(Boolean);
  const star = words.includes("*") ? words.indexOf("*") : words.length;
  return words.flatMap((word, index) => {
    const [name, position] = [word.replace(/[=!]$/, ""), index < star ? index : undefined];
    return word === "*" ? [] : [{ name, position, isOptional: word.endsWith("="), isTensor: word.endsWith("!") }];
  });
});

interface Mismatch {
  readonly node: Node;
  readonly what: Localized;
  readonly isOmission?: boolean;
}

/** The first way in which a call does not fit one overload. */
function mismatchOf({ node, args, keywords, isWhole }: CallEvent, signature: string): Mismatch | undefined {
  const parameters = parametersOf(signature);
  for (const [keyword, given] of keywords) {
    // torch_npu's documentation calls the first tensor `input`, and `out` may be of an overload that is made from this one.
    const parameter = parameters.find(({ name }) => name === keyword || (name === "self" && keyword === "input"));
    const written = given.node.parent?.kind === "keyword" ? given.node.parent : given.node;
    if (!parameter && keyword !== "out")
      return { node: written, what: say(`has no parameter called ${keyword}`, `没有名为 ${keyword} 的参数`) };
    if (parameter?.position !== undefined && parameter.position < args.length)
      return { node: written, what: say(`is given ${keyword} twice`, `重复收到了参数 ${keyword}`) };
  }
  const most = parameters.filter(({ position }) => position !== undefined).length;
  const surplus = args[most]?.node;
  if (surplus)
    return { node: surplus, what: say(`takes at most ${most} arguments by position`, `最多接受 ${most} 个位置参数`) };
  for (const { name, position = -1, isOptional, isTensor } of parameters) {
    const given = args[position] ?? keywords.get(name) ?? (name === "self" ? keywords.get("input") : undefined);
    if (!given && !isOptional && isWhole)
      return { node: node.callee, what: say(`needs the argument ${name}`, `缺少参数 ${name}`), isOmission: true };
    if (given && isTensor && isNone(given.value))
      return {
        node: given.node,
        what: say(`needs a tensor for ${name}, and not None`, `的 ${name} 必须是张量，不能是 None`),
      };
  }
  return undefined;
}

/** A test that expects an error and leaves out an argument by mistake passes for the wrong reason. */
function testsArguments({ node }: CallEvent): boolean {
  const [test, module] = [enclosing(node, "function"), enclosing(node, "module")];
  return !test || !module || /missing|argument|param|schema|required|without|_args?\b/i.test(textOf(module, test));
}

function schemaProblem(call: CallEvent): Problem | undefined {
  const { path = "", context } = call;
  const mismatches = npuOperatorAt(path)?.signatures.map((signature) => mismatchOf(call, signature)) ?? [];
  const [first] = mismatches;
  if (!first || mismatches.includes(undefined) || context.reach !== "live") return undefined;
  if (tolerates(context, "RuntimeError", "TypeError") && (!first.isOmission || testsArguments(call))) return undefined;
  const { node, what } = first;
  const message = say(
    `${lastPart(path)} ${what.en}, so this call fits none of its schemas.`,
    `${lastPart(path)} ${what.zh}，此调用不符合它的任何签名。`,
  );
  return { start: node.start, end: node.end, message, contexts: [context] };
}

/** What first reads a call's result: the code around the call, or around a name that the next statement reads. */
function readerOf({ parent }: Node): Node | undefined {
  const [target, ...more] = parent?.kind === "assignment" && !parent.operator ? parent.targets : [];
  if (parent?.kind !== "assignment" || target?.kind !== "name" || more.length > 0) return parent;
  const block = siblingsOf(parent);
  const isTarget = (node: Node): boolean => node.kind === "name" && node.id === target.id;
  const next = block.slice(block.indexOf(parent) + 1).find((each) => descendants(each).some(isTarget));
  // A branch may ask what it is first.
  if (!next || "arms" in next || "body" in next) return undefined;
  const nodes = descendants(next.kind === "assignment" ? next.value : next);
  return nodes.some(({ kind }) => /^(conditional|logical|comprehension|lambda)$/.test(kind))
    ? undefined
    : nodes.find(isTarget)?.parent;
}

function tupleProblem({ node, path = "", context }: CallEvent): Problem | undefined {
  const count = npuOperatorAt(path)?.result;
  const reader = typeof count === "number" ? readerOf(node) : undefined;
  if (reader?.kind !== "attribute" || /^(count|index|_.*)$/.test(reader.name)) return undefined;
  const message = say(
    `${lastPart(path)} returns a tuple of ${count}, which has no ${reader.name}. Take one of its items first.`,
    `${lastPart(path)} 返回包含 ${count} 个元素的元组，它没有 ${reader.name}。请先取出其中一个元素。`,
  );
  return wouldFail(context, "AttributeError") ? { ...nameSpan(reader), message, contexts: [context] } : undefined;
}

function problemAt(call: CallEvent): Problem | undefined {
  if (call.wasFollowed || call.receiver || isMocked(call.context, call.path ?? "")) return undefined;
  return schemaProblem(call) ?? tupleProblem(call);
}

function misusesOperator(call: CallEvent): boolean {
  return problemAt(call) !== undefined;
}

export const npuOperatorMisuse: Rule = {
  name: "npu-operator-misuse",
  severity: "warning",
  summary: say("A call does not fit the schema of torch_npu's operator.", "调用不符合 torch_npu 算子的签名。"),
  // torch_npu.onnx puts wrappers with parameters of their own in the operators' places.
  check: ({ module, flow }: AnalyzedFile): Problem[] =>
    module.text.includes("onnx") ? [] : flow.where("calls", misusesOperator).flatMap((call) => problemAt(call) ?? []),
};
