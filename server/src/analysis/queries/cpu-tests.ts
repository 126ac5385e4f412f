import { deviceWords, factories, legacyTensorType, setsDefaultDevice } from "../../facts/operations";
import type { Node } from "../../syntax/ast";
import { textOf } from "../../syntax/edits";
import { docstringOf, lastName } from "../../syntax/walk";
import { groupedBy } from "../../text/grouping";
import { tensorOf } from "../domain/values";
import type { AnalyzedFile } from "../file";
import type { CallEvent, Flow, Mention, Test } from "../flow";
import { cpuOnlyArguments } from "./cpu-only-arguments";
import { type Meeting, meetingsIn } from "./operands";

/** A test that makes tensors, and in which nothing is seen to leave the CPU. */
export interface CpuTest {
  readonly test: Test;
  readonly calls: readonly CallEvent[];
  readonly mentions: readonly Mention[];
  readonly meetings: readonly Meeting[];
  /** A call that we cannot see into, which may move tensors or make more. */
  readonly opaqueCall: CallEvent | undefined;
  /** It belongs on the CPU: its words say so, or an API that it calls needs that. */
  readonly excuse: "named" | "api" | undefined;
}

export function makesTensor({ path = "" }: CallEvent): boolean {
  return (
    (factories.has(path) && !path.endsWith("_like")) ||
    legacyTensorType.test(path) ||
    /^torch\.(Tensor|from_numpy)$/.test(path)
  );
}

const standardLibrary =
  /^(builtins|itertools|functools|random|math|copy|collections|operator|warnings|contextlib|re|unittest|pytest|numpy)\./;

function isOpaque({ path, method, receiver, wasFollowed, callee }: CallEvent): boolean {
  if (wasFollowed || (callee.kind === "instance" && callee.isModule)) return false;
  if (callee.kind === "reference")
    return !standardLibrary.test(callee.path) && !/^torch\.(?!testing\._internal)/.test(callee.path);
  if (!receiver || callee.kind === "function") return true;
  const isOwnClass =
    receiver.value.kind === "instance" && typeof receiver.value.of !== "string" && !receiver.value.isModule;
  return !path && isOwnClass && !/^(assert\w*|subTest|skipTest|fail)$/.test(method ?? "");
}

function isCpuOnly(call: CallEvent): boolean {
  const position = cpuOnlyArguments(call)?.parameter.position;
  const name = lastName(call.node) ?? "";
  return (
    (position === "self" && name !== "numpy") ||
    /^(is_pinned|share_memory_|is_shared|[gs]et_rng_state|frombuffer|from_numpy|from_file)$|mkldnn|Storage$/.test(name)
  );
}

export function saysItIsForCpu({ module }: AnalyzedFile, { node, owner }: Test): boolean {
  const docstring = docstringOf(node.body);
  const words = [node.name.id, owner?.node.name.id, docstring && textOf(module, docstring)];
  return words.some((each) => /(?<![a-z])cpu|Cpu|CPU/.test(each ?? ""));
}

function byRoot<Event extends { readonly context: CallEvent["context"] }>(
  events: readonly Event[],
): Map<Node | undefined, Event[]> {
  return groupedBy(
    events.filter(({ context }) => context.reach !== "unreachable"),
    ({ context }) => context.root,
  );
}

/** Tests that could use the NPU and do not. One that is the CPU twin, or is about a CPU-only API, is not among them. */
export function cpuTests(file: AnalyzedFile): readonly CpuTest[] {
  return allCpuTests(file).filter(({ excuse }) => !excuse);
}

const cpuTestsByFlow = new WeakMap<Flow, readonly CpuTest[]>();

export function allCpuTests(file: AnalyzedFile): readonly CpuTest[] {
  const { flow } = file;
  const known = cpuTestsByFlow.get(flow);
  if (known) return known;
  const [callsByTest, mentionsByTest, meetingsByTest] = [
    byRoot(flow.calls),
    byRoot(flow.mentions),
    byRoot(meetingsIn(flow)),
  ];
  const usualPlace = setsDefaultDevice.test(file.module.text) ? undefined : "cpu";
  const tests = flow.tests.flatMap((test): CpuTest[] => {
    const calls = callsByTest.get(test.node) ?? [];
    const mentions = mentionsByTest.get(test.node) ?? [];
    const isMade = (call: CallEvent): boolean =>
      makesTensor(call) && (tensorOf(call.result)?.at?.place ?? usualPlace) === "cpu";
    const usesTensors = calls.some(isMade) || mentions.some(({ at }) => at?.place === "cpu");
    const mayLeave =
      mentions.some(
        ({ at, value }) =>
          (at && at.place !== "cpu") ||
          (value.kind === "reference" && deviceWords.test(value.path.replace(/^torch_npu\.testing/, ""))),
      ) ||
      calls.some(
        (call) =>
          call.context.reach !== "live" ||
          (choosesDevice(call) && tensorOf(call.result)?.at?.place !== "cpu") ||
          (makesTensor(call) && !isMade(call)),
      );
    if (test.context.reach !== "live" || !usesTensors || mayLeave) return [];
    const excuse = saysItIsForCpu(file, test) ? "named" : calls.some(isCpuOnly) ? "api" : undefined;
    const meetings = meetingsByTest.get(test.node) ?? [];
    return [{ test, calls, mentions, meetings, opaqueCall: calls.find(isOpaque), excuse }];
  });
  cpuTestsByFlow.set(flow, tests);
  return tests;
}

export function choosesDevice({ method, keywords }: CallEvent): boolean {
  return keywords.has("device") || /^(to|npu|cuda|cpu)$/.test(method ?? "");
}
