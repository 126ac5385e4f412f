import type { Migration as Migrated } from "../features/migrate/migrate";
import { idOf, testsIn } from "../features/migrate/scope";
import { proofLine, type TestVerdict } from "../features/migrate/verdicts";
import type { DocumentEdit, Migration } from "../protocol";
import { parseModule } from "../syntax/module";
import { Lines } from "../text/lines";
import { type Language, say } from "../text/localized";
import { rangeOf } from "./ranges";

/** The tests that the stand-in proved, each on its name in the migrated text. The others are among the leftovers. */
function provedIn(text: string, tests: readonly TestVerdict[], language: Language): Migration["proved"] {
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

/** A migration as the editor shows it. `checked` are the rules whose findings the file gets anyway. */
export function migrationShown(
  { text, leftovers, tests }: Migrated & { readonly tests?: readonly TestVerdict[] },
  checked: readonly { readonly name: string }[],
  language: Language,
): Omit<Migration, keyof DocumentEdit> {
  const lines = new Lines(text);
  return {
    text,
    proof: tests && proofLine(tests)[language],
    proved: provedIn(text, tests ?? [], language),
    leftovers: leftovers.map(({ rule, reason, ...span }) => ({
      range: rangeOf(lines, span),
      rule,
      isFinding: checked.some(({ name }) => name === rule) && !/^(cuda-leftover|test-stays-on-cpu)$/.test(rule),
      reason: reason[language],
    })),
  };
}
