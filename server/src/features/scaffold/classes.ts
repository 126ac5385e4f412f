import type { Recording } from "../../facts/recordings";
import { type Language, say } from "../../text/localized";
import type { Api, Catalog } from "../api/catalog";
import { leafOf } from "../api/names";
import { Blanks } from "./blanks";
import { indented, type TestMethod, unique, variablePattern, wrapped } from "./code";
import { conventions, type Repository } from "./conventions";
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

export interface Definitions {
  /** The helpers, and then the test classes. */
  readonly blocks: readonly string[];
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
  return note + body.replace("«dtypes»", `(${items.join(", ")}${items.length === 1 ? "," : ""})`);
}

/** Tensor's members are operators, and each has as many tests as a function. */
function sharesClass({ owner }: Api): boolean {
  return owner !== undefined && owner.identity !== "torch.Tensor";
}

function recordedTests(
  { tested }: Subject,
  recording: Recording,
  listed: readonly string[],
  blanks: Blanks,
): TestMethod[] {
  const leaf = snakeCase(leafOf(tested.name));
  const other = say("a case that gives another answer than those above", "一个结果与上面各用例都不同的用例");
  const tests = {
    ...recording.tests,
    ...(recording.verdict === "one answer" && { another_answer: blanks.blank(other) }),
  };
  return Object.entries(tests).map(([name, body]) => ({
    name: name === "call" || name === "value" ? leaf : sharesClass(tested) ? `${leaf}_${name}` : name,
    body: withDtypes(body, recording.dtypes ?? [], listed).split("\n"),
  }));
}

/** Two APIs can ask for the same test, and two tests for the same name. */
function classLines(
  { torch, setUp, methods }: TestClass,
  tolerance: string,
  adapt: (code: string) => string,
): string[] {
  const written = new Map<string, string>(setUp && [["setUp", ["super().setUp()", ...setUp].join("\n")]]);
  for (const { name, body } of methods) {
    const code = body.join("\n");
    if (![...written.values()].includes(code))
      written.set(
        unique(`test_${name}`, "_", (each) => written.has(each)),
        code,
      );
  }
  const comparesFloats = [...written.values()].some((code) => /\d\.\d|\de-\d|expected/.test(code));
  const parts = [
    ...(torch ? [[`"""Expectations were recorded from CPU PyTorch ${torch}."""`]] : []),
    ...(torch && comparesFloats ? [[tolerance]] : []),
    ...[...written].map(([name, code]) => [`def ${name}(self):`, ...indented(adapt(code).split("\n"))]),
  ];
  return indented(parts.flatMap((lines, index) => (index > 0 ? ["", ...lines] : lines)));
}

/** One class for each function, and one for each class and all its members. `existing` is the file's text so far. */
export function definitions(
  catalog: Catalog,
  subjects: readonly Subject[],
  imports: Imports,
  options: ScaffoldOptions,
  existing = "",
): Definitions {
  const { testCase, tolerance, adapt } = conventions[options.repository ?? "torch_npu"];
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
      name: className(tested.owner && !sharesClass(tested) ? `tensor_${snakeCase(leafOf(name))}` : name),
      torch: recording?.torch,
      setUp,
      methods: [],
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
    group.methods.push(...tests.map(({ name, body }) => ({ name, body: body.map(rename) })));
  }
  const written = [...classes.values()].map((each) => {
    const name = unique(each.name, "", (taken) => imports.isBound(taken));
    imports.bind(name);
    return finished([`class ${name}(${testCase}):`, ...classLines(each, tolerance, adapt)].join("\n"));
  });
  const blocks = [...helpers, ...written];
  return { blocks, usesDevice: blocks.some((block) => /(?<![\w.])device_type\b(?!=)/.test(block)) };
}

function className(name: string): string {
  return `Test${leafOf(name).replace(/(?:^|_)_*(.?)/g, (_, letter: string) => letter.toUpperCase())}`;
}
