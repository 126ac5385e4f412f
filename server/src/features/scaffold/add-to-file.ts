import { qualifiedName } from "../../semantic/names";
import { type TestCase, testCasesOf } from "../../semantic/tests";
import type { Module, Statement } from "../../syntax/ast";
import { indentationAt, textOf } from "../../syntax/edits";
import { isMainGuard, nameBound, pathImported } from "../../syntax/imports";
import { parseModule } from "../../syntax/module";
import { descendants, docstringOf, statementsIn } from "../../syntax/walk";
import { type Edit, insert } from "../../text/edits";
import { Lines } from "../../text/lines";
import type { Catalog } from "../api/catalog";
import { leafOf } from "../api/names";
import { definitions, deviceTypeLine, type HostClass, type ScaffoldOptions } from "./classes";
import { indented } from "./code";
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
  const host = hostIn(module, subjects, options);
  const { blocks: added, members, usesDevice } = definitions(catalog, subjects, imports, options, text, host);
  const guard = module.body.findLast(isMainGuard);
  // A file with tests and no guard is run some other way.
  const needsGuard = !guard && !module.body.some(isDefinition);
  const indentation = indentationAt(text, host?.node.body[0]?.start ?? 0) || "    ";
  const inOwnStyle = (code: string): string =>
    code.replace(/^( {4})+/gm, (margin) => indentation.repeat(margin.length / 4));
  const blocks = [...added, ...(needsGuard ? [mainGuard(imports, options)] : [])].map(inOwnStyle);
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
  if (!host || members.length === 0) return { setUp, tests: at(testsAt, tests) };
  // The helpers go after the class, and still ahead of the main guard.
  const methods = `\n\n${inOwnStyle(indented(members).join("\n"))}`;
  return { setUp, tests: at(endOfLineAt(host.node.end), methods + tests) };
}

/** The class that is named after the API, or else the file's last. */
function hostIn(
  module: Module,
  subjects: readonly Subject[],
  options: ScaffoldOptions,
): (HostClass & TestCase) | undefined {
  const bare = (name: string): string => name.toLowerCase().replaceAll("_", "");
  const names = subjects.flatMap(({ tested }) =>
    [tested, tested.owner ?? []].flat().map(({ name }) => bare(leafOf(name))),
  );
  const guard = module.body.findLast(isMainGuard);
  const cases = testCasesOf({ module, neighbours: undefined }).filter(
    ({ node }) => node.parent === module && node.start < (guard?.start ?? Number.POSITIVE_INFINITY),
  );
  const named = cases.find(({ node }) => names.some((name) => bare(node.name.id).includes(name)));
  const found = named ?? cases.at(-1);
  const [base] = found?.node.bases ?? [];
  const path = (base && qualifiedName(base)) ?? "";
  // Another base may start processes for each test, or wrap it.
  if (!found || !base || !/^(unittest|torch(_npu)?\.testing\..*)\.(Jit)?TestCase$/.test(path)) return undefined;
  const { node, isDeviceGeneric } = found;
  // A decorator may skip the class, a device-generic test takes a device, and each of several classes has its own subject.
  const isOpen = !isDeviceGeneric && node.decorators.length === 0 && (named !== undefined || cases.length === 1);
  return {
    ...found,
    base: textOf(module, base),
    knowsTensors: path.startsWith(options.repository === "op-plugin" ? "torch_npu." : "torch."),
    members: isOpen ? node.body.flatMap((each) => (each.kind === "function" ? each.name.id : [])) : undefined,
  };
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

/** The new APIs go into the docstring's list, in its own style, or else at its end. */
function docstringEdits({ body, text }: Module, subjects: readonly Subject[]): Edit[] {
  const { start = 0, end = 0 } = docstringOf(body) ?? {};
  const docstring = text.slice(start, end);
  const named: readonly string[] = docstring.match(/\w+(\.\w+)+/g) ?? [];
  const added = subjects.filter(({ asked }) => !named.includes(asked.name));
  const closing = /\s*("""|''')$/.exec(docstring);
  if (added.length === 0 || !closing) return [];
  const last = [...docstring.matchAll(/^([ \t]*(?:[-*] +)?)torch\w*(\.\w+)+[,.]?$/gm)].at(-1);
  if (last)
    return [
      insert(start + last.index + last[0].length, added.map(({ asked }) => `\n${last[1]}${asked.name}`).join("")),
    ];
  const ending = closing[0].includes("\n") ? "" : "\n";
  return [insert(start + closing.index, `\n\nAlso tested here:\n${added.map(docstringEntry).join("\n")}${ending}`)];
}
