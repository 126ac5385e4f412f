import type { Expression, Import, Module, Section, Statement } from "../syntax/ast";
import { textOf } from "../syntax/edits";
import { nameBound } from "../syntax/imports";
import { statementsIn } from "../syntax/walk";
import { remembered, rememberedWeakly } from "../text/remembered";
import { namesBoundBy } from "./scopes";

// Which statements at a file's top level matter to a name. Only those that have the name in their text are parsed.

/** The names that a statement binds, without those of the statements in its blocks. */
export function namesBoundIn(statement: Statement): string[] {
  switch (statement.kind) {
    case "import":
      return statement.aliases.map(nameBound);
    case "function":
    case "class":
      return [statement.name.id];
    case "assignment":
      return statement.targets.flatMap(namesBoundBy);
    case "del":
      return statement.values.flatMap(namesBoundBy);
    case "with":
      return statement.items.flatMap(({ target }) => (target ? namesBoundBy(target) : []));
    default:
      return "arms" in statement ? statement.arms.flatMap(({ target }) => (target ? namesBoundBy(target) : [])) : [];
  }
}

function rootOf(node: Expression): string[] {
  if (node.kind === "attribute" || node.kind === "subscript") return rootOf(node.object);
  return node.kind === "name" ? [node.id] : [];
}

/** `a` in `a[0] = 1`, `a.append(1)` and `fill(a)`. */
function namesChangedIn(statement: Statement): string[] {
  if (statement.kind === "assignment") return statement.targets.flatMap(rootOf);
  const call = statement.kind === "expression" ? statement.value : undefined;
  if (call?.kind !== "call") return [];
  return [...(call.callee.kind === "name" ? [] : [call.callee]), ...call.args].flatMap(rootOf);
}

const effectsOf = rememberedWeakly((section: Section) => {
  const statements = section.defines ? [] : statementsIn(section.statements());
  return {
    binds: new Set(section.defines ? [section.defines] : statements.flatMap(namesBoundIn)),
    assigns: new Set(statements.flatMap((each) => (each.kind === "import" ? [] : namesBoundIn(each)))),
    changes: new Set(statements.flatMap(namesChangedIn)),
  };
});

/** The names that a section binds, or whose values it may change. */
export function namesWrittenBy(section: Section): string[] {
  const { binds, changes } = effectsOf(section);
  return [...new Set([...binds, ...changes])];
}

const sectionsByWord = rememberedWeakly((module: Module) => {
  const index = new Map<string, Section[]>();
  for (const section of module.sections) {
    const words = section.defines ? [section.defines] : textOf(module, section).match(/[\w\u0080-\uFFFF]+|\*/g);
    for (const word of words ?? []) {
      const sections = index.get(word);
      if (!sections) index.set(word, [section]);
      else if (sections.at(-1) !== section) sections.push(section);
    }
  }
  return index;
});

const writersByName = rememberedWeakly((module: Module) =>
  remembered((name: string): readonly Section[] => {
    const sections = sectionsByWord(module).get(name) ?? [];
    // What is done to something imported is no part of this file's own state.
    const isOwn = sections.some((section) => section.defines || effectsOf(section).assigns.has(name));
    return sections.filter((each) => effectsOf(each).binds.has(name) || (isOwn && effectsOf(each).changes.has(name)));
  }),
);

/** The sections that bind a global or may change its value, in text order. */
export function writersOf(module: Module, name: string): readonly Section[] {
  return writersByName(module)(name);
}

/** The statements that bind a global, in text order. The name `*` gives the star imports. */
export function bindersOf(module: Module, name: string): Statement[] {
  return writersOf(module, name)
    .flatMap((section) => statementsIn(section.statements()))
    .filter((statement) => namesBoundIn(statement).includes(name));
}

export const starImportsOf = rememberedWeakly((module: Module): readonly Import[] =>
  bindersOf(module, "*").filter((statement) => statement.kind === "import"),
);

export const globalsOf = rememberedWeakly((module: Module): readonly string[] => [
  ...new Set(module.sections.flatMap((section) => [...effectsOf(section).binds])),
]);
