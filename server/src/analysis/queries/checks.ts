import type { FunctionDefinition, Module, Node } from "../../syntax/ast";
import { textOf } from "../../syntax/edits";
import { descendants, dottedName, lastName, outerFunctions } from "../../syntax/walk";
import { contains, type Span } from "../../text/edits";
import { groupedBy } from "../../text/grouping";
import { rememberedWeakly } from "../../text/remembered";
import type { AnalyzedFile } from "../file";
import { type ExecutionContext, type Test, wouldFail } from "../flow";

/** It raises AssertionError when it fails. */
export function isCheck(node: Node): boolean {
  return node.kind === "assert" || (node.kind === "call" && /^(assert|fail$)/.test(lastName(node) ?? ""));
}

const soundsLikeCheck = /assert|check|verif|compar|valid|expect|raises|warns|fail|(^|_)test/i;

const functionsByName = rememberedWeakly((module: Module) =>
  groupedBy(outerFunctions(module.body), ({ name }) => name.id),
);

/** Whether a node calls one of the file's functions whose text has a cue, or that names another which has. */
function callsCheckingHelper(module: Module, node: Node, cue: RegExp): boolean {
  const functions = functionsByName(module);
  const reached = new Set(node.kind === "call" ? functions.get(lastName(node) ?? "") : []);
  for (const helper of reached) {
    const text = textOf(module, helper);
    if (cue.test(text)) return true;
    for (const word of new Set(text.match(/\w+/g))) for (const each of functions.get(word) ?? []) reached.add(each);
  }
  return false;
}

/** Whether a node may fail its test on purpose. A method that the file does not define may do anything. */
function mayCheck(module: Module, node: Node): boolean {
  if (node.kind === "raise") return !/Skip/.test(textOf(module, node));
  if (node.kind !== "call") return node.kind === "assert";
  const name = lastName(node) ?? "";
  if (soundsLikeCheck.test(name)) return true;
  return functionsByName(module).has(name)
    ? callsCheckingHelper(module, node, /assert|raise|fail/)
    : /^self\.(?!(subTest|skipTest|addCleanup)$)\w+$/.test(dottedName(node.callee) ?? "");
}

/** The checks under a node, with its calls of the file's helpers that have some. */
export function checksIn(module: Module, root: Node): Node[] {
  return descendants(root).filter((node) => isCheck(node) || callsCheckingHelper(module, node, /\bassert/));
}

/** Whether a test has checks, and all that may be one is inside these spans. Those that `isMinor` selects may be outside. */
export function holdAllChecks(
  module: Module,
  test: FunctionDefinition,
  spans: readonly Span[],
  isMinor: (check: Node) => boolean = () => false,
): boolean {
  if (spans.length === 0) return false;
  const isInside = (node: Node): boolean => spans.some((span) => contains(span, node));
  const inside = test.body.flatMap((statement) => checksIn(module, statement)).filter(isInside);
  const outside = test.body
    .flatMap((statement) => descendants(statement))
    .filter((node) => !isInside(node) && mayCheck(module, node));
  return outside.length === 0 ? inside.length > 0 : outside.every(isMinor) && !inside.every(isMinor);
}

/** The tests that run on an NPU host and are meant to pass, and whose text has a cue. No other body is parsed. */
export function liveTests({ module, flow }: AnalyzedFile, cue: RegExp): Test[] {
  if (!module.isWhole) return [];
  return flow.tests.filter(
    ({ node, context }) => wouldFail(context, "AssertionError") && cue.test(textOf(module, node)),
  );
}

/** The contexts in which an NPU host gets to some code in a function. */
export function liveContextsIn({ flow }: AnalyzedFile, code: Node): ExecutionContext[] {
  return flow.mentionsIn(code).flatMap(({ context }) => (context.reach === "live" ? context : []));
}

/** A function's own nodes, without those of the functions and classes in it. */
export function ownNodes(definition: FunctionDefinition): Node[] {
  return descendants(definition, ({ kind }) => kind !== "function" && kind !== "class" && kind !== "lambda");
}
