import { contentsOf } from "../../analysis/domain/values";
import type { Flow, Test } from "../../analysis/flow";
import { analyze } from "../../engine/analysis";
import type { Settings } from "../../engine/settings";
import type { SourceFile } from "../../semantic/project";
import type { Module } from "../../syntax/ast";
import { callOf, docstringOf } from "../../syntax/walk";
import { Lines } from "../../text/lines";
import type { Api, Catalog } from "../api/catalog";
import { Mentions } from "../api/mentions";
import { leafOf } from "../api/names";
import { idOf, testsIn } from "../migrate/scope";
import { snakeCase } from "../scaffold/subject";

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
  for (const test of flow.tests) {
    const { node, owner } = test;
    const name = owner ? `${owner.node.name.id}.${node.name.id}` : node.name.id;
    const calls = flow.mentions
      .filter(({ context, node: mention }) => context.root === node && context.reach === "live" && callOf(mention))
      .flatMap((mention) => mentions.apisOf(mention))
      .filter((api) => /^torch(_npu)?\./.test(api.name) && !commonplace.test(api.name));
    const [firstLine, lastLine] = [lines.positionAt(node.start).line, lines.positionAt(node.end).line];
    const speaksOfCuda = /cuda/i.test(file.text.slice(node.start, node.end));
    tests.set(name, { name, firstLine, lastLine, speaksOfCuda, device: deviceOf(test, flow), calls: distinct(calls) });
  }
  // A test that no runner collects, or that a namesake replaces, is in the pull request all the same.
  const known = new Set([...tests.values()].map(({ firstLine }) => firstLine));
  for (const node of testsIn(module)) {
    const [firstLine, lastLine] = [lines.positionAt(node.start).line, lines.positionAt(node.end).line];
    if (known.has(firstLine)) continue;
    const name = tests.has(idOf(node)) ? `${idOf(node)}:${firstLine + 1}` : idOf(node);
    tests.set(name, { name, firstLine, lastLine, speaksOfCuda: false, device: "skipped", calls: [] });
  }
  return {
    tests: [...tests.values()].sort((a, b) => a.firstLine - b.firstLine),
    declared: declaredIn(module, catalog),
  };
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
  const words = (name: string): string => `_${snakeCase(name)}_`;
  const announced = declared.filter(({ identity }) => !formerlyDeclared.some((api) => api.identity === identity));
  const subjectsOf = ({ name, calls }: TestSubject): readonly Api[] => {
    const used = declared.filter(({ identity }) =>
      calls.some((api) => [api, api.owner].some((each) => each?.identity === identity)),
    );
    const methods = calls.filter(({ owner }) => used.some(({ identity }) => identity === owner?.identity));
    if (announced.length > 0 && formerlyDeclared.length === 0) return methods;
    const named = calls.filter((api) => words(leafOf(name)).includes(words(leafOf(api.name))));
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
