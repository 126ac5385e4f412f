import { idOf, testsIn } from "../features/migrate/scope";
import type { TestVerdict } from "../features/migrate/verdicts";
import type { Migration } from "../protocol";
import { parseModule } from "../syntax/module";
import { Lines } from "../text/lines";
import { type Language, say } from "../text/localized";
import { rangeOf } from "./ranges";

/** The tests that the stand-in proved, each on its name in the migrated text. The others are among the leftovers. */
export function provedIn(text: string, tests: readonly TestVerdict[], language: Language): Migration["proved"] {
  const proved = new Set(tests.filter(({ verdict }) => verdict === "proved").map(({ name }) => name));
  const lines = new Lines(text);
  return (proved.size > 0 ? testsIn(parseModule(text)) : [])
    .filter((test) => proved.has(idOf(test)))
    .map((test) => ({
      range: rangeOf(lines, test.name),
      message: say(
        `${idOf(test)} is proved: it passes, and uses the NPU.`,
        `${idOf(test)} 已证实：测试通过，且使用了 NPU。`,
      )[language],
    }));
}
