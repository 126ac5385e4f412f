import { isCudaName, isNcclName, nameOf, placeNamed } from "../../devices/device-names";
import {
  type Argument,
  type CallEvent,
  type CudaTest,
  type Flow,
  isMocked,
  type ReferenceMention,
  type Site,
} from "../../devices/flow";
import { spellsNpu } from "../../devices/run/guards";
import { contentsOf, type Reference, type Text } from "../../devices/values";
import { isRedirected, needsCuda } from "../../facts/cuda-names";
import { legacyTensorType } from "../../facts/operations";
import { escapesTransfer } from "../../facts/transfer";
import type { Node, StringLiteral } from "../../python/ast";
import type { Change } from "../../python/changes";
import { nameSpan, textOf } from "../../python/edits";
import { callOf, enclosing, lastName } from "../../python/walk";
import { contains, replace, type Span } from "../../text/edits";
import { say } from "../../text/localized";
import type { Related, RuleContext } from "../rule";
import { backendPosition, calleeLabel, devicePositions } from "./device-positions";
import { npuPathOf, rewriteLiteral, rewriteProbe, rewriteReference } from "./npu-spelling";
import { acceptsNpu, polarityOf } from "./polarity";

/** A place where a file asks for CUDA, whether or not transfer_to_npu is in force and whether or not it is reached. */
export interface CudaUse extends Span {
  readonly kind: "move" | "api" | "device" | "backend" | "test";
  /** How a message names it. */
  readonly label: string;
  readonly site: Site;
  /** It is a fault here, and not only something to rewrite along with a fault. */
  readonly isFault: boolean;
  /** transfer_to_npu makes it work. */
  readonly isRedirected: boolean;
  /** The torch.cuda name that it is, or the callee that it is given to. */
  readonly reference?: Reference | undefined;
  readonly related?: Related | undefined;
  /** Undefined where the NPU has nothing like it. */
  rewrite(): Change[] | undefined;
}

const usesByFlow = new WeakMap<Flow, readonly CudaUse[]>();

export function cudaUses(context: RuleContext): readonly CudaUse[] {
  const { flow, module } = context;
  if (!/cuda|nccl/i.test(module.text)) return [];
  let uses = usesByFlow.get(flow);
  if (!uses) {
    uses = [
      ...flow.calls
        .filter((call) => call.method === "cuda" || namesCuda(call))
        .flatMap((call) => usesInCall(context, call)),
      ...flow.deviceScopes.flatMap(({ node, value, site }) =>
        namesGiven(context, { node, value, isUnpacked: false }, site, "with"),
      ),
      ...flow.references
        .filter(({ value }) => /cuda|nccl/i.test(value.path))
        .flatMap((mention) => usesOfName(context, mention)),
      ...flow.cudaTests.flatMap((test) => usesInTest(context, test)),
    ];
    usesByFlow.set(flow, uses);
  }
  return uses;
}

/** The uses that break a test on an NPU host, or would once their guard opened. */
export function cudaFaults(context: RuleContext): CudaUse[] {
  return cudaUses(context).filter(
    ({ isFault, site }) =>
      isFault && (site.reach === "live" || site.reach === "shut") && !site.isOffNpu && !expectsFailure(site),
  );
}

/** A comparison with a CUDA string, which is as wrong with transfer_to_npu as without. */
export function isDeviceComparison(context: RuleContext, use: CudaUse): boolean {
  const isAlsoDevice = (other: CudaUse): boolean => other.kind === "device" && other.start === use.start;
  return use.kind === "test" && !use.isRedirected && (use.site.transfer || !cudaUses(context).some(isAlsoDevice));
}

export function expectsFailure(site: Site): boolean {
  return site.tolerates.some((caught) => /^(\*|AssertionError|RuntimeError)$/.test(caught));
}

function namesCuda(call: CallEvent): boolean {
  const mayName = ({ value }: Argument): boolean =>
    value.kind !== "scalar" &&
    value.kind !== "tensor" &&
    value.kind !== "unknown" &&
    contentsOf(value).some((each) => isCudaName(nameOf(each)));
  return call.args.some(mayName) || (call.keywords.size > 0 && [...call.keywords.values()].some(mayName));
}

function usesInCall(context: RuleContext, call: CallEvent): CudaUse[] {
  const { node, path, site } = call;
  const uses = devicePositions(call).flatMap((argument) =>
    namesGiven(context, argument, site, calleeLabel(call), call),
  );
  const backend = backendPosition(call);
  if (backend) uses.push(...namesGiven(context, backend, site, calleeLabel(call), call));
  const { callee } = node;
  const isMove =
    call.method === "cuda" && path?.startsWith("torch.") && call.callee.kind !== "function" && !isMocked(site, path);
  if (isMove && callee.kind === "attribute" && enclosing(node, "function")?.name.id !== "cuda") {
    const name = nameSpan(callee);
    const end = node.args.length + node.keywords.length === 0 ? node.end : name.end;
    const rewrite = (): Change[] => [replace(name, "npu")];
    uses.push({
      kind: "move",
      start: name.start,
      end,
      label: ".cuda()",
      site,
      isFault: true,
      isRedirected: true,
      rewrite,
    });
  }
  return uses;
}

/** The CUDA strings that reach an argument. Each is a use where it is written. */
function namesGiven(context: RuleContext, argument: Argument, site: Site, taker: string, call?: CallEvent): CudaUse[] {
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
        label: textOf(context.module, literal),
        site,
        isFault: !name.awaits || site.reach === "shut",
        isRedirected: !takesType && !escapesTransfer(call?.path ?? ""),
        reference,
        related: contains(argument.node, literal)
          ? undefined
          : { start: argument.node.start, end: argument.node.end, message },
        rewrite: () => rewriteDeviceString(context, literal),
      },
    ];
  });
}

export function rewriteDeviceString(context: RuleContext, literal: StringLiteral): Change[] {
  return [literal, ...comparedWith(context, literal)].flatMap((each) => rewriteLiteral(each));
}

/** Strings that a device string is compared with, which must keep matching it. */
function comparedWith({ flow }: RuleContext, literal: StringLiteral): StringLiteral[] {
  return flow.cudaTests.flatMap(({ probe, subjects, site }) => {
    const partners = [
      ...(probe.literals ?? []),
      ...subjects.flatMap((name) => (isCudaName(name) && name.literal) || []),
    ];
    const isOwn = site.reach !== "foreign" && !flow.probesBesideNpu.has(probe.node) && !acceptsNpu(probe.node);
    return isOwn && partners.includes(literal)
      ? probe.literals?.includes(literal)
        ? partners
        : (probe.literals ?? [])
      : [];
  });
}

/** It is handed to a mock or to introspection, which does not call it. */
function isOnlyNamed(node: Node): boolean {
  const holder = node.parent?.kind === "keyword" ? node.parent.parent : node.parent;
  const name = holder?.kind === "call" && holder.callee !== node ? (lastName(holder) ?? "") : "";
  return /^(object|multiple|patch|setattr|hasattr|getattr|callable|signature|\w*Mock|create_autospec|assertIs(Not)?|assertNot\w+)$/.test(
    name,
  );
}

/** A table with an entry for each backend, of which a host takes its own. */
function isListedBesideNpu({ parent }: Node): boolean {
  const table = parent?.kind === "entry" ? parent.parent : parent;
  return (table?.kind === "dictionary" || table?.kind === "collection") && spellsNpu([table]);
}

function usesOfName({ module, flow }: RuleContext, { node, site, value: reference }: ReferenceMention): CudaUse[] {
  const { path } = reference;
  if (node.kind === "parameter" || node.parent?.kind === "attribute") return [];
  const span = { start: node.start, end: node.end, label: path, site, reference };
  if (
    /^torch\.distributed\.(distributed_c10d\.)?Backend\.NCCL$/.test(path) &&
    /^(init_process_group|new_group)$/.test(calledWith(node))
  ) {
    return [{ ...span, kind: "backend", isFault: true, isRedirected: true, rewrite: () => [replace(node, '"hccl"')] }];
  }
  if (
    !(needsCuda(path) || npuPathOf(path)?.match(/hccl|(Tensor|Module)\.(is_)?npu$/)) ||
    isMocked(site, path) ||
    isOnlyNamed(node)
  )
    return [];
  const isCalled = callOf(node) !== undefined;
  // A function under a name of the file's own is a use where it is called; a tensor type, where it is chosen.
  const isAliased =
    node.parent?.kind === "assignment" &&
    !legacyTensorType.test(path) &&
    /\.[a-z_]\w*$/.test(path) &&
    !/default_generators|\.has_/.test(path);
  if (!isCalled && (isAliased || isListedBesideNpu(node) || reference.node !== node)) return [];
  const isFault = !flow.decidingProbes.has(node) && !isMereQuestion(node, path);
  const redirects = needsCuda(path) ? isRedirected(path) : true;
  const isCapability = path.endsWith("get_device_capability");
  return [
    {
      ...span,
      kind: "api",
      isFault,
      isRedirected: redirects,
      rewrite: () => (isCapability ? undefined : rewriteReference(module, reference)),
    },
  ];
}

/** A question that is safe to ask anywhere, and whose answer nothing insists on. */
function isMereQuestion(node: Node, path: string): boolean {
  const polarity = polarityOf(node);
  if (polarity !== "unknown") return polarity === "denied";
  const call = callOf(node);
  if (!call) return /\._[A-Z_]+$/.test(path);
  const isCondition = /^(arm|logical|unary|conditional)$/.test(call.parent?.kind ?? "");
  return path.endsWith("is_nccl_available") || (path.endsWith("is_tf32_supported") && isCondition);
}

function calledWith(node: Node): string {
  const holder = node.parent?.kind === "keyword" ? node.parent.parent : node.parent;
  return (holder?.kind === "call" && lastName(holder)) || "";
}

function usesInTest(context: RuleContext, test: CudaTest): CudaUse[] {
  const { module, flow } = context;
  const { probe, subjects, site } = test;
  const { node } = probe;
  const observed = subjects.filter((name) => name.isObserved);
  if (observed.length === 0 || flow.probesBesideNpu.has(node) || acceptsNpu(node)) return [];
  const isAssertion = node.kind === "call" && lastName(node)?.startsWith("assert");
  const wanted = isAssertion ? "asserted" : polarityOf(node);
  if (wanted === (test.isPositive ? "denied" : "asserted")) return [];
  const literal = probe.literals?.[0];
  // Under transfer_to_npu a string from elsewhere is right where it is written, and wrong only here.
  const span =
    literal && (contains(node, literal) || !site.transfer)
      ? literal
      : node.kind === "attribute"
        ? nameSpan(node)
        : node;
  const isFault =
    wanted !== "unknown" ||
    observed.some(isMeantForCuda) ||
    (!literal && !flow.decidingProbes.has(node) && isBlindlyRead(test));
  const label = literal ? textOf(module, literal) : ".is_cuda";
  const { start, end } = span;
  return [
    {
      kind: "test",
      start,
      end,
      label,
      site,
      isFault,
      isRedirected: test.isRedirected || (!literal && !site.transfer),
      rewrite: () => (literal ? rewriteDeviceString(context, literal) : rewriteProbe(module, probe)),
    },
  ];
}

/** The tensor was sent to CUDA, so the test is meant to come out true. */
function isMeantForCuda(name: Text): boolean {
  return name.of?.asCuda ?? false;
}

/** `.is_cuda` taken for "on the device", where no condition and no assertion shows what is wanted of it. */
function isBlindlyRead({ probe: { node }, subjects }: CudaTest): boolean {
  const { parent } = node;
  const peers = parent?.kind === "call" ? parent.args : parent?.kind === "comparison" ? parent.operands : [];
  // Beside a comparison with a device's name, it means just CUDA.
  if (peers.some((each) => each.kind === "comparison") || subjects.some((name) => name.text === "cpu")) return false;
  // In a list of attributes, or on its own, it is only read for the sake of reading.
  const isOnlyRead = parent?.kind === "collection" || parent?.kind === "expression";
  return isOnlyRead
    ? subjects.every((name) => name.of?.place === "npu")
    : parent?.kind !== "logical" && parent?.kind !== "lambda";
}
