import { cpuOnlyParameters } from "../../facts/cpu-only";
import { needsCuda } from "../../facts/cuda-names";
import { hardwareName, releaseLine } from "../../facts/support";
import { type Language, type Localized, say, UserError } from "../../text/localized";
import type { Api, Catalog } from "../api/catalog";
import { leafOf, notDottedName } from "../api/names";
import { npuNameOf } from "../api/on-npu";
import { type Imports, testCase } from "./imports";
import { layerTests } from "./layers";
import { namedtupleTests } from "./namedtuple";
import { packedSequenceTests } from "./packed-sequence";
import { plainTests } from "./plain";
import { storageTests } from "./storage";
import { indented, type Subject, type TestMethod } from "./subject";
import { tensorTests } from "./tensors";

export interface ScaffoldOptions {
  /** Of the blanks' messages. The rest is English, as torch_npu's tests are. */
  readonly language: Language;
  readonly licenseHeader?: string;
  /** Whose dtypes to test. The default is the newest release that lists the API. */
  readonly release?: string;
  readonly hardware?: string;
}

export interface TestClasses {
  /** Each as its lines. */
  readonly classes: readonly (readonly string[])[];
  /** Whether they need `deviceTypeLine`. */
  readonly usesDevice: boolean;
}

/** It raises on a host with no accelerator, where falling back to the CPU would pass without testing the NPU. */
export const deviceTypeLine = "device_type = torch.accelerator.current_accelerator().type";

export const blankPattern = /self\.fail\("TODO: [^"]*"\)/g;

/** The first kind that fits writes the tests. */
const kinds = [packedSequenceTests, namedtupleTests, storageTests, layerTests, tensorTests];

/** The APIs that the user named, each once. Throws a UserError for a name that no test can be written for. */
export function apisToTest(catalog: Catalog, names: readonly string[]): Api[] {
  const apis = names.map((name) => catalog.lookUp(name));
  for (const api of apis) {
    const { name } = api;
    if (!name.includes(".")) throw notDottedName(name);
    if (api.definition?.kind === "module") {
      throw new UserError(say(`${name} is a module; name an API in it`, `${name} 是模块，请指定其中的 API`));
    }
    if (needsCuda(name) && !npuNameOf(api)) {
      throw new UserError(
        say(`${name} has no counterpart in torch.npu to test`, `${name} 在 torch.npu 中没有可测试的对应 API`),
      );
    }
  }
  return apis.filter((api, index) => apis.findIndex(({ name }) => name === api.name) === index);
}

/** One class for each function, and one for each class and all its members. */
export function testClasses(
  catalog: Catalog,
  apis: readonly Api[],
  imports: Imports,
  options: ScaffoldOptions,
): TestClasses {
  let usesDevice = false;
  const groups = new Map<string, { name: string; methods: TestMethod[] }>();
  for (const asked of apis) {
    const api = catalog.importable(catalog.resolve(npuNameOf(asked) ?? asked.name));
    const subject: Subject = {
      catalog,
      api,
      dtypes: listedDtypes(catalog, asked, options),
      refer: (name: string): string => imports.refer(name),
      blank: (what: Localized): string => `self.fail("TODO: ${what[options.language]}")`,
      npu(): string {
        usesDevice = true;
        return "device_type";
      },
      staysOnCpu: (parameter: string): boolean => staysOnCpu(api, parameter),
    };
    const { name } = api.owner ?? api;
    const group = groups.get(name) ?? { name: className(name), methods: [] };
    group.methods.push(...testsFor(subject));
    groups.set(name, group);
  }
  const taken = new Set<string>();
  const classes = [...groups.values()].map(({ name, methods }) => {
    const free = unique(name, "", (each) => taken.has(each) || imports.isBound(each));
    taken.add(free);
    return [`class ${free}(${imports.refer(testCase)}):`, ...indented(methodLines(methods))];
  });
  return { classes, usesDevice };
}

function testsFor(subject: Subject): TestMethod[] {
  for (const kind of kinds) {
    const tests = kind(subject);
    if (tests) return tests;
  }
  return plainTests(subject);
}

function className(name: string): string {
  return `Test${leafOf(name).replace(/(?:^|_)_*(.?)/g, (_, letter: string) => letter.toUpperCase())}`;
}

function unique(name: string, separator: string, isTaken: (name: string) => boolean): string {
  let free = name;
  for (let count = 2; isTaken(free); count++) free = `${name}${separator}${count}`;
  return free;
}

/** Two APIs can ask for the same test, and two tests for the same name. */
function methodLines(methods: readonly TestMethod[]): string[] {
  const written = new Map<string, readonly string[]>();
  for (const { name, body } of methods) {
    const isRepeat = [...written.values()].some((other) => other.join("\n") === body.join("\n"));
    if (!isRepeat)
      written.set(
        unique(name, "_", (each) => written.has(each)),
        body,
      );
  }
  return [...written].flatMap(([name, body], index) => [
    ...(index > 0 ? [""] : []),
    `def test_${name}(self):`,
    ...indented(body),
  ]);
}

function listedDtypes(
  catalog: Catalog,
  api: Api,
  { release = "", hardware }: ScaffoldOptions,
): readonly string[] | undefined {
  const entries = catalog.entriesOf(catalog.listedName(api) ?? "");
  const entry = entries.find((each) => releaseLine(each.release) === releaseLine(release)) ?? entries.at(-1);
  const notes = entry?.dtypes ?? [];
  const forHardware = notes.find((note) => hardware && note.hardware?.includes(hardwareName(hardware)));
  // "fp8" is a family of dtypes, with no name of its own in torch.
  return (forHardware ?? notes[0])?.dtypes.filter((dtype) => catalog.resolve(`torch.${dtype}`).definition);
}

/** `self` names a method's receiver. */
function staysOnCpu({ name, identity }: Api, parameter: string): boolean {
  return cpuOnlyParameters.some(
    ({ callee, keyword, position }) =>
      (callee.test(name) || callee.test(identity)) && (keyword ?? position) === parameter,
  );
}
