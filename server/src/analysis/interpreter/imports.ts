import type { ImportedFile, Neighbour } from "../../semantic/project";
import { type ImportedSource, parseNeighbour, type Source } from "../../semantic/sources";
import type { Import, Node } from "../../syntax/ast";
import { nameBound, pathImported } from "../../syntax/imports";
import { remembered } from "../../text/remembered";
import { ModuleScope, Store } from "../domain/store";
import { contentsOf, type Reference, reference, text, type Value } from "../domain/values";
import { contextWith, startingContext } from "../flow";
import type { Interpreter } from "./interpreter";
import { runBlock } from "./statements";

/** Bounds a chain of re-exports, which may be a cycle. */
const maxHops = 20;

interface Loaded {
  readonly scope: ModuleScope;
  /** Its top level needs a file that needs it in turn, so what it holds would depend on which was asked for first. */
  isInCycle: boolean;
  wasCutShort: boolean;
}

/** The project's other files. The top level of one runs when a name from it is first read. */
export class LoadedModules {
  /** Holds their globals, beneath every other layer. */
  readonly store = new Store();
  readonly sources: ImportedSource[] = [];
  private readonly modules = new Map<string, Loaded>();
  private readonly underWay: Loaded[] = [];
  private readonly files = remembered(({ neighbours }: Source) =>
    remembered((path: string) => neighbours?.imported(path) ?? []),
  );
  private readonly parsed = new Map<string, ImportedSource | undefined>();

  constructor(private readonly interpreter: Interpreter) {}

  filesOf(importer: Source, path: string): readonly ImportedFile[] {
    return this.files(importer)(path);
  }

  /** `reader` is the node that needs the file. Undefined if nothing can be known of it. */
  scopeOf(file: Neighbour, reader: Node): ModuleScope | undefined {
    if (!this.parsed.has(file.file)) this.parsed.set(file.file, parseNeighbour(file));
    const source = this.parsed.get(file.file);
    if (!source) return undefined;
    const key = `${file.file} ${this.interpreter.stateAtLoad(source)}`;
    const loaded = this.modules.get(key) ?? this.load(source, key);
    const cycle = this.underWay.slice(this.underWay.indexOf(loaded));
    if (cycle.length > 1) for (const member of cycle) member.isInCycle = true;
    if (loaded.wasCutShort) this.interpreter.noteLimit(reader, "test");
    return loaded.isInCycle ? undefined : loaded.scope;
  }

  private load(source: ImportedSource, key: string): Loaded {
    const { interpreter } = this;
    const loaded = { scope: new ModuleScope(source), isInCycle: false, wasCutShort: false };
    this.modules.set(key, loaded);
    this.sources.push(source);
    this.underWay.push(loaded);
    const layer = new Store(this.store);
    // Its faults are reported when it is checked itself, so its events are dropped.
    interpreter.runIsolated(layer, loaded.scope, startingContext, () => {
      interpreter.write(loaded.scope.own("__name__"), text(source.file));
      interpreter.loading(source, () => runBlock(interpreter, source.module.body));
      loaded.wasCutShort = interpreter.events.limits.length > 0;
    });
    this.underWay.pop();
    // What it did to the files that it imports is dropped too: they must not depend on whether it was asked for.
    for (const [each, value] of layer.own) if (!this.store.has(each)) this.store.set(each, value);
    return loaded;
  }
}

export function runImport(interpreter: Interpreter, statement: Import): undefined {
  interpreter.importing(statement);
  const { source, starImports } = interpreter.moduleScope;
  for (const alias of statement.aliases) {
    if (alias.name === "*") {
      if (statement.from && !interpreter.context.root) starImports.push(statement.from);
      continue;
    }
    const name = nameBound(alias);
    const whole = pathImported(statement, alias);
    const path = statement.from === undefined && !alias.as ? name : whole;
    const importer = interpreter.loaded.filesOf(source, whole).length > 0 ? source : undefined;
    const origin = { ...interpreter.originOf(path, alias), importer };
    interpreter.write(interpreter.scope.own(name), reference(path, undefined, undefined, origin));
  }
}

/** What a path into the project's own files stands for, as far as their code tells. */
export function importedValue(interpreter: Interpreter, imported: Reference, reader: Node, hops = 0): Value {
  const { importer, path } = imported;
  if (!importer || hops > maxHops) return imported;
  const files = interpreter.loaded.filesOf(importer, path);
  const home = files.findLast(({ rest }) => rest.length === 1);
  const scope = home && interpreter.loaded.scopeOf(home, reader);
  const value = scope && globalIn(interpreter, scope, home.rest[0] ?? "", reader, hops + 1);
  const isSubmodule = value?.kind === "reference" && value.importer && files.at(-1)?.rest.length === 0;
  if (!value || value.kind === "unknown" || isSubmodule) return imported;
  if (value.kind === "reference") return reference(value.path, imported.node, undefined, value);
  noteGuardsBehind(interpreter, value, imported.alias ?? reader);
  return value;
}

/** A global of a file, which it may have imported in turn. */
export function globalIn(
  interpreter: Interpreter,
  scope: ModuleScope,
  name: string,
  reader: Node,
  hops = 0,
): Value | undefined {
  const value = interpreter.lookUp(name, scope);
  if (value) return value.kind === "reference" ? importedValue(interpreter, value, reader, hops) : value;
  for (const module of scope.starImports.toReversed()) {
    const path = module.endsWith(".") ? module + name : `${module}.${name}`;
    if (interpreter.exports(module, name)) return reference(path);
    const origin = { alias: undefined, predatesTransfer: false, wasOpen: undefined, importer: scope.source };
    const candidate = reference(path, undefined, undefined, origin);
    const found = importedValue(interpreter, candidate, reader, hops);
    if (found !== candidate) return found;
  }
  return undefined;
}

/** `DEVICE = "cuda" if torch.cuda.is_available() else "cpu"` in another file keeps this one on the CPU too. */
function noteGuardsBehind(interpreter: Interpreter, value: Value, entry: Node): void {
  const { events, context } = interpreter;
  if (context.reach !== "live" || !interpreter.isOwn(entry) || value.kind !== "union") return;
  for (const each of contentsOf(value)) {
    const name = each.kind === "device" ? each.name : each;
    if (name.kind !== "text" || !name.awaits || !name.literal) continue;
    const guard = { ...name.awaits, context: contextWith(name.awaits.context, { entry }) };
    events.guards.push(guard);
    events.heldLiterals.push({ guard, literal: name.literal });
  }
}

/** `helpers.NAME = value`. */
export function setImported(
  interpreter: Interpreter,
  owner: Reference,
  name: string,
  value: Value,
  target: Node,
): void {
  const file = owner.importer && interpreter.loaded.filesOf(owner.importer, owner.path).at(-1);
  const scope = file?.rest.length === 0 ? interpreter.loaded.scopeOf(file, target) : undefined;
  if (scope) interpreter.write(scope.own(name), value);
  else
    interpreter.context = contextWith(interpreter.context, {
      mocked: [...interpreter.context.mocked, `${owner.path}.${name}`],
    });
}
