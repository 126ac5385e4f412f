import { testRunners } from "../../facts/test-framework";
import { isTest } from "../../semantic/tests";
import type { Call, Node, Statement } from "../../syntax/ast";
import { isMainGuard } from "../../syntax/imports";
import { descendants, enclosing, lastName, statementsIn } from "../../syntax/walk";
import type { AnalyzedFile } from "../file";
import type { CallEvent } from "../flow";

/** A call that runs tests and returns, where the usual runners exit with the verdict. */
export interface ReturningRunner {
  readonly call: Call;
  readonly kind: "unittest.main" | "TextTestRunner" | "pytest.main";
}

/** What a top-level statement does about tests under `python file.py`. */
export interface ScriptRun {
  /** It calls a runner that ends the process. */
  readonly exits: boolean;
  /** It may run tests in some way of its own, or fail on purpose. */
  readonly isUnclear: boolean;
  readonly dropped: readonly ReturningRunner[];
}

const setUpCall = /^(builtins\.(?!exit)|(os|sys|random|numpy|logging|warnings|unittest|torch|torch_npu)\.)/;
const startsSomething = /run|main|spawn|start|exec|system|popen|exit|launch/i;

/** A statement's nodes, with those of the module's own functions that it names, and that they name. */
function nodesReachedBy({ module }: AnalyzedFile, statement: Statement): Node[] {
  const functions = new Map(
    statementsIn(module.body).flatMap((each) => (each.kind === "function" ? [[each.name.id, each] as const] : [])),
  );
  const nodes = descendants(statement, ({ kind }) => kind !== "function" && kind !== "class");
  for (const node of nodes) {
    const named = node.kind === "name" ? functions.get(node.id) : undefined;
    if (!named) continue;
    functions.delete(named.name.id);
    for (const inner of descendants(named)) nodes.push(inner);
  }
  return nodes;
}

function returningKind(call: Call, path: string): ReturningRunner["kind"] | undefined {
  if (path === "pytest.main") return path;
  if (/^(unittest|xmlrunner)\.(\w+\.)?\w*TestRunner\.run$/.test(path)) return "TextTestRunner";
  const exit = call.keywords.find(({ name }) => name === "exit")?.value;
  return path === "unittest.main" && exit?.kind === "constant" && !exit.value ? path : undefined;
}

function isOutsideTests({ context: { root } }: CallEvent): boolean {
  return !root || (root.parent?.kind !== "class" && !isTest(root));
}

export function scriptRunOf(file: AnalyzedFile, statement: Statement): ScriptRun {
  const nodes = nodesReachedBy(file, statement);
  const written = new Set(nodes);
  const events = new Map(
    file.flow
      .where("calls", isOutsideTests)
      .filter(({ node }) => written.has(node))
      .map((event) => [event.node, event] as const),
  );
  const calls = nodes.flatMap((node) => {
    if (node.kind !== "call") return [];
    // The calls that a function of the module makes are among the nodes already.
    if (node.callee.kind === "name" && events.get(node)?.callee.kind === "function") return [];
    const path = events.get(node)?.path ?? "";
    return [{ call: node, path, kind: returningKind(node, path) }];
  });
  const readsResult = nodes.some(
    (node) => node.kind === "attribute" && /^(wasSuccessful|failures|errors)$/.test(node.name),
  );
  const isDropped = ({ call, kind }: ReturningRunner): boolean =>
    call.parent?.kind === "expression" || (kind !== "pytest.main" && !readsResult && isLeftInVariable(call, nodes));
  const returning = calls.flatMap(({ call, kind }) => (kind ? [{ call, kind }] : []));
  const others = calls.filter(({ kind }) => !kind);
  const mayRun = ({ call, path }: { readonly call: Call; readonly path: string }): boolean =>
    startsSomething.test(lastName(call) ?? "") || (isMainGuard(statement) && !setUpCall.test(path));
  return {
    exits: others.some(({ call, path }) => testRunners.has(path) || lastName(call) === "run_tests"),
    isUnclear:
      returning.length > 0
        ? !returning.every(isDropped)
        : others.some(mayRun) || nodes.some(({ kind }) => kind === "raise" || kind === "unfinished"),
    dropped: returning.filter(isDropped),
  };
}

/** `result = run()`, where at most `print` reads `result`. */
function isLeftInVariable({ parent }: Call, nodes: readonly Node[]): boolean {
  const target = parent?.kind === "assignment" ? parent.targets[0] : undefined;
  if (target?.kind !== "name") return false;
  return nodes.every((node) => {
    if (node === target || node.kind !== "name" || node.id !== target.id) return true;
    const user = enclosing(node, "call");
    return user !== undefined && lastName(user) === "print";
  });
}
