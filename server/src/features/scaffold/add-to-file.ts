import type { Module, Statement } from "../../syntax/ast";
import { isMainGuard, nameBound, pathImported } from "../../syntax/imports";
import { parseModule } from "../../syntax/module";
import { descendants, docstringOf, statementsIn } from "../../syntax/walk";
import { type Edit, insert } from "../../text/edits";
import { Lines } from "../../text/lines";
import type { Catalog } from "../api/catalog";
import { definitions, deviceTypeLine, type ScaffoldOptions } from "./classes";
import { docstringEntry, mainGuard, scaffold } from "./file";
import { Imports } from "./imports";
import type { Subject } from "./subject";

/** Insertions into one text, which do not overlap. */
export interface Addition {
  /** Imports, `device_type`, and the docstring's list of APIs. Those at the offset of `tests` go before it. */
  readonly setUp: readonly Edit[];
  /** The new classes and their helpers. Every blank is in here, so an editor can insert it through `asSnippet`. */
  readonly tests: Edit;
}

/** Adds tests of some APIs to a test file, ahead of its main guard. */
export function addTests(
  catalog: Catalog,
  text: string,
  subjects: readonly Subject[],
  options: ScaffoldOptions,
): Addition {
  const lines = new Lines(text);
  const at = (offset: number, added: string): Edit => insert(offset, added.replaceAll("\n", lines.endingAt(offset)));
  if (text.trim() === "") return { setUp: [], tests: at(text.length, scaffold(catalog, subjects, options)) };

  const module = parseModule(text);
  const imports = new Imports(namesBoundIn(module));
  const { blocks: added, usesDevice } = definitions(catalog, subjects, imports, options, text);
  const guard = module.body.findLast(isMainGuard);
  // A file with tests and no guard is run some other way.
  const needsGuard = !guard && !module.body.some(isDefinition);
  const blocks = [...added, ...(needsGuard ? [mainGuard(imports, options)] : [])];
  const definesDevice = usesDevice && !imports.isBound("device_type");
  if (definesDevice) imports.resolve(deviceTypeLine);
  const head = [...imports.statements(), ...(definesDevice ? ["", deviceTypeLine] : [])];

  // Text goes in at the end of a line, so the last line needs no line end of its own, and a trailing comment stays.
  const endOfLineAt = (offset: number): number => {
    const { line } = lines.positionAt(offset);
    return lines.startOf(line) + lines.textOf(line).length;
  };
  const beforeGuard = guard && module.body[module.body.indexOf(guard) - 1];
  const testsAt = endOfLineAt(beforeGuard?.end ?? text.trimEnd().length);
  const lastImport = importsEnd(module, guard);
  const first = module.body[0];
  const setUp = docstringEdits(module, subjects).map(({ start, text }) => at(start, text));
  const tests = blocks.map((block) => `\n\n\n${block}`).join("");
  if (guard && !beforeGuard) return { setUp, tests: at(guard.start, `${head.join("\n")}${tests}\n\n\n`) };
  if (head.length > 0) {
    const added = head.join("\n");
    if (lastImport)
      setUp.push(at(endOfLineAt(lastImport.end), `${lastImport.kind === "expression" ? "\n" : ""}\n${added}`));
    else setUp.push(first ? at(first.start, `${added}\n\n\n`) : at(testsAt, `\n\n${added}`));
  }
  return { setUp, tests: at(testsAt, tests) };
}

function isDefinition({ kind }: Statement): boolean {
  return kind === "class" || kind === "function";
}

/** The last import above the file's tests, or else its docstring. */
function importsEnd({ body }: Module, guard: Statement | undefined): Statement | undefined {
  const end = body.findIndex((statement) => isDefinition(statement) || statement === guard);
  return body.slice(0, end < 0 ? undefined : end).findLast(({ kind }) => kind === "import") ?? docstringOf(body);
}

/** An import under an `if` or a `try` may not run, so its name counts as taken but is not relied on. */
function namesBoundIn(module: Module): Map<string, string | undefined> {
  const bound = new Map<string, string | undefined>();
  for (const statement of statementsIn(module.body)) {
    if (statement.kind === "class" || statement.kind === "function") bound.set(statement.name.id, undefined);
    if (statement.kind === "assignment") {
      for (const node of statement.targets.flatMap((target) =>
        descendants(target, ({ kind }) => kind === "collection"),
      )) {
        if (node.kind === "name" && node.parent?.kind !== "attribute") bound.set(node.id, undefined);
      }
    }
    if (statement.kind !== "import") continue;
    for (const alias of statement.aliases) {
      const path = statement.from === undefined && !alias.as ? nameBound(alias) : pathImported(statement, alias);
      bound.set(nameBound(alias), statement.parent === module ? path : bound.get(nameBound(alias)));
    }
  }
  return bound;
}

/** A docstring that lists its APIs, as a scaffold's does, gets the new ones too. */
function docstringEdits({ body, text }: Module, subjects: readonly Subject[]): Edit[] {
  const { start = 0, end = 0 } = docstringOf(body) ?? {};
  const listed = [...text.slice(start, end).matchAll(/^- \w+(\.\w+)+$/gm)];
  const last = listed.at(-1);
  const added = subjects.map(docstringEntry).filter((entry) => !listed.some(([line]) => line === entry));
  return last && added.length > 0 ? [insert(start + last.index + last[0].length, `\n${added.join("\n")}`)] : [];
}
