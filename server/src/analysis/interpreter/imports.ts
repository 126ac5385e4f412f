import { starImportsOf } from "../../semantic/globals";
import type { ImportedFile } from "../../semantic/project";
import type { Import, Node } from "../../syntax/ast";
import { memberPath, nameBound, pathBound, pathImported } from "../../syntax/imports";
import { isNpuName, nameOf } from "../domain/devices";
import type { ModuleScope } from "../domain/store";
import { contentsOf, type Reference, reference, type Value } from "../domain/values";
import { contextWith } from "../flow";
import { Process } from "../process/process";
import { type Step, stepsAt } from "../process/steps";
import { canonical } from "./dotted-paths";
import type { Interpreter } from "./interpreter";
import { summaryOf } from "./summaries";

/** No real chain of re-exports is as long, and each link takes room on the stack. */
const maxHops = 100;

/** Lets an import, or a call that changes `os.environ`, act on the process. */
export function takeSteps(interpreter: Interpreter, node: Node, given?: readonly Step[]): void {
  const { process, context, section, globals, moduleScope } = interpreter;
  if (context.reach !== "live") return;
  if (!section) {
    const steps = given ?? stepsAt(node, interpreter.neighbours);
    if (steps.length === 0) return;
    interpreter.process = process.after(steps, interpreter.program.neighbours, moduleScope.imported?.file);
  } else if (globals.imported && interpreter.frame.depth === 0)
    interpreter.process = Process.replaying(process.installation, process.history, globals.imported.file, node.end);
  if (interpreter.process.patches.transfer && !context.transfer)
    interpreter.context = contextWith(context, { transfer: true });
}

export function runImport(interpreter: Interpreter, statement: Import): undefined {
  takeSteps(interpreter, statement);
  const { neighbours, models } = interpreter;
  for (const alias of statement.aliases) {
    if (alias.name === "*") continue;
    const path = canonical(pathBound(statement, alias));
    const importer = neighbours?.imported(pathImported(statement, alias)).length ? neighbours.file : undefined;
    const origin = { ...models.originOf(interpreter, path), alias, importer };
    const imported = reference(path, undefined, undefined, origin);
    models.noteNamed(interpreter, imported);
    interpreter.write(interpreter.scope.own(nameBound(alias)), imported);
  }
}

export function filesOf(
  { program }: Interpreter,
  { importer, path }: Pick<Reference, "importer" | "path">,
): readonly ImportedFile[] {
  return (importer !== undefined && program.neighbours?.at(importer).imported(path)) || [];
}

/** What a path into the project's own files stands for, as far as their code tells. */
export function importedValue(interpreter: Interpreter, imported: Reference, reader: Node, trail?: Trail): Value {
  if (imported.importer === undefined || interpreter.models.isModelled(imported.path)) return imported;
  const files = filesOf(interpreter, imported);
  const home = files.findLast(({ rest }) => rest.length === 1);
  const scope = home && summaryOf(interpreter, home.file);
  const value = scope && globalIn(interpreter, scope, home.rest[0] ?? "", reader, trail);
  const isSubmodule = value?.kind === "reference" && value.importer && files.at(-1)?.rest.length === 0;
  if (!value || value.kind === "unknown" || isSubmodule) return imported;
  if (value.kind === "reference") return reference(value.path, imported.node, undefined, value);
  noteGuardsBehind(interpreter, value, imported.alias ?? reader);
  return value;
}

/** The way that the search for a name has taken through re-exports, which may have cycles. */
interface Trail {
  readonly hops: number;
  readonly visited: Set<unknown>;
}

/** A global of a file, which it may have imported in turn. */
export function globalIn(
  interpreter: Interpreter,
  scope: ModuleScope,
  name: string,
  reader: Node,
  trail?: Trail,
): Value | undefined {
  const value = interpreter.globalOf(scope, name, reader);
  if (value && (value.kind !== "reference" || value.importer === undefined)) return value;
  const stars = value ? [] : starImportsOf(scope.module);
  if (!value && stars.length === 0) return undefined;
  const next = { hops: (trail?.hops ?? 0) + 1, visited: trail?.visited ?? new Set() };
  if (next.hops > maxHops || next.visited.has(value ?? scope)) return undefined;
  next.visited.add(value ?? scope);
  if (value) return importedValue(interpreter, value, reader, next);
  const importer = scope.imported?.file ?? interpreter.program.neighbours?.file;
  for (const { from = "" } of stars.toReversed()) {
    const path = memberPath(from, name);
    if (interpreter.models.exports(from, name)) return reference(path);
    const candidate = reference(path, undefined, undefined, {
      alias: undefined,
      predatesTransfer: false,
      wasOpen: undefined,
      importer,
    });
    const found = importedValue(interpreter, candidate, reader, next);
    if (found !== candidate) return found;
  }
  return undefined;
}

/** `DEVICE = "cuda" if torch.cuda.is_available() else "cpu"` in another file keeps this one on the CPU too. */
function noteGuardsBehind(interpreter: Interpreter, value: Value, entry: Node): void {
  const { events, context } = interpreter;
  if (context.reach !== "live" || !interpreter.isOwn(entry) || value.kind !== "union") return;
  if (contentsOf(value).some((each) => isNpuName(nameOf(each)))) return;
  for (const each of contentsOf(value)) {
    const name = nameOf(each);
    if (!name?.awaits || !name.literal) continue;
    const guard = { ...name.awaits, context: contextWith(name.awaits.context, { entry }) };
    events.guards.push(guard);
    events.heldLiterals.push({ guard, literal: name.literal });
  }
}
