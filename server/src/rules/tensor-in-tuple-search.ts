import { numberOf, tensorOf } from "../analysis/domain/values";
import type { CallEvent, Operation } from "../analysis/flow";
import { type Argument, type ExecutionContext, wouldFail } from "../analysis/flow";
import type { Node } from "../syntax/ast";
import { lastName } from "../syntax/walk";
import { say } from "../text/localized";
import type { Problem, Rule } from "./rule";

function problemsIn(
  node: Node,
  tuple: Argument | undefined,
  sought: Argument | undefined,
  stopsAtFirst: boolean,
  context: ExecutionContext,
): Problem[] {
  const packed = tensorOf(tuple?.value);
  if (packed?.type !== "packed" || !sought || !wouldFail(context, "RuntimeError")) return [];
  const tensor = tensorOf(sought.value);
  // A number is compared with the data in the same way.
  if (tensor?.type !== "tensor" && tensor?.type !== "any" && numberOf(sought.value) === undefined) return [];
  // The first field is found by identity, before anything is compared.
  const isOtherField = sought.node.kind === "attribute" && lastName(sought.node) === "batch_sizes";
  const mayBeData = tensor && !isOtherField && (!tensor.at || !packed.at || tensor.at.by === packed.at.by);
  if (stopsAtFirst && mayBeData) return [];
  const message = say(
    "Searching a PackedSequence for a tensor or a number compares its tensors with ==, which raises RuntimeError on any device. Compare the field with `is`.",
    "在 PackedSequence 中查找张量或数字会用 == 比较其中的张量，在任何设备上都会抛出 RuntimeError。请用 `is` 比较字段。",
  );
  return [{ start: node.start, end: node.end, message, contexts: [context] }];
}

function searches({ method, args }: CallEvent): boolean {
  return (method === "count" || method === "index") && args.length === 1;
}

function isMembershipTest({ operator }: Operation): boolean {
  return operator.endsWith("in");
}

export const tensorInTupleSearch: Rule = {
  name: "tensor-in-tuple-search",
  severity: "error",
  summary: say(
    "count, index or in looks for a tensor in a PackedSequence.",
    "用 count、index 或 in 在 PackedSequence 中查找张量。",
  ),
  check: ({ flow }): Problem[] => [
    ...flow
      .where("calls", searches)
      .flatMap(({ node, method, receiver, args, context }) =>
        problemsIn(node, receiver, args[0], method === "index", context),
      ),
    ...flow
      .where("operations", isMembershipTest)
      .flatMap(({ node, left, right, context }) => problemsIn(node, right, left, true, context)),
  ],
};
