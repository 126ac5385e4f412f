import { contentsOf, placeOf } from "../../analysis/domain/values";
import type { CallEvent, Flow, Test } from "../../analysis/flow";
import { cpuOnlyArguments } from "../../analysis/queries/cpu-only-arguments";
import { analyze } from "../../engine/analysis";
import type { Settings } from "../../engine/settings";
import { batchSizesOf } from "../../rules/batch-sizes-on-npu";
import type { SourceFile } from "../../semantic/project";
import type { FunctionDefinition, Module } from "../../syntax/ast";
import { callOf, descendants, docstringOf, lastName, literalText } from "../../syntax/walk";
import { Lines } from "../../text/lines";
import type { Api, Catalog } from "../api/catalog";
import { Mentions } from "../api/mentions";
import { leafOf } from "../api/names";
import { idOf, testsIn } from "../migrate/scope";
import type { TestId } from "../run/discover";
import { snakeCase } from "../scaffold/subject";
import { code } from "./markdown";

/** Where a test computes on an NPU host. `none`: no tensor is in sight. `skipped`: such a host does not run it. */
export type TestDevice = "npu" | "cuda" | "cpu" | "unknown" | "none" | "skipped";

export interface TestSubject {
  /** `Class.test_name`. */
  readonly name: string;
  /** Counted from 0, both included. */
  readonly firstLine: number;
  readonly lastLine: number;
  readonly device: TestDevice;
  readonly speaksOfCuda: boolean;
  /** The torch APIs that it calls. */
  readonly calls: readonly Api[];
  /** All that it calls or reads, the commonplace too. */
  readonly uses: readonly Api[];
  /** Undefined for a test in no class. */
  readonly id: TestId | undefined;
  /** The first line of its docstring. */
  readonly summary: string | undefined;
  /** How many it makes, in its helpers too. */
  readonly assertions: number;
  /** The exceptions that it expects. */
  readonly raises: readonly string[];
  /** All that it asserts is that something raises. */
  readonly onlyRaises: boolean;
  /** The values that PyTorch takes only on the CPU, in the draft's words. */
  readonly keptOnCpu: readonly { readonly what: string; readonly why: string }[];
}

export interface FileSubjects {
  readonly tests: readonly TestSubject[];
  /** The APIs that the module's docstring names. */
  readonly declared: readonly Api[];
}

/** Nearly every test calls these on its way to what it is about. */
const commonplace =
  /^torch(_npu)?\.(testing\b|accelerator\b|(npu|cuda)\.(is_available|device_count)$|(tensor|as_tensor|device|Size|zeros|ones|empty|randn?|arange)$)/;

export function subjectsIn(file: SourceFile, settings: Settings, catalog: Catalog): FileSubjects {
  const { module, flow } = analyze(file, settings);
  const mentions = new Mentions(catalog, flow);
  const lines = new Lines(file.text);
  const tests = new Map<string, TestSubject>();
  const written = new Set(
    flow.mentions.flatMap(({ node, isWrite }) => (isWrite && node.kind === "attribute" ? node.name : [])),
  );
  // `self.linear` is a member of an nn.Module, and no API. Only a private member can be one that the catalog lacks.
  const isOwnAttribute = (api: Api): boolean =>
    api.owner !== undefined &&
    !catalog.knows(api) &&
    (written.has(leafOf(api.name)) || (api.owner.definition !== undefined && !leafOf(api.name).startsWith("_")));
  const apisOf = (some: Flow["mentions"]): Api[] =>
    distinct(some.flatMap((mention) => mentions.apisOf(mention))).filter(
      (api) => /^torch(_npu)?\./.test(api.name) && api.definition?.kind !== "module" && !isOwnAttribute(api),
    );
  for (const test of flow.tests) {
    const { node, owner } = test;
    const name = owner ? `${owner.node.name.id}.${node.name.id}` : node.name.id;
    const isOwn = ({ context }: Pick<Test, "context">): boolean => context.root === node && context.reach === "live";
    const [read, calls] = [flow.mentions.filter(isOwn), flow.calls.filter(isOwn)];
    tests.set(name, {
      name,
      firstLine: lines.positionAt(node.start).line,
      lastLine: lines.positionAt(node.end).line,
      speaksOfCuda: /cuda/i.test(file.text.slice(node.start, node.end)),
      device: deviceOf(test, flow),
      calls: apisOf(read.filter((mention) => callOf(mention.node))).filter((api) => !commonplace.test(api.name)),
      uses: apisOf(read),
      id: owner && { className: owner.node.name.id, test: node.name.id },
      ...checksIn(node, calls),
    });
  }
  // A test that no runner collects, or that a namesake replaces, is in the pull request all the same.
  const known = new Set([...tests.values()].map(({ firstLine }) => firstLine));
  for (const node of testsIn(module)) {
    const [firstLine, lastLine] = [lines.positionAt(node.start).line, lines.positionAt(node.end).line];
    if (known.has(firstLine)) continue;
    const name = tests.has(idOf(node)) ? `${idOf(node)}:${firstLine + 1}` : idOf(node);
    const idle = { speaksOfCuda: false, calls: [], uses: [], id: undefined, ...checksIn(node, []) };
    tests.set(name, { name, firstLine, lastLine, device: "skipped", ...idle });
  }
  return {
    tests: [...tests.values()].sort((a, b) => a.firstLine - b.firstLine),
    declared: declaredIn(module, catalog),
  };
}

function checksIn(
  test: FunctionDefinition,
  calls: readonly CallEvent[],
): Pick<TestSubject, "summary" | "assertions" | "raises" | "onlyRaises" | "keptOnCpu"> {
  const docstring = docstringOf(test.body);
  const made = [...new Set(calls.filter(({ wasFollowed }) => !wasFollowed).map(({ node }) => node))];
  const checks = made.filter((call) => /^(assert|raises$)/.test(lastName(call) ?? ""));
  const expected = checks.flatMap((call) =>
    /^(assertRaises(Regex)?|raises)$/.test(lastName(call) ?? "") ? call.args.slice(0, 1) : [],
  );
  const assertions = checks.length + descendants(test).filter(({ kind }) => kind === "assert").length;
  return {
    summary:
      docstring?.kind === "expression"
        ? literalText(docstring.value)
            ?.trim()
            .split(/[\r\n]/)[0]
        : undefined,
    assertions,
    onlyRaises: assertions > 0 && assertions === expected.length,
    raises: [...new Set(expected.flatMap((each) => (each.kind === "name" ? each.id : [])))],
    keptOnCpu: calls.flatMap(keptOnCpuBy),
  };
}

function keptOnCpuBy(call: CallEvent): TestSubject["keptOnCpu"] {
  if (placeOf(batchSizesOf(call)?.value) === "cpu")
    return [{ what: "`PackedSequence` 的 `batch_sizes` ", why: "PyTorch 要求如此，否则抛出 `ValueError`" }];
  const { parameter, given = [] } = cpuOnlyArguments(call) ?? {};
  if (!parameter || !given.some(({ value }) => placeOf(value) === "cpu")) return [];
  const argument = parameter.keyword ? ` ${code(parameter.keyword)} ` : "输入";
  return [{ what: `${code(call.path ?? "")} 的${argument}`, why: parameter.why.zh }];
}

/** Whether the name of a test or of a file holds the words of an API's. */
export function isNamedAfter(name: string, api: Api): boolean {
  const words = (text: string): string => `_${snakeCase(text)}_`;
  return words(leafOf(name)).includes(words(leafOf(api.name)));
}

export function isDedicated({ test, asserted }: { test: string; asserted: boolean }, api: Api): boolean {
  return asserted && isNamedAfter(test, api);
}

/** Also as a member that a subclass inherits. */
export function isSameApi(used: Api, api: Api): boolean {
  const isInherited =
    used.owner?.definition?.bases?.includes(api.owner?.identity ?? "") && used.definedOn === api.definedOn;
  return used.identity === api.identity || (Boolean(isInherited) && leafOf(used.name) === leafOf(api.name));
}

/**
 * What some changed tests are about. A file's docstring speaks for them only as far as the change wrote it, or they
 * call what it names. Beyond that, it is the APIs that they are named after or, for a lone test, all that it calls.
 */
export function apisUnderTest(
  declared: readonly Api[],
  formerlyDeclared: readonly Api[],
  tests: readonly TestSubject[],
): Api[] {
  const announced = declared.filter(({ identity }) => !formerlyDeclared.some((api) => api.identity === identity));
  const subjectsOf = ({ name, calls }: TestSubject): readonly Api[] => {
    const used = declared.filter(({ identity }) =>
      calls.some((api) => [api, api.owner].some((each) => each?.identity === identity)),
    );
    // What every layer inherits, such as `to`, is on the way to testing one of them.
    const isOwn = (api: Api): boolean =>
      api.definedOn !== "torch.nn.Module" || api.owner?.identity === api.definedOn || isNamedAfter(name, api);
    const methods = calls.filter((api) => isOwn(api) && used.some(({ identity }) => identity === api.owner?.identity));
    if (announced.length > 0 && formerlyDeclared.length === 0) return methods;
    const named = calls.filter((api) => isNamedAfter(name, api));
    const subjects = [...used, ...methods, ...named];
    return subjects.length === 0 && tests.length === 1 ? calls : subjects;
  };
  const all = [...announced, ...tests.flatMap(subjectsOf)];
  return all.filter((api, index) => all.findIndex(({ identity }) => identity === api.identity) === index);
}

export function distinct(apis: readonly Api[]): Api[] {
  return [...new Map(apis.map((api) => [api.name, api])).values()];
}

export function declaredIn({ body, text }: Module, catalog: Catalog): Api[] {
  const docstring = docstringOf(body);
  const names = text.slice(docstring?.start ?? 0, docstring?.end ?? 0).match(/\btorch(_npu)?(\.[A-Za-z_]\w*)+/g) ?? [];
  return distinct(names.map((name) => catalog.resolve(name)).filter((api) => api.definition?.kind !== "module"));
}

function deviceOf({ node, owner }: Test, flow: Flow): TestDevice {
  const runs = flow.tests.filter((test) => test.node === node);
  if (runs.every(({ context }) => context.reach !== "live")) return "skipped";
  const calls = flow.calls.filter(({ context }) => context.root === node && context.reach === "live");
  const read = flow.mentions.filter(({ context }) => context.root === node && context.reach === "live");
  const places = [...calls.map(({ result }) => result), ...read.map(({ value }) => value)]
    .flatMap(contentsOf)
    .flatMap((value) => (value.kind === "tensor" ? [value.at?.place] : []));
  if (places.includes("cuda")) return "cuda";
  if (
    places.includes("npu") ||
    calls.some(({ path }) => /^torch(_npu)?\.npu\.(?!is_available|device_count)/.test(path ?? ""))
  ) {
    return "npu";
  }
  if (owner?.isDeviceGeneric || places.some((place) => place !== "cpu")) return "unknown";
  return places.length > 0 ? "cpu" : "none";
}
