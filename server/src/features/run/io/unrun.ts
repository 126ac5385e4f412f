import { parseModule } from "../../../syntax/module";
import { wordsIn } from "../../../syntax/words";
import { groupedBy } from "../../../text/grouping";
import { sourceAt } from "../../../workspace/files/neighbours";
import { isCollector } from "../../../workspace/files/tree";
import type { TestClass } from "../discover";
import { pytestTests } from "../pytest-tests";
import { callsPytest, needsPytest } from "../runner";
import type { Subject } from "./subject";

/** What a file that is run as a script, as torch_npu's CI runs it, has and never runs. */
export interface Unrun {
  /** It calls no runner, so none of its tests runs. */
  readonly lacksRunner: boolean;
  /** Tests that only pytest would find. */
  readonly forPytest: readonly TestClass[];
}

export function unrunIn({ path: file, runner, classes }: Subject, text: string): Unrun {
  const module = parseModule(text);
  const isOwnScript = runner === "script" && isCollector(file) && !callsPytest(module);
  const forPytest = isOwnScript ? pytestTests(module, classes) : [];
  const lacksRunner = isOwnScript && needsPytest(module);
  const isInQuestion = lacksRunner || forPytest.length > 0;
  if (!isInQuestion || sourceAt(file, text).neighbours?.importers().length)
    return { lacksRunner: false, forPytest: [] };
  // What the file names again may be a mixin, or a helper that a test calls.
  const words = groupedBy(wordsIn(text), (word) => word);
  const isUnused = (name: string): boolean => words.get(name.split(".").at(-1) ?? name)?.length === 1;
  return {
    lacksRunner,
    forPytest: forPytest
      .filter(({ name }) => name === "" || isUnused(name))
      .map((each) => (each.name === "" ? { ...each, tests: each.tests.filter(({ name }) => isUnused(name)) } : each))
      .filter(({ tests }) => tests.length > 0),
  };
}
