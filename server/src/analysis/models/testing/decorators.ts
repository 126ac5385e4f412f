import { calledName, qualifiedName } from "../../../semantic/names";
import { isTest } from "../../../semantic/tests";
import type { ClassDefinition, Expression, FunctionDefinition } from "../../../syntax/ast";
import { enclosing, lastName } from "../../../syntax/walk";
import { askingFor, flag, probed } from "../../domain/flags";
import {
  type Callable,
  contentsOf,
  type Decoration,
  pathOf,
  type Setting,
  unknown,
  type Value,
} from "../../domain/values";
import { type CallEvent, contextWith, withMocks } from "../../flow";
import { canFollow, runBody } from "../../interpreter/functions";
import type { Interpreter } from "../../interpreter/interpreter";
import { hasNpuNamesake } from "../cuda/cards";
import { contextBehind, contextIfRun } from "../cuda/guards";
import { isTritonJit } from "../triton";
import { onlySkips } from "./plain-skips";
import { plainFixture } from "./pytest";

const changesNoCall = /^(staticmethod|classmethod|no_grad|enable_grad|inference_mode|wraps|lru_cache|cache)$/;

export function decorate(
  interpreter: Interpreter,
  node: FunctionDefinition | ClassDefinition,
  decorators: readonly Value[],
): Decoration {
  const outer = interpreter.context;
  // A nested function may be the wrapper that a decorator puts in a test's place.
  const takesMarks = node.kind === "class" || isTest(node) || enclosing(node, "function") !== undefined;
  const effects = node.decorators.flatMap((decorator, index) => {
    const effect = effectOf(interpreter, decorators[index] ?? unknown, decorator);
    return (effect.kind === "skip" || effect.kind === "setting") && effect.isMark && !takesMarks
      ? []
      : [{ decorator, effect }];
  });
  // A test that is switched off for good has no guard worth a word.
  const isOff = effects.some(
    ({ effect }) => effect.kind === "skip" && effect.runs.actual === false && effect.runs.ifNpuProbed === false,
  );
  if (isOff) interpreter.context = contextWith(interpreter.context, { reach: "unreachable" });
  if (hasNpuNamesake(node)) interpreter.context = contextWith(interpreter.context, { hasNpuTwin: true });
  for (const { decorator, effect } of effects) applyMark(interpreter, decorator, effect);
  const { context } = interpreter;
  interpreter.context = outer;
  return {
    context,
    marks: effects.flatMap(({ effect }): Setting[] => (effect.kind === "setting" ? [effect] : [])),
    isPlain: effects.every(
      ({ decorator, effect }) => passesThrough(effect) || changesNoCall.test(lastName(decorator) ?? ""),
    ),
  };
}

function passesThrough(effect: Value): boolean {
  if (pathOf(effect) === "torch.compile") return true;
  if (effect.kind === "skip") return effect.runs.actual !== false && !effect.mocks;
  return effect.kind === "setting" && !effect.mocks && !effect.tolerates && !effect.fixture && !effect.isKernel;
}

/** `pytestmark = ...` marks all the tests after it. */
export function applyModuleMarks(interpreter: Interpreter, node: Expression, marks: Value): void {
  for (const mark of contentsOf(marks)) applyMark(interpreter, node, knownEffect(mark));
}

/** `skipCUDAIf` and its kin take a test away from CUDA, and keep none for it. */
export function mayGuard(decorator: Expression): boolean {
  const name = calledName(decorator);
  return /skip|require|only|need/i.test(name)
    ? !/^skip(CUDA|IfCuda|GPU)/i.test(name)
    : /^(cuda|(multi_?)?gpu)$/.test(name);
}

/** The same for a call of code that cannot be seen, such as `skip_unless_cuda()`. */
export function noteUnseenGuard(interpreter: Interpreter, { node, path, wasFollowed }: CallEvent): void {
  const isForEffect = node.parent?.kind === "expression" || node.parent?.kind === "with-item";
  if (!isForEffect || wasFollowed || /^(torch|pytest|unittest)/.test(path ?? "")) return;
  if (/^_?(skip_|skip(If|Unless)|require(?!s_grad)|need)|_only$/.test(lastName(node) ?? ""))
    interpreter.context = contextIfRun(interpreter.context, flag(undefined));
}

/** Of a decorator that was not followed, only the name tells. Those of torch's test kit that say `skip` name what they skip. */
function mayGuardUnseen(node: Expression, effect: Value): boolean {
  if (effect.kind === "setting" && !effect.isMark) return false;
  const path = qualifiedName(node.kind === "call" ? node.callee : node) ?? "";
  return mayGuard(node) && !/^torch(_npu)?\..*\.skip\w*$/i.test(path);
}

/** Applies a skip, a mock or an expected failure to the current context. */
function applyMark(interpreter: Interpreter, node: Expression, mark: Value): void {
  const { context } = interpreter;
  if (mark.kind === "skip" && mark.runs.actual === false)
    interpreter.context = contextBehind(interpreter, mark.runs, node, "skips", mark.isMark);
  else if (mark.kind === "skip" ? mark.runs.actual === undefined : mayGuardUnseen(node, mark))
    interpreter.context = contextIfRun(context, mark.kind === "skip" ? mark.runs : flag(undefined));
  if (mark.kind !== "setting" && mark.kind !== "skip") return;
  if (mark.mocks) interpreter.context = withMocks(interpreter.context, mark.mocks);
  if (mark.kind === "setting" && mark.tolerates)
    interpreter.context = contextWith(interpreter.context, { tolerates: [...context.tolerates, mark.tolerates] });
}

/** Of a framework's decorator that is used without a call. */
function knownEffect(decorator: Value): Value {
  const path = pathOf(decorator) ?? "";
  const isMark = path.startsWith("pytest.mark.");
  if (path === "unittest.expectedFailure" || path === "pytest.mark.xfail")
    return { kind: "setting", tolerates: "*", isMark };
  if (path === "unittest.skip" || path === "pytest.mark.skip") return { kind: "skip", runs: flag(false), isMark };
  if (isTritonJit(decorator)) return { kind: "setting", isKernel: true };
  if (/^pytest\w*\.fixture$/.test(path)) return plainFixture;
  return isMark ? { kind: "setting", isMark } : decorator;
}

function effectOf(interpreter: Interpreter, decorator: Value, node: Expression): Value {
  if (decorator.kind !== "function") return knownEffect(decorator);
  const count = interpreter.mocks.length;
  const effect = effectOfOwn(interpreter, decorator, node);
  const mocks = interpreter.mocks.length > count ? interpreter.mocks.slice(count) : undefined;
  if (effect.kind !== "skip") return mocks ? { kind: "setting", mocks } : effect;
  return { ...effect, mocks, runs: { ...effect.runs, isBare: effect.runs.isBare && onlySkips(decorator.node) } };
}

/** Tries one of the project's decorators, and the wrapper that it returns, to see whether they skip the test. */
function effectOfOwn(interpreter: Interpreter, decorator: Callable, node: Expression): Value {
  if (!canFollow(interpreter, decorator, node)) return unknown;
  const { context, events } = interpreter;
  const guardCount = events.guards.length;
  const tried: Callable[] = [];
  const attempt = (callable: Callable): Value => {
    tried.push(callable);
    return runBody(interpreter, callable, node, ({ name }) => callable.defaults.get(name) ?? unknown);
  };
  const outcome = interpreter.fork(context, () => {
    const result = attempt(decorator);
    return result.kind === "function" && canFollow(interpreter, result, node) ? attempt(result) : result;
  });
  for (const each of tried) interpreter.usage.add(each.node, "tried");
  const skip = contentsOf(outcome.value).find((each) => each.kind === "skip");
  const inner = events.guards
    .slice(guardCount)
    .find((guard) => guard === outcome.context.guard || skip?.runs.actual === false);
  if (!inner && outcome.exit === "skip") return { kind: "skip", runs: flag(false) };
  if (!inner && outcome.context.isOffNpu && !context.isOffNpu) return { kind: "skip", runs: askingFor("other") };
  const mayNotRun = (outcome.context.mayBeSkipped && !context.mayBeSkipped) || (skip && outcome.value !== skip);
  if (!inner) return mayNotRun ? { kind: "skip", runs: flag(undefined) } : outcome.value;
  // The finding goes on each use of the decorator, with the test that it skips.
  events.guards.splice(events.guards.indexOf(inner), 1);
  return { kind: "skip", runs: { ...probed(false, true, inner.probes), isBare: inner.isBare } };
}
