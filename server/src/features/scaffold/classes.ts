import type { Recording } from "../../facts/recordings";
import { type Language, say } from "../../text/localized";
import type { Api, Catalog } from "../api/catalog";
import { leafOf } from "../api/names";
import { Blanks } from "./blanks";
import { indented, type TestMethod, unique, variablePattern, withoutTolerance, wrapped } from "./code";
import { type Convention, conventions, type Repository } from "./conventions";
import { gapsOf } from "./gaps";
import type { Imports } from "./imports";
import { listedDtypes, type Subject, snakeCase } from "./subject";

export interface ScaffoldOptions {
  /** Of the blanks' messages. The rest is English, as torch_npu's tests are. */
  readonly language: Language;
  readonly licenseHeader?: string;
  /** Whose dtypes to test. The default is the newest release that lists the API. */
  readonly release?: string;
  readonly hardware?: string;
  /** Whose convention to follow. The default is torch_npu's. */
  readonly repository?: Repository;
}

/** The test class that a file has already. */
export interface HostClass {
  /** As the file writes it. */
  readonly base: string;
  /** Whether its `assertEqual` takes tensors and PyTorch's tolerances. */
  readonly knowsTensors: boolean;
  /** The names of its members. Undefined if it cannot take more tests. */
  readonly members: readonly string[] | undefined;
}

export interface Definitions {
  /** The helpers, and then the test classes. */
  readonly blocks: readonly string[];
  /** Methods for the file's own class, with no indentation. There are then no new classes. */
  readonly members: readonly string[];
  /** Whether they need `deviceTypeLine`. */
  readonly usesDevice: boolean;
}

/** It raises on a host with no accelerator, where falling back to the CPU would pass without testing the NPU. */
export const deviceTypeLine = "device_type = torch.accelerator.current_accelerator().type";

const usualDtypes = ["float32", "float16", "int32"];

interface TestClass {
  readonly name: string;
  /** The PyTorch that its tests were recorded from. Undefined for a class of blanks. */
  readonly torch: string | undefined;
  setUp?: readonly string[];
  readonly methods: TestMethod[];
  /** What its tests leave out, and has no blank. */
  readonly missing: string[];
}

/** A listed dtype with which the CPU or the stand-in could not run the call is left out, and named. */
function withDtypes(body: string, usable: readonly string[], listed: readonly string[]): string {
  if (!body.includes("«dtypes»")) return body;
  const choices = [listed, usualDtypes].map((dtypes) => dtypes.filter((dtype) => usable.includes(dtype)));
  const dtypes = choices.find((each) => each.length > 0) ?? usable.slice(0, 1);
  const left = listed.filter((dtype) => !dtypes.includes(dtype));
  const note =
    left.length > 0
      ? `# Listed too, but not verified with this call:${left.length > 5 ? "\n#" : ""} ${left.join(", ")}.\n`
      : "";
  const items = dtypes.map((dtype) => `torch.${dtype}`);
  const hasHalf = dtypes.some((dtype) => dtype.endsWith("float16"));
  return (
    note +
    (hasHalf ? body : withoutTolerance(body)).replace(
      "«dtypes»",
      `(${items.join(", ")}${items.length === 1 ? "," : ""})`,
    )
  );
}

/** Tensor's members are operators, and each has as many tests as a function. */
function sharesClass({ owner, definition }: Api): boolean {
  return owner !== undefined && owner.identity !== "torch.Tensor" && definition?.kind !== "class";
}

function recordedTests(
  { tested }: Subject,
  recording: Recording,
  listed: readonly string[],
  blanks: Blanks,
): TestMethod[] {
  const leaf = snakeCase(leafOf(tested.name));
  const reference = say("the reference function, which gives the result on the CPU", "参考函数：在 CPU 上给出期望结果");
  const gaps = gapsOf(tested.name, recording).filter(({ isBlank }) => isBlank);
  const tests = [
    ...Object.entries(recording.tests),
    ...gaps.map(({ name, wanted }) => [name, blanks.blank(wanted)] as const),
  ];
  return tests.map(([name, body]) => ({
    name: name === "call" || name === "value" ? leaf : sharesClass(tested) ? `${leaf}_${name}` : name,
    body: withDtypes(body, recording.dtypes ?? [], listed)
      .replace("«reference»", blanks.blank(reference))
      .split("\n"),
  }));
}

const comparesFloats = /\d\.\d|\de-\d|expected/;
const mostComments = 4;

function commentOn(gaps: readonly string[]): string[] {
  const missing = [...new Set(gaps)];
  const more = missing.length > mostComments ? [`#   and ${missing.length - mostComments} more.`] : [];
  return missing.length === 0
    ? []
    : ["# Not written yet:", ...missing.slice(0, mostComments).map((each) => `#   ${each}`), ...more];
}

/** By name. Two tests can ask for the same name. */
function methodsOf({ setUp, methods }: TestClass, taken: readonly string[] = []): Map<string, string> {
  const written = new Map<string, string>(setUp && [["setUp", ["super().setUp()", ...setUp].join("\n")]]);
  for (const { name, body } of methods) {
    const code = body.join("\n");
    written.set(
      unique(`test_${name}`, "_", (each) => written.has(each) || taken.includes(each)),
      code,
    );
  }
  return written;
}

function methodLines(name: string, code: string): string[] {
  return [`def ${name}(self):`, ...indented(code.split("\n"))];
}

function apart(parts: readonly (readonly string[])[]): string[] {
  return parts.filter((lines) => lines.length > 0).flatMap((lines, index) => (index > 0 ? ["", ...lines] : lines));
}

function classLines(group: TestClass, { tolerance, adapt }: Convention): string[] {
  const written = methodsOf(group);
  const { torch, missing } = group;
  return apart([
    torch ? [`"""Expectations were recorded from CPU PyTorch ${torch}."""`] : [],
    torch && [...written.values()].some((code) => comparesFloats.test(code)) ? tolerance : [],
    commentOn(missing),
    ...[...written].map(([name, code]) => methodLines(name, adapt(code))),
  ]);
}

/** In another's class, a test's name says its API, and its tolerance is its own. */
function memberLines(group: TestClass, taken: string[], { tolerance, adapt }: Convention): string[] {
  const own = snakeCase(group.name.replace(/^Test(Tensor(?=[A-Z]))?/, ""));
  const methods = group.methods.map(({ name, body }) => ({ name: name.includes(own) ? name : `${own}_${name}`, body }));
  const written = methodsOf({ ...group, methods }, taken);
  taken.push(...written.keys());
  const ownTolerance = `${tolerance.join("\n").replace(/\w+ =/g, "self.$&")}\n`;
  return apart([
    commentOn(group.missing),
    ...[...written].map(([name, code]) =>
      methodLines(name, (group.torch && comparesFloats.test(code) ? ownTolerance : "") + adapt(code)),
    ),
  ]);
}

/** One class for each function, and one for each class and all its members. `existing` is the file's text so far. */
export function definitions(
  catalog: Catalog,
  subjects: readonly Subject[],
  imports: Imports,
  options: ScaffoldOptions,
  existing = "",
  host?: HostClass,
): Definitions {
  const convention = conventions[options.repository ?? "torch_npu"];
  const { testCase, adapt } = convention;
  const blanks = new Blanks(catalog, options.language);
  const around = subjects.flatMap(({ recording }) => Object.values(recording?.tests ?? {})).join("\n");
  const finished = (code: string): string =>
    imports.resolve(code, `${around}\n${code}`).split("\n").flatMap(wrapped).join("\n");

  const helpers: string[] = [];
  /** Adds the helpers that the file lacks, and gives what renames those whose names it has taken for something else. */
  function addHelpers(recording: Recording): (code: string) => string {
    const renamed: [RegExp, string][] = [];
    const rename = (code: string): string => renamed.reduce((text, [from, to]) => text.replace(from, to), code);
    for (const helper of recording.helpers ?? []) {
      const name = /^\w+ (\w+)/.exec(helper)?.[1] ?? "";
      const text = finished(adapt(rename(helper)));
      if (helpers.includes(text) || existing.replace(/\r\n?/g, "\n").includes(`\n${text}\n`)) continue;
      const free = unique(name, "", (each) => imports.isBound(each));
      imports.bind(free);
      renamed.push([variablePattern(name), free]);
      helpers.push(text.replace(variablePattern(name), free));
    }
    return rename;
  }

  const classes = new Map<string, TestClass>();
  for (const subject of subjects) {
    const { asked, tested, recording } = subject;
    const { name } = (sharesClass(tested) && tested.owner) || tested;
    const setUp = recording ? undefined : blanks.setUp(tested);
    // A blank in `setUp` fails every test of its class, so finished tests have a class of their own.
    const key = JSON.stringify([name, recording?.torch, setUp]);
    const group = classes.get(key) ?? {
      name: className(tested.owner?.identity === "torch.Tensor" ? `tensor_${snakeCase(leafOf(name))}` : name),
      // Nothing of torch_npu's own operators runs on the CPU.
      torch: name.startsWith("torch_npu.") ? undefined : recording?.torch,
      setUp,
      methods: [],
      missing: [],
    };
    classes.set(key, group);
    if (!recording) {
      group.methods.push(blanks.test(tested));
      continue;
    }
    const rename = addHelpers(recording);
    const tests = recordedTests(
      subject,
      recording,
      listedDtypes(catalog, asked, options.release, options.hardware),
      blanks,
    );
    const details = gapsOf(tested.name, recording).filter(({ isBlank }) => !isBlank);
    group.missing.push(...details.map(({ wanted }) => wanted.en));
    // A getter and its setter ask for the same test.
    const known = [...classes.values()].flatMap(({ methods }) => methods.map(({ body }) => body.join("\n")));
    const own = tests.map(({ name, body }) => ({ name, body: body.map(rename) }));
    group.methods.push(...own.filter(({ body }) => !known.includes(body.join("\n"))));
  }
  const groups = [...classes.values()].filter(({ methods }) => methods.length > 0);
  const code = groups.flatMap(({ methods }) => methods.flatMap(({ body }) => body)).join("\n");
  const fits = host && (host.knowsTensors || !/tensor|device_type|expected|\d\.\d/i.test(code));
  const taken = fits && host.members && groups.every(({ setUp }) => !setUp) ? [...host.members] : undefined;
  // Indented while its lines are broken, so that they fit.
  const members = taken
    ? finished(indented(apart(groups.map((each) => memberLines(each, taken, convention)))).join("\n"))
    : "";
  const written = (taken ? [] : groups).map((each) => {
    const name = unique(each.name, "", (other) => imports.isBound(other));
    imports.bind(name);
    return finished(
      [`class ${name}(${fits ? host.base : testCase}):`, ...indented(classLines(each, convention))].join("\n"),
    );
  });
  const blocks = [...helpers, ...written];
  const usesDevice = [...blocks, members].some((block) => /^[^#\n]*(?<![\w.])device_type\b(?!=)/m.test(block));
  return { blocks, members: taken ? members.split("\n").map((line) => line.slice(4)) : [], usesDevice };
}

function className(name: string): string {
  return `Test${leafOf(name).replace(/(?:^|_)_*(.?)/g, (_, letter: string) => letter.toUpperCase())}`;
}
