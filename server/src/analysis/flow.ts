import type {
  Attribute,
  Call,
  ClassDefinition,
  Comparison,
  Expression,
  FunctionDefinition,
  Name,
  Node,
  Parameter,
  StringLiteral,
} from "../syntax/ast";
import { isWithin } from "../text/dotted";
import type { Span } from "../text/edits";
import { type Flag, holdsNpuValue, type Placement, type Reference, type Text, type Value } from "./domain/values";
import type { Process } from "./process/process";

/**
 * Whether an NPU host with no CUDA gets to some code.
 * - `live`: it does, or may.
 * - `guarded`: it would, but for a dead CUDA guard.
 * - `dormant`: only as a knock-on of such a guard opening.
 * - `unreachable`: it does not, as in a branch for another device or a test that is always skipped.
 */
export type Reach = "live" | "guarded" | "dormant" | "unreachable";

/** The circumstances in which code runs. */
export interface ExecutionContext {
  readonly reach: Reach;
  /** The innermost dead guard that it stands behind. */
  readonly guard: Guard | undefined;
  /** Exceptions that it is expected or allowed to raise. `*` is any. */
  readonly tolerates: readonly string[];
  /** Dotted paths that a mock stands in for. Where a part is unknown, `*` stands at the start or the end. */
  readonly mocked: readonly string[];
  /** Whether transfer_to_npu is in force. */
  readonly transfer: boolean;
  /** The outermost function that is being run, usually a test. A helper runs as a part of each test that calls it. */
  readonly root: FunctionDefinition | undefined;
  /** The outermost call of an `nn.Module` under way. */
  readonly moduleCall: Call | undefined;
  /** It is the CUDA one of several runs, and another is for the NPU. */
  readonly hasNpuTwin: boolean;
  /** A test for the NPU has come out false on the way here, so CUDA here is for another host. */
  readonly isOffNpu: boolean;
  /** The innermost condition on the way here that could not be decided. Another path may be taken instead. */
  readonly undecided: Node | undefined;
  /** It stands behind a skip whose condition could not be decided. */
  readonly mayBeSkipped: boolean;
  /** While another file's code runs, the place in the checked file that led there. */
  readonly entry: Node | undefined;
  /** The call that began a capture of an NPU graph, while that is under way. */
  readonly capture: Node | undefined;
}

export const startingContext: ExecutionContext = {
  reach: "live",
  guard: undefined,
  tolerates: [],
  mocked: [],
  transfer: false,
  root: undefined,
  moduleCall: undefined,
  hasNpuTwin: false,
  isOffNpu: false,
  undecided: undefined,
  mayBeSkipped: false,
  entry: undefined,
  capture: undefined,
};

/** As `{ ...context, ...change }`, but every context has one layout in V8. */
export function contextWith(context: ExecutionContext, change: Partial<ExecutionContext>): ExecutionContext {
  const copy: ExecutionContext = {
    reach: context.reach,
    guard: context.guard,
    tolerates: context.tolerates,
    mocked: context.mocked,
    transfer: context.transfer,
    root: context.root,
    moduleCall: context.moduleCall,
    hasNpuTwin: context.hasNpuTwin,
    isOffNpu: context.isOffNpu,
    undecided: context.undecided,
    mayBeSkipped: context.mayBeSkipped,
    entry: context.entry,
    capture: context.capture,
  };
  return Object.assign(copy, change);
}

/** A question about CUDA whose answer can decide a branch. */
export interface Probe {
  readonly node: Expression;
  /** `host` asks what the machine has; `device` asks where one tensor or one run of a test is. */
  readonly about: "host" | "device";
  /** The function, flag or decorator that asks. */
  readonly reference?: Reference | undefined;
  /** Or else the "cuda" strings that it compares with. */
  readonly literals?: readonly StringLiteral[] | undefined;
}

/** A condition that keeps code from an NPU host only because its probes ask for CUDA. */
export interface Guard {
  /** The condition, decorator or argument. */
  readonly node: Node;
  readonly effect: "skips" | "returns" | "falls-back" | "not-instantiated";
  readonly probes: readonly Probe[];
  /** It asks just whether the host has CUDA and, if it is a decorator, does nothing but skip. */
  readonly isBare: boolean;
  /** It is one of pytest's marks. */
  readonly isMark: boolean;
  readonly context: ExecutionContext;
}

/** A CUDA string that a guard holds back from later code. */
export interface HeldLiteral {
  readonly guard: Guard;
  readonly literal: StringLiteral;
}

export interface Argument {
  /** For an argument that came out of `*args` or `**kwargs`, the starred expression. */
  readonly node: Expression;
  readonly value: Value;
  readonly isUnpacked: boolean;
}

export interface Invocation {
  readonly node: Call;
  readonly callee: Value;
  /** What is called, where that is known: `torch.zeros`, `torch.Tensor.to`, `torch.Generator.set_state`. */
  readonly path: string | undefined;
  /** For `receiver.method(...)`, where the receiver is not something imported. */
  readonly receiver: Argument | undefined;
  readonly method: string | undefined;
  /** The positional arguments, up to any `*args` of unknown length. */
  readonly args: readonly Argument[];
  readonly keywords: ReadonlyMap<string, Argument>;
  /** There are no arguments beyond these. */
  readonly isWhole: boolean;
  readonly context: ExecutionContext;
}

export interface CallEvent extends Invocation {
  readonly result: Value;
  /** It is one of the project's functions, whose body was followed. */
  readonly wasFollowed: boolean;
}

/** A name or an attribute that is read or assigned, or a parameter. */
export interface Mention {
  readonly node: Name | Attribute | Parameter;
  readonly value: Value;
  /** For an attribute, the object that it belongs to. */
  readonly owner: Value | undefined;
  /** Where the value is at this point, for modules as well as tensors. */
  readonly at: Placement | undefined;
  readonly isWrite: boolean;
  readonly context: ExecutionContext;
}

/** A read of something imported, or of a builtin. */
export interface ReferenceMention extends Mention {
  readonly value: Reference;
}

/** A binary operator or a comparison. `[]` is indexing, and `[]=` assignment to an index. */
export interface Operation {
  readonly node: Node;
  readonly operator: string;
  readonly left: Argument;
  readonly right: Argument;
  readonly context: ExecutionContext;
}

/** `.is_cuda`, or a comparison with a CUDA name. */
export interface CudaTest {
  readonly probe: Probe;
  /** Whether it comes out true for CUDA: `==` and `assertEqual` do, `!=` and `assertNotEqual` do not. */
  readonly isPositive: boolean;
  /** The names that it is compared with. Those from a tensor carry its placement. */
  readonly subjects: readonly Text[];
  /** transfer_to_npu makes it come out right. */
  readonly isRedirected: boolean;
  readonly context: ExecutionContext;
}

/** A condition that asks about a device, or that parts the NPU's code from another device's. */
export interface Condition {
  readonly node: Node;
  readonly value: Flag;
  /** The code on each side. A skip has none. */
  readonly ifTrue: readonly Node[];
  readonly ifFalse: readonly Node[];
  /** Where the NPU has a way of its own, the side that is only for other devices. */
  readonly otherSide: boolean | undefined;
  readonly context: ExecutionContext;
}

/** A layer with weights, given a tensor. */
export interface LayerCall {
  readonly node: Call;
  readonly weights: Placement;
  readonly input: Argument;
  readonly context: ExecutionContext;
}

export interface TestClass {
  readonly node: ClassDefinition;
  /** The classes from outside the project that it derives from, also through the project's. */
  readonly bases: readonly string[];
  /** Itself, and the project's classes that it derives from. */
  readonly lineage: readonly ClassDefinition[];
  readonly isDeviceGeneric: boolean;
}

export interface Test {
  readonly node: FunctionDefinition;
  readonly owner: TestClass | undefined;
  readonly context: ExecutionContext;
}

/** A place where a budget ended the analysis early. */
export interface Limit {
  readonly node: Node;
  readonly budget: "test" | "file" | "depth" | "ancestors";
  readonly context: ExecutionContext;
}

/** The kinds of event, each with its type. */
export interface EventTypes {
  calls: CallEvent;
  /** Only those in the checked file. */
  mentions: Mention;
  /** Reads of something imported. */
  references: ReferenceMention;
  operations: Operation;
  comparisons: { readonly node: Comparison; readonly context: ExecutionContext };
  cudaTests: CudaTest;
  conditions: Condition;
  layerCalls: LayerCall;
  /** `with torch.device(...)`. */
  deviceScopes: { readonly node: Expression; readonly value: Value; readonly context: ExecutionContext };
  guards: Guard;
  heldLiterals: HeldLiteral;
  limits: Limit;
}

/** Each list is in the order of running. Code that runs several times, as a helper does, is in it as often. */
export type Events = { readonly [Kind in keyof EventTypes]: EventTypes[Kind][] };

export function noEvents(): Events {
  return {
    calls: [],
    mentions: [],
    references: [],
    operations: [],
    comparisons: [],
    cudaTests: [],
    conditions: [],
    layerCalls: [],
    deviceScopes: [],
    guards: [],
    heldLiterals: [],
    limits: [],
  };
}

/** What happens when a file runs on an NPU host. Events in the project's other files are among its own. */
export interface Flow extends Events {
  /**
   * The events that a predicate selects. Prefer it to filtering a list: on a keystroke, a test that had no such event
   * need not run again. For that the predicate must be one and the same function each time, and read only its event.
   */
  where<Kind extends keyof EventTypes>(kind: Kind, selects: (event: EventTypes[Kind]) => boolean): EventTypes[Kind][];
  /** The mentions inside some code. Only the tests that run its function are looked at, and so have to run. */
  mentionsIn(code: Span): Mention[];
  readonly process: Process;
  /** The probes that some condition used. */
  readonly decidingProbes: ReadonlySet<Expression>;
  /** Those of them whose condition has a branch for the NPU beside it. */
  readonly probesBesideNpu: ReadonlySet<Expression>;
  readonly classes: readonly TestClass[];
  readonly tests: readonly Test[];
}

export function argumentAt(call: Invocation, position: number, keyword?: string): Argument | undefined {
  return call.args[position] ?? (keyword === undefined ? undefined : call.keywords.get(keyword));
}

export function allArguments({ args, keywords }: Invocation): readonly Argument[] {
  return keywords.size === 0 ? args : [...args, ...keywords.values()];
}

function isOnNpu({ value }: Argument): boolean {
  return holdsNpuValue(value);
}

/** Whether a call is given something that is on the NPU, or a list with such a thing in it. */
export function takesNpuValue({ receiver, args, keywords }: Invocation): boolean {
  return (
    (receiver !== undefined && isOnNpu(receiver)) ||
    args.some(isOnNpu) ||
    (keywords.size > 0 && [...keywords.values()].some(isOnNpu))
  );
}

export function tolerates(context: ExecutionContext, ...errors: string[]): boolean {
  return context.tolerates.some((caught) => caught === "*" || errors.includes(caught));
}

/** Whether an error of this type, raised here, would fail a test that runs on an NPU. */
export function wouldFail(context: ExecutionContext, ...errors: string[]): boolean {
  return context.reach === "live" && !tolerates(context, ...errors);
}

function covers(mock: string, path: string): boolean {
  if (isWithin(path, mock)) return true;
  // Nobody mocks the framework that runs the test.
  if (!mock.includes("*") || /^(builtins|unittest|pytest|contextlib)\./.test(path)) return false;
  return mock.endsWith("*") ? path.startsWith(mock.slice(0, -1)) : `${path}.`.includes(`${mock.slice(1)}.`);
}

export function isMocked({ mocked }: ExecutionContext, path: string): boolean {
  return mocked.length > 0 && mocked.some((mock) => covers(mock, path));
}

/** Whether a mock may stand in for one of the project's own names, by whatever path. */
export function isMockedAs({ mocked }: ExecutionContext, name: string): boolean {
  const mayName = (mock: string): boolean =>
    mock.endsWith("*") ? !mock.startsWith("torch") : mock.endsWith(name) && mock.at(-name.length - 1) === ".";
  return mocked.length > 0 && mocked.some(mayName);
}

/** The test plays a host that has CUDA. */
export function mocksCuda(context: ExecutionContext): boolean {
  return context.mocked.some((mock) => /cuda/i.test(mock)) || isMocked(context, "torch.cuda.is_available");
}

export function withMocks(context: ExecutionContext, mocks: readonly string[]): ExecutionContext {
  const added = mocks === context.mocked ? [] : mocks.filter((mock) => !context.mocked.includes(mock));
  return added.length > 0 ? contextWith(context, { mocked: [...context.mocked, ...added] }) : context;
}
