import { starImportsOf } from "../../../semantic/globals";
import type { Section } from "../../../syntax/ast";
import { textOf } from "../../../syntax/edits";
import type { ModuleScope } from "../../domain/store";
import { contentsOf, unknown, wholeText } from "../../domain/values";
import { contextWith } from "../../flow";
import { runBody } from "../../interpreter/functions";
import type { Interpreter } from "../../interpreter/interpreter";
import { mocksMadeBy, startMocks } from "../../interpreter/mocks";
import { mocksOf, summaryOf } from "../../interpreter/summaries";

/** The `conftest.py` files above the checked file, nearest first, each with the plugins that it loads. */
export function conftestsOf(interpreter: Interpreter): ModuleScope[] {
  const { neighbours } = interpreter.program;
  return (neighbours?.conftests() ?? []).toReversed().flatMap((file) => {
    const scope = summaryOf(interpreter, file);
    if (!scope) return [];
    const plugins = contentsOf(interpreter.globalOf(scope, "pytest_plugins") ?? unknown).map(wholeText);
    const loaded = [...starImportsOf(scope.module).map(({ from }) => from), ...plugins].flatMap((module) => {
      const home = module === undefined ? undefined : neighbours?.at(file).imported(module).at(-1);
      return (home?.rest.length === 0 && summaryOf(interpreter, home.file)) || [];
    });
    return [scope, ...loaded];
  });
}

const startingHooks = ["pytest_configure", "pytest_sessionstart"];
const choosesTests = /\b(collect_ignore(_glob)?|pytest_(runtest_setup|ignore_collect|collection_modifyitems))\b/;

/** Code that leaves tests out where there is no GPU. One that goes by marks leaves out only those that have them. */
function mayLeaveOutTests({ module }: ModuleScope): boolean {
  const mayLeaveOut = (section: Section): boolean => {
    const code = textOf(module, section);
    return choosesTests.test(code) && /cuda|gpu/i.test(code) && !/keywords|marker/.test(code);
  };
  return choosesTests.test(module.text) && module.sections.some(mayLeaveOut);
}

/** Puts in force what the `conftest.py` files do for all the tests below them. */
export function applyConftests(interpreter: Interpreter): void {
  for (const scope of conftestsOf(interpreter)) {
    startMocks(interpreter, mocksOf(interpreter, scope));
    for (const hook of startingHooks.map((name) => interpreter.globalOf(scope, name))) {
      if (hook?.kind !== "function") continue;
      const takeBack = interpreter.mark();
      const run = (): unknown =>
        interpreter.fork(interpreter.context, () => runBody(interpreter, hook, hook.node, () => unknown));
      startMocks(interpreter, mocksMadeBy(interpreter, run));
      takeBack();
    }
    if (mayLeaveOutTests(scope)) interpreter.context = contextWith(interpreter.context, { mayBeSkipped: true });
  }
}
