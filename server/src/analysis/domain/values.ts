import type {
  Alias,
  Attribute,
  ClassDefinition,
  FunctionDefinition,
  Lambda,
  Name,
  Node,
  StringLiteral,
} from "../../syntax/ast";
import type { ExecutionContext, Guard, Probe } from "../flow";
import { Scope } from "./store";

// Values are made by the functions here and in flags.ts, with no field left out and, where they are common, not by a
// spread. Each kind then has one layout in V8, so the code that reads them is seldom compiled again.

/** `cuda` is where the author meant a value to go, on a host that has no such device. */
export type Place = "cpu" | "npu" | "cuda" | "other";

export interface Placement {
  readonly place: Place;
  /** The factory call or the move that put the value there. */
  readonly by: Node;
  /** It was asked for in CUDA's words, whether or not transfer_to_npu redirected them. */
  readonly asCuda: boolean;
  /** It rests on what such code usually does, since that cannot be seen. */
  readonly isGuess?: boolean;
}

export type Truth = boolean | undefined;

export interface Unknown {
  readonly kind: "unknown";
}

/** Something imported, by its full dotted path whatever the file calls it. */
export interface Reference {
  readonly kind: "reference";
  readonly path: string;
  /** Where this path was spelled, and the reference that it extends. */
  readonly node: Name | Attribute | undefined;
  readonly base: Reference | undefined;
  readonly alias: Alias | undefined;
  /** A `from` import took it before transfer_to_npu ran. */
  readonly predatesTransfer: boolean;
  /** For a CUDA flag or decorator of the test framework, whether it let tests run when it was imported. */
  readonly wasOpen: boolean | undefined;
  /** For a path that starts at one of the project's own modules, the file that imported it. */
  readonly importer: string | undefined;
}

/** A number, a bool or None. `undefined` is some number. */
export interface Scalar {
  readonly kind: "scalar";
  readonly value: number | boolean | null | undefined;
}

/** A condition's value on an NPU host, and what it would be if its CUDA probes asked about the NPU. */
export interface Flag {
  readonly kind: "flag";
  readonly actual: Truth;
  readonly ifNpuProbed: Truth;
  /** Where `actual` is unknown for want of a device: what it is if that device is the NPU. */
  readonly ifNpu: Truth;
  readonly probes: readonly Probe[];
  /** It is a number of devices, and its truth is whether there are any. */
  readonly isCount: boolean;
  /** It is just whether the host has CUDA, or the opposite. Nothing else has a say. */
  readonly isBare: boolean;
  /** Some part of it asks whether there is an NPU, or whether a value is on one. */
  readonly asksForNpu: boolean;
  /** Some part of it asks which GPU this is, as `get_device_capability()[0] == 9` does. */
  readonly asksForModel: boolean;
  /** It would change only as a result of this guard opening. */
  readonly follows: Guard | undefined;
}

export interface Text {
  readonly kind: "text";
  readonly text: string;
  /** False when `text` is only how the string starts. */
  readonly isWhole: boolean;
  readonly literal: StringLiteral | undefined;
  /** It was read from a tensor, or given by the test framework, so it names a real device. */
  readonly isObserved: boolean;
  readonly of: Placement | undefined;
  /** It is the value only once this guard opens. */
  readonly awaits: Guard | undefined;
}

export interface Device {
  readonly kind: "device";
  readonly name: Text;
}

export interface Tensor {
  readonly kind: "tensor";
  /** `any` is something that was moved: a tensor, or a module that we know nothing of. Or it may be a tuple of tensors. */
  readonly type: "tensor" | "storage" | "untyped-storage" | "packed" | "any";
  readonly at: Placement | undefined;
  /** It has at least this many dimensions. With any, it is no scalar and must share its partner's device. */
  readonly rank: number;
}

/** A NumPy array. */
export interface NumpyArray {
  readonly kind: "array";
  /** It has at least this many dimensions. */
  readonly rank: number;
}

/** What a call returned, when that is no tensor. Its attributes and placement are in the store. */
export interface Instance {
  readonly kind: "instance";
  /** One of the project's classes, or the path of what was called. */
  readonly of: Class | string;
  readonly attributes: Scope;
  readonly isModule: boolean;
}

export interface Sequence {
  readonly kind: "sequence";
  /** All of them, in order; or, when `isWhole` is false, what each of them may be. */
  readonly items: readonly Value[];
  readonly isWhole: boolean;
  /** The value that this is a changed state of. */
  readonly identity: Value | undefined;
  /** It is known to be a tuple, which no code can change. */
  readonly isFrozen: boolean;
}

export interface Mapping {
  readonly kind: "mapping";
  readonly entries: readonly { readonly key: Value; readonly value: Value }[];
  readonly isWhole: boolean;
  readonly identity: Value | undefined;
}

/** What its decorators have made of a function or a class. */
export interface Decoration {
  /** Where its code runs: behind a skip, under a mock. */
  readonly context: ExecutionContext;
  readonly marks: readonly Setting[];
  /** No decorator may have changed what calling it does. */
  readonly isPlain: boolean;
}

export interface Callable {
  readonly kind: "function";
  readonly node: FunctionDefinition | Lambda;
  readonly closure: Scope;
  readonly defaults: ReadonlyMap<string, Value>;
  readonly receiver: Value | undefined;
  /** The class in whose body it is defined. */
  readonly owner: Class | undefined;
  readonly decoration: Decoration;
}

export interface Class {
  readonly kind: "class";
  readonly node: ClassDefinition;
  readonly bases: readonly Value[];
  /** Itself and its ancestors in the project, in the order that Python searches them. */
  readonly lineage: readonly Class[];
  /** The same, with the paths of the bases from outside the project in their places. */
  readonly order: readonly (Class | string)[];
  readonly members: Scope;
  readonly decoration: Decoration;
}

/** A skip decorator or mark. */
export interface Skip {
  readonly kind: "skip";
  readonly runs: Flag;
  readonly mocks?: readonly string[] | undefined;
  /** It is one of pytest's marks, which do nothing to a function that is no test. */
  readonly isMark?: boolean;
}

/** `functools.partial` of something. */
export interface PartialCall {
  readonly kind: "partial";
  readonly callee: Value;
  readonly args: readonly Value[];
  readonly keywords: readonly Value[];
}

/** What a context manager or a decorator does to the code under it. */
export interface Setting {
  readonly kind: "setting";
  readonly tolerates?: string;
  readonly mocks?: readonly string[];
  /** `parametrize`: one mapping from name to value for each run. */
  readonly cases?: readonly ReadonlyMap<string, Value>[];
  readonly fixture?: Fixture;
  /** `usefixtures`. */
  readonly uses?: readonly string[];
  /** `triton.jit`. */
  readonly isKernel?: boolean;
  /** As for a skip. */
  readonly isMark?: boolean;
}

/** The arguments of `pytest.fixture`. */
export interface Fixture {
  readonly name: string | undefined;
  readonly params: Value | undefined;
  readonly isAutoUsed: boolean;
}

export interface Union {
  readonly kind: "union";
  readonly options: readonly Value[];
}

export type Value =
  | Unknown
  | Reference
  | Scalar
  | Flag
  | Text
  | Device
  | Tensor
  | NumpyArray
  | Instance
  | Sequence
  | Mapping
  | Callable
  | Class
  | Skip
  | PartialCall
  | Setting
  | Union;

export const unknown: Unknown = { kind: "unknown" };
export const none: Scalar = { kind: "scalar", value: null };
export const someNumber: Scalar = { kind: "scalar", value: undefined };

export function text(content: string, isWhole = true, literal?: StringLiteral): Text {
  return { kind: "text", text: content, isWhole, literal, isObserved: false, of: undefined, awaits: undefined };
}

/** A device's name as a tensor or the test framework gives it. */
export function observedText(content: string, isWhole: boolean, of?: Placement): Text {
  return { kind: "text", text: content, isWhole, literal: undefined, isObserved: true, of, awaits: undefined };
}

/** Other text from the same source. */
export function retyped({ literal, isObserved, of, awaits }: Text, content: string, isWhole: boolean): Text {
  return { kind: "text", text: content, isWhole, literal, isObserved, of, awaits };
}

/** With `origin`, a name that an import bound. */
export function reference(path: string, node?: Name | Attribute, base?: Reference, origin?: Origin): Reference {
  const predatesTransfer = origin?.predatesTransfer ?? false;
  const [alias, wasOpen, importer] = [origin?.alias, origin?.wasOpen, (origin ?? base)?.importer];
  return { kind: "reference", path, node, base, alias, predatesTransfer, wasOpen, importer };
}

export type Origin = Pick<Reference, "alias" | "predatesTransfer" | "wasOpen" | "importer">;

export function sequence(items: readonly Value[], isWhole: boolean, identity?: Value, isFrozen = false): Sequence {
  return { kind: "sequence", items, isWhole, identity, isFrozen };
}

export function mapping(entries: Mapping["entries"], isWhole: boolean, identity?: Value): Mapping {
  return { kind: "mapping", entries, isWhole, identity };
}

export function tensor(at: Placement | undefined, rank = 0, type: Tensor["type"] = "tensor"): Tensor {
  return { kind: "tensor", type, at, rank };
}

export function newInstance(of: Instance["of"], isModule = false): Instance {
  return { kind: "instance", of, attributes: new Scope("object"), isModule };
}

export function array(rank: number): NumpyArray {
  return { kind: "array", rank };
}

export function tuple(...items: Value[]): Sequence {
  return sequence(items, true, undefined, true);
}

export function sequenceOf(...items: Value[]): Sequence {
  return sequence(items, false);
}

export function optionsOf(value: Value): readonly Value[] {
  return value.kind === "union" ? value.options : [value];
}

export function pathOf(value: Value | undefined): string | undefined {
  return value?.kind === "reference" ? value.path : undefined;
}

export function wholeText(value: Value | undefined): string | undefined {
  return value?.kind === "text" && value.isWhole ? value.text : undefined;
}

export function numberOf(value: Value | undefined): number | undefined {
  return value?.kind === "scalar" && typeof value.value === "number" ? value.value : undefined;
}

export function isNone(value: Value): boolean {
  return value.kind === "scalar" && value.value === null;
}

function isTensorOrNone(value: Value): boolean {
  return value.kind === "tensor" || isNone(value);
}

/** The tensor that a value is on every path. What the paths disagree on is left unknown. */
export function tensorOf(value: Value | undefined): Tensor | undefined {
  if (value?.kind !== "union") return value?.kind === "tensor" ? value : undefined;
  return value.options.every(isTensorOrNone) ? commonTensor(value) : undefined;
}

function commonTensor(union: Union): Tensor | undefined {
  const options = union.options.filter((option) => option.kind === "tensor");
  const first = options[0];
  if (!first) return undefined;
  return tensor(
    options.every((option) => option.at?.place === first.at?.place) ? first.at : undefined,
    Math.min(...options.map((option) => option.rank)),
    options.every((option) => option.type === first.type) ? first.type : "any",
  );
}

export function placeOf(value: Value | undefined): Place | undefined {
  return tensorOf(value)?.at?.place;
}

export function holdsNpuValue(value: Value): boolean {
  if (value.kind === "tensor") return value.at?.place === "npu";
  if (value.kind === "union") return value.options.some(holdsNpuValue);
  return value.kind === "sequence" && value.items.some(holdsNpuValue);
}

/** The value itself, and all that it may be or hold. */
export function contentsOf(value: Value): Value[] {
  if (value.kind !== "union" && value.kind !== "sequence" && value.kind !== "mapping") return [value];
  const found: Value[] = [];
  collect(value, found);
  return found;
}

function collect(value: Value, found: Value[]): void {
  if (value.kind === "union") for (const option of value.options) collect(option, found);
  else if (value.kind === "sequence") for (const item of value.items) collect(item, found);
  else if (value.kind === "mapping") for (const entry of value.entries) collect(entry.value, found);
  else found.push(value);
}
