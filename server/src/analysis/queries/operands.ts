import { npuOperatorAt, operatorAt } from "../../facts/operators";
import type { Node } from "../../syntax/ast";
import { flagOf } from "../domain/flags";
import { placeOf } from "../domain/values";
import {
  type Argument,
  allArguments,
  argumentAt,
  type CallEvent,
  type ExecutionContext,
  type Flow,
  isMocked,
} from "../flow";
import { tritonLauncher } from "../models/triton";

/** Values that one operation needs on one device. */
export interface Meeting {
  readonly node: Node;
  readonly kind: "operation" | "index" | "comparison" | "launch";
  readonly operands: readonly Argument[];
  /** A CPU tensor with no dimensions may take part. */
  readonly takesScalars: boolean;
  /** The first operand receives the result. */
  readonly isInPlace: boolean;
  /** It is one of the comparisons for which Ascend 950 moves a CPU operand itself. */
  readonly crossesOn950?: boolean;
  readonly context: ExecutionContext;
}

export function itemsOf(list: Argument): Argument[] {
  const { node, value } = list;
  if (value.kind !== "sequence") return [list];
  const written =
    node.kind === "collection" &&
    value.isWhole &&
    node.items.length === value.items.length &&
    !node.items.some(({ kind }) => kind === "starred");
  return value.items.flatMap((item, index) =>
    itemsOf({ node: (written && node.items[index]) || node, value: item, isUnpacked: !written }),
  );
}

const comparison = /\.(eq|ne|[lg][te]|not_equal|(less|greater)(_equal)?|max(imum)?|min(imum)?)_?(\.\w+)?$/;

function meetingIn(call: CallEvent): Meeting | undefined {
  const { node, path = "", context } = call;
  const isLoss =
    call.callee.kind === "instance" &&
    typeof call.callee.of === "string" &&
    /^torch\.nn\.\w+(?<!CTC)Loss$/.test(call.callee.of);
  if (call.callee.kind === "instance" && call.callee.of === tritonLauncher)
    return { node, kind: "launch", operands: allArguments(call), takesScalars: false, isInPlace: false, context };
  if (isLoss) return { node, kind: "operation", operands: call.args, takesScalars: true, isInPlace: false, context };
  if (
    !path.startsWith("torch") ||
    call.wasFollowed ||
    isMocked(context, path) ||
    call.args.length + call.keywords.size === 0
  )
    return undefined;
  const given = [...(call.receiver ? [call.receiver] : []), ...call.args, ...call.keywords.values()];
  if (path === "torch.testing.assert_close") {
    const check = call.keywords.get("check_device");
    const checksDevice = call.isWhole && (!check || flagOf(check.value).actual === true);
    const operands = [
      call.args[0] ?? call.keywords.get("actual"),
      call.args[1] ?? call.keywords.get("expected"),
    ].filter((each) => each !== undefined);
    return checksDevice
      ? { node, kind: "comparison", operands, takesScalars: false, isInPlace: false, context }
      : undefined;
  }
  const checked = npuOperatorAt(path)?.tensors?.split(" ");
  if (checked) {
    const operands = checked.flatMap((name, index) => (name && argumentAt(call, index, name)) || []).flatMap(itemsOf);
    return { node, kind: "operation", operands, takesScalars: true, isInPlace: false, context };
  }
  const { devices, out: writesOut } = operatorAt(path) ?? {};
  const out = writesOut ? call.keywords.get("out") : undefined;
  if (!devices && !out) return undefined;
  const inputs = (devices ? given : given.slice(0, 1))
    .filter((each) => each !== call.keywords.get("out"))
    .flatMap(itemsOf);
  const outputs = out ? itemsOf(out) : [];
  const operands = [...inputs, ...outputs];
  return {
    node,
    kind: "operation",
    operands,
    takesScalars: devices === "broadcast",
    isInPlace: path.endsWith("_"),
    crossesOn950: comparison.test(path) && !(out && placeOf(out.value) === "cpu"),
    context,
  };
}

export function meetingsIn(flow: Pick<Flow, "calls" | "operations">): Meeting[] {
  const operations = flow.operations.flatMap(({ node, operator, left, right, context }): Meeting[] => {
    if (operator.endsWith("in")) return [];
    const kind = operator.startsWith("[]") ? "index" : "operation";
    return [
      {
        node,
        kind,
        operands: [left, right],
        takesScalars: operator !== "@",
        isInPlace: node.kind === "assignment",
        crossesOn950: /^([=!]=|[<>]=?)$/.test(operator),
        context,
      },
    ];
  });
  return [...operations, ...flow.calls.map(meetingIn).filter((meeting) => meeting !== undefined)];
}
