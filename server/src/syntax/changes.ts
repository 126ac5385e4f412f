import { contains, type Edit, insert, replace, type Span } from "../text/edits";
import type { Alias, Import, Module, Node, Statement } from "./ast";
import {
  indentationAt,
  insertStatementAfter,
  lineEnd,
  lineStart,
  newlineAt,
  removeItem,
  removeStatement,
} from "./edits";
import { nameBound, neverRunsOnImport, pathImported } from "./imports";
import { ifSound } from "./soundness";
import { enclosing, nodeAt, statementsIn } from "./walk";

/** `import module`, or `from module import name`, unless it is there. It goes beside the import that it succeeds. */
export interface NeededImport {
  readonly module: string;
  readonly name?: string | undefined;
  readonly beside: Alias;
  readonly user: Node;
}

/** One use of an imported name is gone. When all are, so is the import. */
export interface ReleasedImport {
  readonly releases: Alias;
  readonly use: Span;
}

/** Imports are asked for and not edited, so that any number of fixes can share them. */
export type Change = Edit | NeededImport | ReleasedImport;

export function isEdit(change: Change): change is Edit {
  return "text" in change;
}

function runsFor({ parent }: Node, user: Node): boolean {
  return !parent || contains(parent, user) || (!neverRunsOnImport(parent) && runsFor(parent, user));
}

/** The body of the function in which a node runs. A decorator runs outside the function that it is on. */
function bodyAround(user: Node): readonly Statement[] {
  const own = enclosing(user, "function");
  return own && own.name.start < user.start ? own.body : [];
}

/** The imports that code at a node can see, and that have run by then. */
export function importsBefore(module: Module, user: Node): { readonly statement: Import; readonly alias: Alias }[] {
  return [module.body, bodyAround(user)].flatMap((block) =>
    statementsIn(block).flatMap((statement) =>
      statement.kind === "import" && statement.start < user.start && runsFor(statement, user)
        ? statement.aliases.map((alias) => ({ statement, alias }))
        : [],
    ),
  );
}

/** An import further on in a function makes its name a local one, which is unbound until then. */
export function isImportedLater(name: string, user: Node): boolean {
  const imports = statementsIn(bodyAround(user)).filter(
    (each) => each.kind === "import" && each.aliases.some((alias) => nameBound(alias) === name),
  );
  return (imports[0]?.start ?? 0) > user.start;
}

/** What the file calls a top-level module at a node, if it has imported it. */
export function localNameOf(module: Module, name: string, user: Node): string | undefined {
  const plain = importsBefore(module, user).filter(({ statement }) => statement.from === undefined);
  if (plain.some(({ alias }) => !alias.as && nameBound(alias) === name)) return name;
  return plain.find(({ alias }) => alias.name === name)?.alias.as;
}

function isMet(module: Module, need: NeededImport): boolean {
  if (need.name === undefined) return localNameOf(module, need.module, need.user) !== undefined;
  return importsBefore(module, need.user).some(
    ({ statement, alias }) => !alias.as && pathImported(statement, alias) === `${need.module}.${need.name}`,
  );
}

function isUnused(module: Module, alias: Alias, released: readonly Span[]): boolean {
  const gone = new Set(released.map((use) => use.start));
  const name = nameBound(alias);
  return [...module.text.matchAll(new RegExp(`(?<![\\w.])${name}(?!\\w)`, "g"))].every(
    ({ index }) => gone.has(index) || nodeAt(module, { start: index, end: index + name.length }).kind !== "name",
  );
}

/** The text edits that make these changes, or none if they would break the file's syntax. */
export function editsFor(module: Module, changes: readonly Change[]): Edit[] {
  const released = new Map<Alias, Span[]>();
  const needs = new Map<string, NeededImport>();
  for (const change of changes) {
    if (isEdit(change)) continue;
    if ("releases" in change) released.set(change.releases, [...(released.get(change.releases) ?? []), change.use]);
    else {
      const key = `${change.module} ${change.name} ${enclosing(change.beside, "function")?.start}`;
      if (change.user.start < (needs.get(key)?.user.start ?? Number.POSITIVE_INFINITY)) needs.set(key, change);
    }
  }
  const unused = [...released].flatMap(([alias, uses]) => (isUnused(module, alias, uses) ? [alias] : []));
  const missing = [...needs.values()].filter((need) => !isMet(module, need));
  const homeOf = (need: NeededImport): Node | undefined =>
    (need.name &&
      importsBefore(module, need.user).find(
        ({ statement, alias }) =>
          statement.from === need.module && alias.name !== "*" && statement.parent === need.beside.parent?.parent,
      )?.statement) ||
    need.beside.parent;
  const statements = new Set([...unused.map((alias) => alias.parent), ...missing.map(homeOf)]);
  const importEdits = [...statements].flatMap((statement) =>
    statement?.kind === "import"
      ? editImport(
          module,
          statement,
          unused.filter((alias) => alias.parent === statement),
          missing.filter((need) => homeOf(need) === statement),
        )
      : [],
  );
  return ifSound(module, [...changes.filter(isEdit), ...importEdits]);
}

function editImport(
  module: Module,
  statement: Import,
  unused: readonly Alias[],
  needs: readonly NeededImport[],
): Edit[] {
  const { aliases } = statement;
  const joins = (need: NeededImport): boolean =>
    need.name !== undefined && need.module === statement.from && aliases[0]?.name !== "*";
  const lines = needs
    .filter((need) => !joins(need))
    .map(({ module: from, name }) => (name ? `from ${from} import ${name}` : `import ${from}`));
  const edits: (Edit | undefined)[] = [];
  let removed = unused;
  for (const { name = "", beside } of needs.filter(joins)) {
    const spare = removed.includes(beside) ? beside : removed[0];
    removed = removed.filter((alias) => alias !== spare);
    edits.push(
      spare ? replace(spare, name) : addAlias(module, aliases.includes(beside) ? beside : aliases.at(-1), name),
    );
  }

  if (removed.length === aliases.length) {
    const first = lines.shift();
    edits.push(first ? replace(statement, first) : removeStatement(module, statement));
  } else {
    // Each takes the comma on the side of an alias that stays, so that no two take the same one.
    const firstKept = aliases.findIndex((alias) => !removed.includes(alias));
    for (const alias of removed) {
      const index = aliases.indexOf(alias);
      edits.push(
        removeItem(
          module,
          index < firstKept ? aliases.slice(index, index + 2) : aliases.slice(index - 1, index + 1),
          alias,
        ),
      );
    }
  }
  return [
    ...edits.filter((edit) => edit !== undefined),
    ...lines.map((line) => insertStatementAfter(module, statement, line)),
  ];
}

/** Where each name has a line of its own, so does the new one. */
function addAlias({ text }: Module, after: Alias | undefined, name: string): Edit | undefined {
  if (!after) return undefined;
  const hasOwnLine = /^\s*\w+,\s*$/.test(text.slice(lineStart(text, after.start), lineEnd(text, after.end).start));
  return insert(
    after.end,
    `,${hasOwnLine ? newlineAt(text, after.end) + indentationAt(text, after.start) : " "}${name}`,
  );
}
