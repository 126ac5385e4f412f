import type { FunctionDefinition, Module, Node } from "../../syntax/ast";
import { textOf } from "../../syntax/edits";
import { descendants, dottedName, enclosing, lastName, outerFunctions } from "../../syntax/walk";
import { contains, type Span } from "../../text/edits";
import { remembered } from "../../text/remembered";
import type { AnalyzedFile } from "../file";
import { type ExecutionContext, type Mention, type Test, wouldFail } from "../flow";

/** It raises AssertionError when it fails. */
export function isCheck(node: Node): boolean {
  return node.kind === "assert" || (node.kind === "call" && /^(assert|fail$)/.test(lastName(node) ?? ""));
}

const soundsLikeCheck = /assert|check|verif|compar|valid|expect|raises|warns|fail|(^|_)test/i;

/** Whether a node calls one of the file's functions whose text has a cue, or that names another which has. */
function callsCheckingHelper(
  module: Module,
  functions: readonly FunctionDefinition[],
  node: Node,
  cue: RegExp,
): boolean {
  const reached = new Set(node.kind === "call" ? functions.filter(({ name }) => name.id === lastName(node)) : []);
  for (const helper of reached) {
    const text = textOf(module, helper);
    if (cue.test(text)) return true;
    const words = new Set(text.match(/\w+/g));
    for (const each of functions) if (words.has(each.name.id)) reached.add(each);
  }
  return false;
}

/** Whether a node may fail its test on purpose. A method that the file does not define may do anything. */
function mayCheck(module: Module, functions: readonly FunctionDefinition[], node: Node): boolean {
  if (node.kind === "raise") return !/Skip/.test(textOf(module, node));
  if (node.kind !== "call") return node.kind === "assert";
  const name = lastName(node) ?? "";
  if (functions.some((each) => each.name.id === name))
    return soundsLikeCheck.test(name) || callsCheckingHelper(module, functions, node, /assert|raise|fail/);
  return (
    soundsLikeCheck.test(name) || /^self\.(?!(subTest|skipTest|addCleanup)$)\w+$/.test(dottedName(node.callee) ?? "")
  );
}

/** The checks under a node, with its calls of the file's helpers that have some. */
export function checksIn(module: Module, root: Node): Node[] {
  const functions = outerFunctions(module.body);
  return descendants(root).filter((node) => isCheck(node) || callsCheckingHelper(module, functions, node, /\bassert/));
}

/** Whether a test has checks, and all that may be one is inside these spans. */
export function holdAllChecks(module: Module, test: FunctionDefinition, spans: readonly Span[]): boolean {
  if (spans.length === 0) return false;
  const nodes = test.body.flatMap((statement) => descendants(statement));
  const isInside = (node: Node): boolean => spans.some((span) => contains(span, node));
  const functions = outerFunctions(module.body);
  return (
    test.body.some((statement) => checksIn(module, statement).some(isInside)) &&
    !nodes.some((node) => !isInside(node) && mayCheck(module, functions, node))
  );
}

/** The tests that run on an NPU host and are meant to pass, and whose text has a cue. No other body is parsed. */
export function liveTests({ module, flow }: AnalyzedFile, cue: RegExp): Test[] {
  if (!module.isWhole) return [];
  return flow.tests.filter(
    ({ node, context }) => wouldFail(context, "AssertionError") && cue.test(textOf(module, node)),
  );
}

function outermostFunction(node: Node): FunctionDefinition | undefined {
  const owner = enclosing(node, "function");
  return owner && (outermostFunction(owner) ?? owner);
}

/** One predicate for each name, so that on a keystroke the tests of other names need not run again. */
const inFunctionNamed = remembered(
  (name: string | undefined) =>
    ({ node }: Mention): boolean =>
      outermostFunction(node)?.name.id === name,
);

/** The contexts in which an NPU host gets to some code in a function. Ask only about a likely fault. */
export function liveContextsIn({ flow }: AnalyzedFile, code: Node): ExecutionContext[] {
  return flow
    .where("mentions", inFunctionNamed(outermostFunction(code)?.name.id))
    .flatMap(({ node, context }) => (context.reach === "live" && contains(code, node) ? context : []));
}

/** A function's own nodes, without those of the functions and classes in it. */
export function ownNodes(definition: FunctionDefinition): Node[] {
  return descendants(definition, ({ kind }) => kind !== "function" && kind !== "class" && kind !== "lambda");
}
