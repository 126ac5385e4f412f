import { setsDefaultDevice } from "../../facts/operations";
import { namesWrittenBy, writersOf } from "../../semantic/globals";
import type { Node, Section } from "../../syntax/ast";
import { indexAt } from "../../text/edits";
import { join } from "../domain/join";
import { type Imported, ModuleScope, type Scope, Variable } from "../domain/store";
import { mapping, sequence, text, unknown, type Value } from "../domain/values";
import { contextWith, startingContext } from "../flow";
import { Process } from "../process/process";
import { Interpreter, stepsPerTest } from "./interpreter";
import { runBlock } from "./statements";

// An imported file is never run as a whole. A name is worked out when it is first read, from the statements at the top
// level that write it, and is then shared by every check until a file that they read changes.

/** What one section leaves in the globals that it writes. */
interface Exports {
  readonly values: ReadonlyMap<string, Value>;
  readonly wasCutShort: boolean;
}

/** The globals of one of the project's files. Undefined if it cannot be read. */
export function summaryOf({ program, process: { history } }: Interpreter, file: string): ModuleScope | undefined {
  const neighbours = program.neighbours?.at(file);
  return neighbours?.revision.memoized(history.key, file, () => {
    const module = neighbours.module();
    return module && new ModuleScope(module, { file, history, isUnderTest: neighbours.isUnderTest() });
  });
}

/** An imported file's global once the file has run or, for that file's own top level, at the running statement. */
export function summarized(
  interpreter: Interpreter,
  scope: ModuleScope,
  name: string,
  reader?: Node,
): Value | undefined {
  const { imported } = scope;
  if (!imported) return undefined;
  if (name === "__name__") return text(imported.file);
  const { section: running, globals, program, context } = interpreter;
  const writers = writersOf(scope.module, name);
  const count = running && scope === globals ? indexAt(writers, running.end) : writers.length;
  for (let index = count - 1; index >= 0; index--) {
    const section = writers[index] as Section;
    const run = (): Exports => exportsOf(interpreter, scope, imported, section);
    const exports = program.neighbours?.revision.memoized(imported.history.key, section, run);
    // It needs its own value, through other files.
    if (!exports) return unknown;
    const place = exports.wasCutShort ? (context.entry ?? reader ?? section.statements()[0]) : undefined;
    if (place) interpreter.noteLimit(place, "test");
    const value = exports.values.get(name);
    if (value) return value;
  }
  return undefined;
}

/** Its faults are reported when the file is checked itself, and what it does to other files is dropped too. */
function exportsOf(reader: Interpreter, globals: ModuleScope, { file, history }: Imported, section: Section): Exports {
  const process = Process.replaying(reader.process.installation, history, file, section.start);
  const context = contextWith(startingContext, { transfer: process.patches.transfer });
  const state = { globals, store: undefined, context, process, modules: [], genericClasses: new Map() };
  const interpreter = new Interpreter(reader.program, state, stepsPerTest, section);
  if (setsDefaultDevice.test(globals.module.text)) interpreter.models.forgetDefaultDevice(interpreter);
  runBlock(interpreter, section.statements());
  for (const module of interpreter.modules) interpreter.models.release(interpreter, module);

  // An earlier statement's object is shared as it was, so a name for one that has changed since is given up.
  const changesObject = [...interpreter.store.own.keys()].some((key) => key instanceof Variable && key.scope.isShared);
  const sharing = new Sharing(interpreter);
  const values = new Map<string, Value>();
  for (const name of namesWrittenBy(section)) {
    const isBound = interpreter.store.has(globals.own(name));
    if (!isBound && !writersOf(globals.module, name).includes(section)) continue;
    const value = interpreter.before(globals.own(name));
    const isObject = value?.kind === "instance" || value?.kind === "class";
    if (value) values.set(name, !isBound && isObject && changesObject ? unknown : sharing.of(value));
  }
  return { values, wasCutShort: interpreter.events.limits.length > 0 };
}

/** Makes values that need no store: lists as they are now, and objects that carry their own attributes. */
class Sharing {
  private readonly copies = new Map<Value, Value>();

  constructor(private readonly interpreter: Interpreter) {}

  of(given: Value): Value {
    const value = this.interpreter.current(given);
    let copy = this.copies.get(value);
    if (!copy) {
      // A list may hold itself.
      this.copies.set(value, value.kind === "sequence" || value.kind === "mapping" ? unknown : value);
      copy = this.copy(value);
      this.copies.set(value, copy);
    }
    return copy;
  }

  private copy(value: Value): Value {
    const all = (values: Iterable<Value | undefined>): Value[] => [...values].map((each) => this.of(each ?? unknown));
    switch (value.kind) {
      case "union":
        return join(all(value.options));
      case "sequence":
        return sequence(all(value.items), value.isWhole, undefined, value.isFrozen);
      case "mapping":
        return mapping(
          value.entries.map((entry) => ({ key: entry.key, value: this.of(entry.value) })),
          value.isWhole,
        );
      case "instance":
        if (this.share(value.attributes) && typeof value.of !== "string") this.of(value.of);
        break;
      case "class":
        if (this.share(value.members)) all([...value.bases, ...value.decoration.marks]);
        break;
      case "function":
        this.share(value.closure);
        all([value.receiver, value.owner, ...value.defaults.values(), ...value.decoration.marks]);
        break;
      case "partial":
        all([value.callee, ...value.args, ...value.keywords]);
        break;
      case "setting":
        all([value.fixture?.params, ...(value.cases ?? []).flatMap((row) => [...row.values()])]);
    }
    return value;
  }

  /** Says whether the scope is new. */
  private share(scope: Scope | undefined): boolean {
    if (!scope || scope.isShared || scope.kind === "module") return false;
    scope.isShared = true;
    for (const variable of scope.variables.values()) {
      const value = variable.scope === scope ? this.interpreter.store.get(variable) : undefined;
      variable.initial = value ? this.of(value) : variable.initial;
    }
    this.share(scope.parent);
    return true;
  }
}
