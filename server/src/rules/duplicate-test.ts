import type { Fix } from "../fixes/fix";
import { isTestName } from "../semantic/tests";
import type { ClassDefinition, FunctionDefinition, Module, Node, Statement } from "../syntax/ast";
import { textOf } from "../syntax/edits";
import { blocksOf, descendants, lastName, outerFunctions } from "../syntax/walk";
import { wordPattern } from "../syntax/words";
import { replace } from "../text/edits";
import { say } from "../text/localized";
import type { Problem, Rule } from "./rule";

type Definition = FunctionDefinition | ClassDefinition;

/** These decorators expect the name to be bound again, or file the function under other names. */
const keepsFunction = /^(_?overload\w*|property|setter|getter|register|expand|fixture)$/;

function holdsTests(statement: Statement): statement is Definition {
  if (statement.kind === "class") return outerFunctions(statement.body).some(({ name }) => isTestName(name.id));
  if (statement.kind !== "function" || !isTestName(statement.name.id)) return false;
  return !statement.decorators.some((decorator) => keepsFunction.test(lastName(decorator) ?? ""));
}

/** With one of these, a name in a string may be a use too. */
const looksUpByName = /\b(getattr|globals|locals|vars|eval|exec)\(/;

/** Whether code that runs before the name is bound again takes it, as `instantiate_device_type_tests` or a subclass does. */
function isTaken(module: Module, name: string, between: readonly Statement[]): boolean {
  const word = wordPattern([name]);
  const isTheName = (node: Node): boolean =>
    (node.kind === "name" || node.kind === "attribute") && lastName(node) === name;
  return between
    .flatMap((each): readonly Node[] => {
      if (each.kind === "function") return each.decorators;
      return each.kind === "class" ? [...each.decorators, ...each.bases] : [each];
    })
    .filter((node) => word.test(textOf(module, node)))
    .some((node) => looksUpByName.test(textOf(module, node)) || descendants(node).some(isTheName));
}

function fixesFor(module: Module, earlier: Definition, later: Definition, turn: number): Fix[] {
  const { text } = module;
  if (textOf(module, earlier) === textOf(module, later)) {
    const gapStart = text.slice(0, later.start).trimEnd().length;
    const removal = replace({ start: gapStart, end: later.end }, "");
    return [{ title: say("Remove this copy", "删除此副本"), safe: false, changes: () => [removal] }];
  }
  const { id } = later.name;
  // Later uses of a class would then mean the earlier one.
  if (later.kind === "class" && wordPattern([id]).test(text.slice(later.name.end))) return [];
  const numbered = (number: number): string => (later.kind === "class" ? `${id}${number}` : `${id}_${number}`);
  let number = turn;
  while (wordPattern([numbered(number)]).test(text)) number++;
  const name = numbered(number);
  return [
    { title: say(`Rename to ${name}`, `重命名为 ${name}`), safe: false, changes: () => [replace(later.name, name)] },
  ];
}

function problemAt(module: Module, earlier: Definition, later: Definition, turn: number): Problem {
  const { id, start, end } = later.name;
  const message = say(
    `This replaces the earlier ${id}, which never runs. Rename or remove one of them.`,
    `它会覆盖前面的 ${id}，前者永远不会运行。请重命名或删除其中一个。`,
  );
  const replaced = say("This one never runs.", "这一个永远不会运行。");
  const related = [{ start: earlier.name.start, end: earlier.name.end, message: replaced }];
  return { start, end, message, related, fixes: fixesFor(module, earlier, later, turn) };
}

/** Only within one block: the arms of an `if` or a `try` are alternatives. */
function duplicatesIn(module: Module, block: readonly Statement[]): Problem[] {
  const seen = new Map<string, { readonly node: Definition; readonly index: number; readonly turn: number }>();
  const own = block.flatMap((node, index): Problem[] => {
    if (!holdsTests(node)) return [];
    const earlier = seen.get(node.name.id);
    const turn = (earlier?.turn ?? 0) + 1;
    seen.set(node.name.id, { node, index, turn });
    if (!earlier || isTaken(module, node.name.id, block.slice(earlier.index + 1, index + 1))) return [];
    return [problemAt(module, earlier.node, node, turn)];
  });
  const inner = block.flatMap((statement) => (statement.kind === "function" ? [] : blocksOf(statement)));
  return [...own, ...inner.flatMap((each) => duplicatesIn(module, each))];
}

export const duplicateTest: Rule = {
  name: "duplicate-test",
  severity: "warning",
  summary: say("A test is replaced by a later one of the same name.", "测试被后面的同名测试覆盖。"),
  // An open bracket can swallow the header of a class, whose tests then seem to be another's.
  check: ({ module }): Problem[] => (module.isWhole ? duplicatesIn(module, module.body) : []),
};
