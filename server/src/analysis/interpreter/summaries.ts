import { namesWrittenBy, writersOf } from "../../semantic/globals";
import type { Node, Section } from "../../syntax/ast";
import { indexAt } from "../../text/edits";
import { join } from "../domain/join";
import { type Imported, ModuleScope, type Scope, Variable } from "../domain/store";
import { type Callable, mapping, optionsOf, sequence, text, unknown, type Value } from "../domain/values";
import { contextWith, startingContext } from "../flow";
import { Process } from "../process/process";
import { runBody } from "./functions";
import { Interpreter, stepsPerTest } from "./interpreter";
import { runBlock } from "./statements";

// An imported file is never run as a whole. A name is worked out when it is first read, from the statements at the top
// level that write it, and is then shared by every check until a file that they read changes.

/** What one section leaves in the globals that it writes. */
interface Exports {
  readonly values: ReadonlyMap<string, Value>;
  readonly mocked: readonly string[];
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
  const { section: running, globals, context } = interpreter;
  const writers = writersOf(scope.module, name);
  const count = running && scope === globals ? indexAt(writers, running.end) : writers.length;
  for (let index = count - 1; index >= 0; index--) {
    const section = writers[index] as Section;
    const exports = exportsAt(interpreter, scope, section);
    if (!exports) return unknown;
    const place = exports.wasCutShort ? (context.entry ?? reader ?? section.statements()[0]) : undefined;
    if (place) interpreter.noteLimit(place, "test");
    const value = exports.values.get(name);
    if (value) return value;
  }
  return undefined;
}

/** Runs another file's code. Its faults are reported when it is checked itself, so the events are dropped. */
function runApart<T>(
  { program }: Interpreter,
  globals: ModuleScope,
  process: Process,
  section: Section,
  run: (interpreter: Interpreter) => T,
): [Interpreter, T] {
  const context = contextWith(startingContext, { transfer: process.patches.transfer });
  const state = { globals, store: undefined, context, process, modules: [], genericClasses: new Map() };
  return Interpreter.runIsolated({ program, state, allowance: stepsPerTest, section }, (interpreter) => {
    if (globals.maySetDefaultDevice) interpreter.models.forgetDefaultDevice(interpreter);
    const result = run(interpreter);
    for (const module of interpreter.modules) interpreter.models.release(interpreter, module);
    return result;
  });
}

/** Stands for the time after a file's last statement. */
const afterAll: Section = { start: Number.MAX_VALUE, end: Number.MAX_VALUE, defines: undefined, statements: () => [] };

/**
 * What a function of the code under test gives when it is given nothing, as `is_cuda_available()` and `get_device()`
 * are. That is the same for every caller, so it is part of the summary. Undefined where each call may give its own.
 */
export function answerOf(reader: Interpreter, callable: Callable): Value | undefined {
  const { closure, node, defaults } = callable;
  const { program, process, context, globals, section, evidence } = reader;
  if (!(closure instanceof ModuleScope) || !closure.imported?.isUnderTest || node.kind !== "function") return undefined;
  const { file, history } = closure.imported;
  const isLoading = closure === globals && section !== afterAll;
  if (isLoading || node.isAsync || context.mocked.length > 0 || context.transfer !== history.latest.transfer)
    return undefined;
  const answer = program.neighbours?.revision.memoized(history.key, callable, () => {
    const latest = Process.replaying(process.installation, history, file, afterAll.start);
    const [interpreter, value] = runApart(reader, closure, latest, afterAll, (each) =>
      runBody(each, callable, node, ({ name }) => defaults.get(name) ?? unknown),
    );
    const isFresh = optionsOf(value).some(({ kind }) => /^(instance|tensor|sequence|mapping)$/.test(kind));
    const hasEffects = interpreter.exit || interpreter.context.mayBeSkipped || interpreter.mocks.length > 0;
    if (hasEffects || (isFresh && !optionsOf(value).includes(unknown))) return undefined;
    return { value: new Sharing(interpreter).of(value), usesNpu: interpreter.evidence.npu > 0 };
  });
  if (answer?.usesNpu) evidence.noteNpu();
  return answer?.value;
}

/** The mocks that a file's top level puts in force. */
export function mocksOf(reader: Interpreter, scope: ModuleScope): string[] {
  const mayMock = (section: Section): boolean => !section.defines && section.statements()[0]?.kind !== "import";
  return scope.module.sections.filter(mayMock).flatMap((section) => exportsAt(reader, scope, section)?.mocked ?? []);
}

/** Undefined if it needs its own value, through other files. */
function exportsAt(reader: Interpreter, scope: ModuleScope, section: Section): Exports | undefined {
  const { imported } = scope;
  const run = (): Exports | undefined => imported && exportsOf(reader, scope, imported, section);
  return reader.program.neighbours?.revision.memoized(imported?.history.key ?? "", section, run);
}

function exportsOf(reader: Interpreter, globals: ModuleScope, { file, history }: Imported, section: Section): Exports {
  const process = Process.replaying(reader.process.installation, history, file, section.start);
  const [interpreter] = runApart(reader, globals, process, section, (each) => runBlock(each, section.statements()));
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
  return { values, mocked: interpreter.context.mocked, wasCutShort: interpreter.events.limits.length > 0 };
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
