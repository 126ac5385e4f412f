import type { Definition, RequiredParameter } from "../../facts/api";
import { type Localized, say } from "../../text/localized";
import type { Api, Catalog } from "../api/catalog";
import { isIdentifier } from "../api/names";

export interface TestMethod {
  /** Without `test_`. */
  readonly name: string;
  readonly body: readonly string[];
}

/** The API to test, and the file that its tests go into. */
export interface Subject {
  readonly catalog: Catalog;
  /** Under the name that it has on an NPU. */
  readonly api: Api;
  /** What the support table lists, if it does. */
  readonly dtypes: readonly string[] | undefined;
  /** How this file writes a dotted name. Asking is what imports it. */
  refer(name: string): string;
  /** An expression that fails the test until the author puts `what` in its place. */
  blank(what: Localized): string;
  /** The expression for the NPU's device type. */
  npu(): string;
  /** Whether a parameter takes CPU tensors alone. `self` is a method's receiver. */
  staysOnCpu(parameter: string): boolean;
}

export function indented(lines: readonly string[]): string[] {
  return lines.map((line) => line && `    ${line}`);
}

/** `head(a, b)tail`, with one item a line if it would be too long at the depth of a test's loop. */
export function bracketed(head: string, items: readonly string[], tail = ""): string[] {
  const line = `${head}(${items.join(", ")})${tail}`;
  return line.length <= 104 ? [line] : [`${head}(`, ...indented(items.map((item) => `${item},`)), `)${tail}`];
}

export function snakeCase(name: string): string {
  return name
    .replace(/(?<=[a-z]{2}|\d[a-z])(?=[A-Z][a-z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})/g, "_")
    .toLowerCase()
    .replace(/^_+|__$/g, "")
    .replace(/_$/, "_inplace");
}

/** The scaffolds' own variables, and builtins that PyTorch likes as parameter names. */
export const reservedNames: ReadonlySet<string> = new Set(
  `self torch dtype device_type actual expected instance arguments module storage packed record input type id dir range
  len list tuple str int float bool object format filter map min max sum abs all any iter hash`.split(/\s+/),
);

export function variableFor(parameter: string): string {
  if (parameter === "input") return "x";
  return reservedNames.has(parameter) || !isIdentifier(parameter) ? `${parameter}_arg` : parameter;
}

export function passed({ name, keywordOnly }: RequiredParameter, value: string): string {
  return keywordOnly ? `${name}=${value}` : value;
}

/** A blank for each argument that a call needs, and the arguments that pass them. Tensors go to the NPU. */
export function blankArguments(
  subject: Subject,
  definition: Definition | undefined,
): { setUp: string[]; args: string[] } {
  if (!definition?.required) {
    const blank = subject.blank(say("a tuple of the call's arguments", "调用参数组成的元组"));
    return { setUp: [`arguments = ${blank}`], args: ["*arguments"] };
  }
  return {
    setUp: definition.required.map((parameter) => blankFor(subject, parameter)),
    args: definition.required.map((parameter) => passed(parameter, onNpu(subject, parameter))),
  };
}

export function blankFor(subject: Subject, { name, type }: RequiredParameter): string {
  const wanted = {
    tensor: say(`a CPU tensor for ${name}`, `用作 ${name} 的 CPU 张量`),
    tensors: say(`a list of CPU tensors for ${name}`, `用作 ${name} 的 CPU 张量列表`),
    other: say(`a value for ${name}`, `${name} 的取值`),
  };
  return `${variableFor(name)} = ${subject.blank(wanted[type ?? "other"])}`;
}

export function onNpu(subject: Subject, { name, type }: RequiredParameter): string {
  const variable = variableFor(name);
  if (!type || subject.staysOnCpu(name)) return variable;
  return type === "tensor" ? `${variable}.to(${subject.npu()})` : `[each.to(${subject.npu()}) for each in ${variable}]`;
}

export function isCalled({ definition }: Api): boolean {
  return !definition || !["property", "value", "module"].includes(definition.kind);
}
