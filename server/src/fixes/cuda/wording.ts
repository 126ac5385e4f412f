import type { AnalyzedFile } from "../../analysis/file";
import type { CallEvent } from "../../analysis/flow";
import { applies, idioms } from "../../facts/idioms";
import type { Node, StringLiteral } from "../../syntax/ast";
import type { Change } from "../../syntax/changes";
import { textOf } from "../../syntax/edits";
import { lastName, literalText, nodeAt, statementOf } from "../../syntax/walk";
import { contains } from "../../text/edits";
import { dependentEdit, followsTest } from "./dependent-edits";
import { rewriteDeviceString } from "./in-calls";
import { rewriteLiteral } from "./spelling";
import type { CudaUse } from "./use";

/** The strings of a file in whose text a pattern matches. Only the functions that hold one are parsed. */
export function stringsMatching({ module }: AnalyzedFile, pattern: RegExp): StringLiteral[] {
  const strings = [...module.text.matchAll(pattern)].flatMap(({ index }) => {
    const { kind, parent } = nodeAt(module, { start: index, end: index + 1 });
    return kind === "text" && parent?.kind === "string" ? [parent] : [];
  });
  return [...new Set(strings)];
}

/** The call that takes a node as an argument, by position or by keyword. */
export function takerOf({ parent }: Node): (Node & { kind: "call" }) | undefined {
  const holder = parent?.kind === "keyword" ? parent.parent : parent;
  return holder?.kind === "call" ? holder : undefined;
}

/** `device_type="cuda"` on an OpInfo's expected failure, tolerance or decorator. A skip would hide a test unasked. */
export function isOpInfoDevice({ module }: AnalyzedFile, literal: StringLiteral): boolean {
  const call = takerOf(literal);
  return (
    literal.parent?.kind === "keyword" &&
    literal.parent.name === "device_type" &&
    call !== undefined &&
    /^(xfail\w*|tol\d|decorate\w*|DecorateInfo)$/.test(lastName(call) ?? "") &&
    !/skip/i.test(textOf(module, call))
  );
}

/** A shard's place, as in `"rank:0/cuda:0"`. */
const placement = /^rank:.*\/cuda\b/;

/** How a device shows in the text of a tensor or of an error. */
const printedDevice = /device=\\?['"]cuda\b|type=\\?['"]cuda\b|\bcuda:(\d|\{)|device type:? cuda\b/;

function isPlacement(literal: StringLiteral): boolean {
  return placement.test(literal.parts.map((part) => (part.kind === "text" ? part.text : "0")).join(""));
}

/** `torch.device("cuda")`, or `"cuda:0"` as a dictionary's value. Either raises nothing until it reaches unseen code. */
function isDeviceHandedOn({ module }: AnalyzedFile, literal: StringLiteral): boolean {
  const { parent } = literal;
  const text = literalText(literal) ?? "";
  if (parent?.kind === "entry") return parent.value === literal && /^cuda:\d+$/.test(text) && isStored(parent.parent);
  const call = takerOf(literal);
  const isDevice = call !== undefined && textOf(module, call.callee) === "torch.device";
  return isDevice && /^cuda(:\d+)?$/.test(text) && isStored(call);
}

/** It is assigned or passed on: not compared, nor one of several that a test chooses from or denies. */
function isStored(node: Node | undefined): boolean {
  const holder = node?.parent;
  if (!node || !holder) return false;
  if (holder.kind === "entry") return holder.value === node && isStored(holder.parent);
  if (holder.kind === "conditional") return isStored(holder);
  const call = takerOf(node);
  return call ? !/^assert(Not|False|IsNot|Raises)/.test(lastName(call) ?? "") : holder.kind === "assignment";
}

/** Strings that name CUDA where no value leads to a call that takes a device: placements, and those that follow a test. */
export function usesInWording(file: AnalyzedFile, devices: readonly CudaUse[]): CudaUse[] {
  const { module, flow } = file;
  if (![/[/"']cuda\b/, printedDevice, idioms.recorderUrl.pattern].some((pattern) => pattern.test(module.text)))
    return [];
  const known = new Set(devices.map(({ start }) => start));
  const follows = followsTest(devices);
  return stringsMatching(file, /\bcuda\b|dump_nccl/g).flatMap((literal): CudaUse[] => {
    const label = textOf(module, literal);
    const isPlace = isPlacement(literal);
    const isUrl = applies(idioms.recorderUrl, label, file.branch);
    const statement = statementOf(literal);
    if (known.has(literal.start) || !statement || statement === literal.parent) return [];
    const isHandedOn = isDeviceHandedOn(file, literal);
    const isGiven = isPlace || isUrl || isHandedOn;
    if (!isGiven && !((printedDevice.test(label) || isDeviceType(literal)) && isExpected(literal))) return [];
    const contexts = (isGiven ? flow.mentions : flow.where("calls", isAssertion)).flatMap(({ node, context }) =>
      contains(statement, node) && statementOf(node) === statement ? [context] : [],
    );
    const rewrite = (): Change[] =>
      isHandedOn
        ? rewriteDeviceString(file, literal)
        : rewriteLiteral(literal, undefined, isUrl ? /nccl/g : /\bcuda\b/g);
    return [...new Set(contexts)].flatMap((context): CudaUse[] => {
      const use = dependentEdit(file, literal, context, rewrite);
      return isPlace ? [{ ...use, kind: "device", isFault: true }] : follows(context, !isGiven) ? [use] : [];
    });
  });
}

/** `"cuda"` beside a `device_type` whose value the analysis does not know. */
function isDeviceType(literal: StringLiteral): boolean {
  const { parent } = literal;
  const peers = parent?.kind === "call" ? parent.args : parent?.kind === "comparison" ? parent.operands : [];
  return literalText(literal) === "cuda" && peers.some((peer) => peer.kind === "name" && peer.id === "device_type");
}

function isExpected(literal: StringLiteral): boolean {
  const call = takerOf(literal.parent?.kind === "comparison" ? literal.parent : literal);
  return /^assert(?!Not|False)/.test((call && lastName(call)) ?? "");
}

function isAssertion({ method }: CallEvent): boolean {
  return method?.startsWith("assert") ?? false;
}
