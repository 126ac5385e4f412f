import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import type { Environment } from "../../../workspace/config/config";
import { isInside, relativePath } from "../../../workspace/files/paths";
import { pythonSource } from "../../../workspace/python";
import type { TestId } from "../discover";
import { selectionOf, testsNamed } from "../names";
import { rootOf } from "./logs";
import { type Job, pathIn, substituteName } from "./script";
import type { Shipment } from "./shipment";
import { checkoutAround, type Subject } from "./subject";

export interface PlannedJob extends Job {
  readonly isWhole: boolean;
  /** How many folders above the file the project goes, both here and there. */
  readonly depth: number;
  /** The same run, as one would type it after `python`. */
  readonly command: readonly string[];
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

/** `paths` may map a folder inside the project, and what lies above that folder there is not the project's. */
function depthOf(file: string, there: string): number {
  const folders = relativePath(rootOf(file), file).split("/").slice(0, -1).reverse();
  const theirs = there.split("/").slice(0, -1).reverse();
  const differs = folders.findIndex((name, index) => name !== theirs[index]);
  return differs < 0 ? folders.length : differs;
}

/** Where a debug adapter on this machine waits, and the folder that holds debugpy. */
interface Debugger {
  readonly port: number;
  readonly library: string;
}

export interface JobOptions {
  readonly select?: readonly TestId[] | string;
  /** What runs in place of the text on the disk. */
  readonly text?: string;
  readonly shipment?: Shipment;
  readonly debug?: Debugger;
  readonly plugin?: { readonly script: string; readonly argument: string };
}

export function jobFor(
  { path: file, runner, classes }: Subject,
  environment: Environment & { readonly dryRun?: boolean },
  { select: wanted = [], text: substitute, shipment, plugin, debug }: JobOptions = {},
): PlannedJob {
  const there = shipment?.file ?? pathIn(environment, file);
  const way = wayTo(file, there, checkoutAround(file));

  const named = typeof wanted === "string" ? testsNamed(classes, wanted) : wanted;
  const text = typeof wanted === "string" && named.length === 0 ? [wanted] : [];
  const selection = selectionOf(classes, named);
  // Joined to its flag, a pattern cannot be taken for another option. pytest takes no globs, and the reporter selects.
  const flags = [...text, ...(runner === "script" ? selection.select : [])].flatMap((pattern) =>
    pattern.startsWith("-") ? [`-k${pattern}`] : ["-k", pattern],
  );
  const name = way.startsWith("-") ? `./${way}` : way;
  const args = [name, "-v", ...flags];
  const nodes = named.map(({ className, test, generated = test }) =>
    [name, ...className.split("."), generated].filter(Boolean).join("::"),
  );

  const token = randomUUID();
  const methods = [...new Set(classes.flatMap(({ tests }) => tests.map((test) => test.name)))];
  const depth = depthOf(file, there);
  const standin = environment.dryRun ? pythonSource("standin") : null;
  const plan = {
    token,
    depth,
    methods,
    ...selection,
    standin,
    plugin,
    is_sent: shipment !== undefined,
    debug: debug && [debug.library, debug.port],
  };
  const files = { ...reporterFiles(), "plan.json": JSON.stringify(plan) };
  return {
    token,
    depth,
    file: there,
    folder: there.slice(0, -way.length),
    args,
    launch: runner === "pytest" || substitute !== undefined || debug ? runner : undefined,
    files: substitute === undefined ? files : { ...files, [substituteName]: asUtf8(substitute) },
    sent: shipment?.files,
    isDistributed: way.startsWith("distributed/"),
    isWhole: named.length + text.length === 0,
    command: runner === "script" ? args : ["-m", "pytest", ...(nodes.length > 0 ? [...nodes, "-v"] : args)],
  };
}

/** The script is sent as UTF-8, whatever encoding the text declares. */
function asUtf8(text: string): string {
  return text.replace(/^(\uFEFF?(?:.*\r?\n)??[ \t\f]*#.*?coding[:=][ \t]*)[-\w.]+/, "$1utf-8");
}
