import type { Definition, RequiredParameter } from "../../facts/api";
import { cpuOnlyParameters } from "../../facts/cpu-only";
import { type Language, type Localized, say } from "../../text/localized";
import type { Api, Catalog } from "../api/catalog";
import { isBelow, isIdentifier, leafOf, parentOf } from "../api/names";
import type { TestMethod } from "./code";
import { marked } from "./imports";
import { snakeCase } from "./subject";

export const blankPattern = /self\.fail\("TODO: [^"]*"\)/g;

/** The tests' own variables, and builtins that PyTorch likes as parameter names. */
const reservedNames: ReadonlySet<string> = new Set(
  `self torch device_type actual expected arguments type id dir range len list tuple str int float bool object format
  filter map min max sum abs all any iter hash`.split(/\s+/),
);

function variableFor(parameter: string): string {
  if (parameter === "input") return "x";
  return reservedNames.has(parameter) || !isIdentifier(parameter) ? `${parameter}_arg` : parameter;
}

/** Tests of an API for which none was recorded. What only their author can know is a blank, which fails. */
export class Blanks {
  constructor(
    private readonly catalog: Catalog,
    private readonly language: Language,
  ) {}

  blank(what: Localized): string {
    // A blank is found again only if it stays on one line.
    const text = what[this.language];
    return `self.fail("TODO: ${text.length > 90 ? `${text.slice(0, 87)}...` : text}")`;
  }

  /** The body of the `setUp` that a class and its members share, if the API needs an instance. */
  setUp(api: Api): string[] | undefined {
    const built = api.definition?.kind === "class" ? api : api.owner;
    if (!built || built.identity === "torch.Tensor" || api.definition?.kind === "static method") return undefined;
    const { lines, onNpu } = this.argumentsOf(built);
    const isLayer = built.definition?.bases?.includes("torch.nn.Module");
    return [...lines, `self.instance = ${this.refer(built.name)}(${onNpu})${isLayer ? ".to(device_type)" : ""}`];
  }

  test(api: Api): TestMethod {
    const leaf = leafOf(api.name);
    const expected = `expected = ${this.blank(say("the expected result", "期望的结果"))}`;
    const check = "self.assertEqual(actual, expected)";
    if (api.definition?.kind === "class") {
      const actual = `actual = ${this.blank(say("what to check of self.instance", "self.instance 上要检查的内容"))}`;
      return { name: "construction", body: [actual, expected, check] };
    }
    const name = snakeCase(leaf);
    const isOnTensor = api.owner?.identity === "torch.Tensor" && api.definition?.kind !== "static method";
    const receiver = isOnTensor ? [`tensor = ${this.blank(say("a CPU tensor", "CPU 张量"))}`] : [];
    const onCpu = isOnTensor ? `tensor.${leaf}` : this.setUp(api) ? `self.instance.${leaf}` : this.refer(api.name);
    const target = isOnTensor && !staysOnCpu(api, "self") ? `tensor.to(device_type).${leaf}` : onCpu;
    if (!isCalled(api.definition)) return { name, body: [...receiver, `actual = ${target}`, expected, check] };
    const given = this.argumentsOf(api);
    const actual = `actual = ${target}(${given.onNpu})`;
    // A collective has no CPU result to match, and torch_npu's own operators have no CPU kernel.
    const hasCpuTwin =
      actual.includes("device_type") &&
      !this.setUp(api) &&
      /^torch\.(?!npu\.)/.test(api.name) &&
      !isBelow(api.name, "torch.distributed");
    return {
      name,
      body: [...receiver, ...given.lines, actual, hasCpuTwin ? `expected = ${onCpu}(${given.onCpu})` : expected, check],
    };
  }

  /** A blank for each argument that a call needs, and the arguments that pass them. */
  private argumentsOf(api: Api): { lines: string[]; onCpu: string; onNpu: string } {
    const required = api.definition?.required;
    if (!required) {
      const blank = this.blank(say("a tuple of the call's arguments", "调用参数组成的元组"));
      return { lines: [`arguments = ${blank}`], onCpu: "*arguments", onNpu: "*arguments" };
    }
    const passed = (value: (parameter: RequiredParameter) => string): string =>
      required.map((each) => (each.keywordOnly ? `${each.name}=` : "") + value(each)).join(", ");
    return {
      lines: required.map((each) => `${variableFor(each.name)} = ${this.blank(wanted(each))}`),
      onCpu: passed(({ name }) => variableFor(name)),
      onNpu: passed(({ name, type }) => {
        const variable = variableFor(name);
        if (!type || staysOnCpu(api, name)) return variable;
        return type === "tensor" ? `${variable}.to(device_type)` : `[each.to(device_type) for each in ${variable}]`;
      }),
    };
  }

  /** Marks the first thing in a dotted name that is not a module. Where the catalog does not know, a class has a capital. */
  private refer(name: string): string {
    const parts = name.split(".");
    const paths = parts.map((_, index) => parts.slice(0, index + 1).join(".")).slice(1);
    const isInsideModule = (path: string): boolean => {
      const { definition } = this.catalog.resolve(path);
      return definition ? definition.kind !== "module" : /^_?[A-Z][^.]/.test(leafOf(path));
    };
    const head = paths.find(isInsideModule) ?? name;
    const module = parentOf(head);
    // A copy of a variable would not follow its changes.
    const isInFull = module === "torch_npu" || this.catalog.resolve(head).definition?.kind === "value";
    return isInFull
      ? marked(module) + name.slice(module.length)
      : marked(module, leafOf(head)) + name.slice(head.length);
  }
}

function wanted({ name, type }: RequiredParameter): Localized {
  if (type === "tensor") return say(`a CPU tensor for ${name}`, `用作 ${name} 的 CPU 张量`);
  if (type === "tensors") return say(`a list of CPU tensors for ${name}`, `用作 ${name} 的 CPU 张量列表`);
  return say(`a value for ${name}`, `${name} 的取值`);
}

function isCalled(definition: Definition | undefined): boolean {
  return !definition || !["property", "value", "module"].includes(definition.kind);
}

/** Whether a parameter takes CPU tensors alone. `self` names a method's receiver. */
function staysOnCpu({ name, identity }: Api, parameter: string): boolean {
  return cpuOnlyParameters.some(
    ({ callee, keyword, position }) =>
      (callee.test(name) || callee.test(identity)) && (keyword ?? position) === parameter,
  );
}
