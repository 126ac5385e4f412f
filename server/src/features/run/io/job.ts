import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import type { Module } from "../../../syntax/ast";
import { outerFunctions } from "../../../syntax/walk";
import type { Environment } from "../../../workspace/config/config";
import { ancestorsOf, isInside, relativePath } from "../../../workspace/files/paths";
import { pythonSource } from "../../../workspace/python";
import { checkoutFor } from "../../api/io/checkout";
import type { TestClass, TestId } from "../discover";
import { selectionOf, testsNamed } from "../names";
import { needsPytest } from "../runner";
import { type Job, pathIn, substituteName } from "./script";

/** The file that a run is of. */
export interface Subject {
  readonly path: string;
  readonly module: Module;
  readonly classes: readonly TestClass[];
  /** What runs in place of the text on the disk. */
  readonly substitute: string | undefined;
}

export interface PlannedJob extends Job {
  readonly isWhole: boolean;
  /** The same run, as one would type it after `python`. */
  readonly command: readonly string[];
}

function ancestorWith(file: string, inner: string): string | undefined {
  return ancestorsOf(path.dirname(file)).find((folder) => existsSync(path.join(folder, inner)));
}

/** The torch_npu checkout that a file is in. */
export function checkoutAround(file: string): string | undefined {
  return checkoutFor(path.dirname(file), {}) ?? ancestorWith(file, "torch_npu/__init__.py");
}

function reporterFiles(): Record<string, string> {
  const inPackage = readdirSync(pythonSource("reporter/npukit_reporter")).filter((name) => name.endsWith(".py"));
  const names = ["sitecustomize.py", "launch.py", ...inPackage.map((name) => `npukit_reporter/${name}`)];
  return Object.fromEntries(names.map((name) => [name, readFileSync(pythonSource("reporter", name), "utf8")]));
}

/** The way to the file from where it runs: from `test/` in a torch_npu checkout, if the environment has that folder. */
function wayTo(file: string, there: string, checkout: string | undefined): string {
  const tests = checkout && path.join(checkout, "test");
  const way = tests && isInside(tests, file) ? relativePath(tests, file) : undefined;
  return way && there.endsWith(`/${way}`) ? way : path.basename(file);
}

export function jobFor(
  { path: file, module, classes, substitute }: Subject,
  environment: Environment,
  wanted: readonly TestId[] | string,
  isDryRun: boolean,
): PlannedJob {
  const checkout = checkoutAround(file);
  // Their CI runs a file as a script, so one that calls no runner tests nothing there.
  const isAscend = checkout !== undefined || ancestorWith(file, "op_plugin") !== undefined;
  const runner = environment.runner ?? (!isAscend && needsPytest(module) ? "pytest" : "script");
  const there = pathIn(environment, file);
  const way = wayTo(file, there, checkout);

  const named = typeof wanted === "string" ? testsNamed(classes, wanted) : wanted;
  const text = typeof wanted === "string" && named.length === 0 ? [wanted] : [];
  // pytest would take a function's name for a part of longer names too.
  const isFunction = outerFunctions(module.body).some(({ name }) => runner === "pytest" && name.id === wanted);
  const selection = isFunction ? { select: [`*.${wanted}`], reject: [] } : selectionOf(classes, named);
  // Joined to its flag, a pattern cannot be taken for another option. pytest takes no globs, and the reporter selects.
  const flags = [...text, ...(runner === "script" ? selection.select : [])].flatMap((pattern) =>
    pattern.startsWith("-") ? [`-k${pattern}`] : ["-k", pattern],
  );
  const name = way.startsWith("-") ? `./${way}` : way;
  const args = [name, "-v", ...flags];
  const nodes = named.map(({ className, test }) => [name, className, test ?? []].flat().join("::"));

  const token = randomUUID();
  const methods = [...new Set(classes.flatMap(({ tests }) => tests.map((test) => test.name)))];
  const plan = { token, methods, ...selection, standin: isDryRun ? pythonSource("standin") : null };
  const files = { ...reporterFiles(), "plan.json": JSON.stringify(plan) };
  return {
    token,
    file: there,
    folder: there.slice(0, -way.length),
    args,
    launch: runner === "pytest" || substitute !== undefined ? runner : undefined,
    files: substitute === undefined ? files : { ...files, [substituteName]: asUtf8(substitute) },
    isDistributed: way.startsWith("distributed/"),
    isWhole: named.length + text.length === 0,
    command: runner === "script" ? args : ["-m", "pytest", ...(nodes.length > 0 ? [...nodes, "-v"] : args)],
  };
}

/** The script is sent as UTF-8, whatever encoding the text declares. */
function asUtf8(text: string): string {
  return text.replace(/^(\uFEFF?(?:.*\r?\n)??[ \t\f]*#.*?coding[:=][ \t]*)[-\w.]+/, "$1utf-8");
}
