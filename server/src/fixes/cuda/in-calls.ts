import { isCudaName, isNcclName, nameOf, placeNamed } from "../../analysis/domain/devices";
import { contentsOf } from "../../analysis/domain/values";
import type { AnalyzedFile } from "../../analysis/file";
import {
  type Argument,
  type CallEvent,
  type CudaTest,
  type ExecutionContext,
  type Flow,
  isMocked,
} from "../../analysis/flow";
import { backendPosition, calleeLabel, devicePositions } from "../../analysis/queries/device-positions";
import { acceptsNpu } from "../../analysis/queries/polarity";
import { escapesTransfer } from "../../facts/transfer";
import type { StringLiteral } from "../../syntax/ast";
import type { Change } from "../../syntax/changes";
import { nameSpan, textOf } from "../../syntax/edits";
import { descendants, enclosing } from "../../syntax/walk";
import { contains, replace } from "../../text/edits";
import { groupedBy } from "../../text/grouping";
import { say } from "../../text/localized";
import { rememberedWeakly } from "../../text/remembered";
import { rewriteLiteral } from "./spelling";
import type { CudaUse } from "./use";

export function namesCuda(call: CallEvent): boolean {
  const mayName = ({ value }: Argument): boolean =>
    value.kind !== "scalar" &&
    value.kind !== "tensor" &&
    value.kind !== "unknown" &&
    contentsOf(value).some((each) => isCudaName(nameOf(each)));
  return call.args.some(mayName) || (call.keywords.size > 0 && [...call.keywords.values()].some(mayName));
}

export function usesInCall(file: AnalyzedFile, call: CallEvent): CudaUse[] {
  const { node, path, context } = call;
  const uses = devicePositions(call).flatMap((argument) =>
    namesGiven(file, argument, context, calleeLabel(call), call),
  );
  const backend = backendPosition(call);
  if (backend) uses.push(...namesGiven(file, backend, context, calleeLabel(call), call));
  const { callee } = node;
  const isMove =
    call.method === "cuda" && path?.startsWith("torch.") && call.callee.kind !== "function" && !isMocked(context, path);
  if (isMove && callee.kind === "attribute" && enclosing(node, "function")?.name.id !== "cuda") {
    const name = nameSpan(callee);
    const end = node.args.length + node.keywords.length === 0 ? node.end : name.end;
    const rewrite = (): Change[] => [replace(name, "npu")];
    uses.push({
      kind: "move",
      start: name.start,
      end,
      label: ".cuda()",
      context,
      isFault: true,
      isRedirected: true,
      rewrite,
    });
  }
  return uses;
}

/** The CUDA strings that reach an argument. Each is a use where it is written. */
export function namesGiven(
  file: AnalyzedFile,
  argument: Argument,
  context: ExecutionContext,
  taker: string,
  call?: CallEvent,
): CudaUse[] {
  const isBackend = call !== undefined && argument === backendPosition(call);
  const takesType = /(\.type|set_default_tensor_type)\(\)$/.test(taker);
  const names = contentsOf(argument.value).flatMap((value) => nameOf(value) ?? []);
  return names.flatMap((name): CudaUse[] => {
    const { literal } = name;
    const isWanted = isBackend
      ? isNcclName(name)
      : placeNamed(name) === "cuda" && name.text.startsWith("torch.") === takesType;
    if (!literal || !isWanted) return [];
    const reference = call?.callee.kind === "reference" ? call.callee : undefined;
    const message = say(`It reaches ${taker} here.`, `它在这里传给 ${taker}。`);
    return [
      {
        kind: isBackend ? "backend" : "device",
        start: literal.start,
        end: literal.end,
        label: textOf(file.module, literal),
        context,
        isFault: !name.awaits || context.reach === "guarded",
        isGuess: call !== undefined && !takesType && !call.path?.startsWith("torch"),
        isRedirected: !takesType && !escapesTransfer(call?.path ?? ""),
        reference,
        related: contains(argument.node, literal)
          ? undefined
          : { start: argument.node.start, end: argument.node.end, message },
        rewrite: () => rewriteDeviceString(file, literal),
      },
    ];
  });
}

export function rewriteDeviceString(file: AnalyzedFile, literal: StringLiteral): Change[] {
  const strings = [literal, ...comparedWith(file, literal)];
  return [...new Set([...strings, ...strings.flatMap((each) => expectedUnder(file, each))])].flatMap((each) =>
    rewriteLiteral(each),
  );
}

/** In the branch that a comparison keeps for CUDA, what expects CUDA of another value expects that same device. */
function expectedUnder(file: AnalyzedFile, literal: StringLiteral): StringLiteral[] {
  const arms = testsOfString(file, literal.start).flatMap(({ probe: { node, literals }, isPositive }) =>
    isPositive && literals?.includes(literal) && node.parent?.kind === "arm" && node.parent.test === node
      ? [node.parent]
      : [],
  );
  return arms
    .flatMap(({ body }) => body.flatMap((statement) => descendants(statement)))
    .filter((node) => node.kind === "string")
    .filter((each) =>
      testsOfString(file, each.start).some(({ probe }) => probe.literals?.includes(each) && contains(probe.node, each)),
    );
}

const testsByString = rememberedWeakly((flow: Flow) =>
  groupedBy(
    flow.cudaTests.flatMap((test) =>
      [...(test.probe.literals ?? []), ...test.subjects.flatMap(({ literal }) => literal ?? [])].map(({ start }) => ({
        start,
        test,
      })),
    ),
    ({ start }) => start,
  ),
);

/** The comparisons with CUDA in which the string at an offset is one side. */
export function testsOfString({ flow }: AnalyzedFile, start: number): CudaTest[] {
  return [
    ...new Set(
      testsByString(flow)
        .get(start)
        ?.map(({ test }) => test),
    ),
  ];
}

/** Strings that a device string is compared with, which must keep matching it. */
function comparedWith(file: AnalyzedFile, literal: StringLiteral): StringLiteral[] {
  const { flow } = file;
  return testsOfString(file, literal.start).flatMap(({ probe, subjects, context }) => {
    const partners = [
      ...(probe.literals ?? []),
      ...subjects.flatMap((name) => (isCudaName(name) && name.literal) || []),
    ];
    const isOwn = context.reach !== "unreachable" && !flow.probesBesideNpu.has(probe.node) && !acceptsNpu(probe.node);
    return isOwn && partners.includes(literal)
      ? probe.literals?.includes(literal)
        ? partners
        : (probe.literals ?? [])
      : [];
  });
}
