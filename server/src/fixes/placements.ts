import { type Placement, tensorOf } from "../analysis/domain/values";
import type { Argument } from "../analysis/flow";
import type { Node } from "../syntax/ast";
import { appendCall, nameSpan } from "../syntax/edits";
import { contains, type Span } from "../text/edits";
import { say } from "../text/localized";
import type { Fix, Related } from "./fix";

export function npuPlacementOf(argument: Argument | undefined): Placement | undefined {
  const at = tensorOf(argument?.value)?.at;
  return at?.place === "npu" ? at : undefined;
}

/** The words that move a value: `npu()` in `x.npu()`, or a factory's `device=...`. */
export function moveSpan(by: Node): Span {
  if (by.kind !== "call") return { start: by.start, end: by.end };
  const device = by.keywords.find((keyword) => keyword.name === "device");
  if (by.callee.kind === "attribute" && /^(npu|cuda|cpu|to|type_as)$/.test(by.callee.name)) {
    return { start: nameSpan(by.callee).start, end: by.end };
  }
  const { start, end } = device ?? by;
  return { start, end };
}

/** Points at the line that put a value where it is, unless the finding covers that already. */
export function placedHere(at: Placement, finding: Span): Related[] {
  const span = moveSpan(at.by);
  if (contains(finding, span)) return [];
  const place = at.place.toUpperCase();
  return [{ ...span, message: say(`It is put on the ${place} here.`, `它在这里被放到 ${place} 上。`) }];
}

export function passCpuCopy(argument: Argument, safe: boolean): Fix[] {
  if (argument.isUnpacked) return [];
  const title = say("Pass a CPU copy with .cpu()", "用 .cpu() 传入 CPU 副本");
  return [{ title, safe, changes: () => appendCall(argument.node, "cpu()") }];
}
