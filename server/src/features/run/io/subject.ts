import { existsSync } from "node:fs";
import path from "node:path";
import { parseModule } from "../../../syntax/module";
import type { Environment } from "../../../workspace/config/config";
import { sourceAt } from "../../../workspace/files/neighbours";
import { ancestorsOf } from "../../../workspace/files/paths";
import { checkoutFor } from "../../api/io/checkout";
import { discoverTests, type TestClass } from "../discover";
import { pytestTests } from "../pytest-tests";
import { callsPytest, needsPytest } from "../runner";

/** A test file, as a run sees it. */
export interface Subject {
  readonly path: string;
  readonly runner: "script" | "pytest";
  /** What that runner collects. */
  readonly classes: readonly TestClass[];
}

export function ancestorWith(file: string, inner: string): string | undefined {
  return ancestorsOf(path.dirname(file)).find((folder) => existsSync(path.join(folder, inner)));
}

/** The torch_npu checkout that a file is in. */
export function checkoutAround(file: string): string | undefined {
  return checkoutFor(path.dirname(file), {}) ?? ancestorWith(file, "torch_npu/__init__.py");
}

/** For a file at an absolute path in these environments, of which one that asks for pytest decides. */
export function subjectOf(file: string, text: string, environments: readonly Pick<Environment, "runner">[]): Subject {
  const module = parseModule(text);
  const testCases = discoverTests(module, sourceAt(file, text).neighbours);
  const asked = environments.map(({ runner }) => runner);
  // Their CI runs a file as a script, so one that calls no runner tests nothing there.
  const isAscend = (): boolean => (checkoutAround(file) ?? ancestorWith(file, "op_plugin")) !== undefined;
  const isFree = asked.length === 0 || asked.includes(undefined);
  const runner = asked.includes("pytest") || (isFree && !isAscend() && needsPytest(module)) ? "pytest" : "script";
  const more = runner === "pytest" || callsPytest(module) ? pytestTests(module, testCases) : [];
  return { path: file, runner, classes: [...testCases, ...more] };
}
