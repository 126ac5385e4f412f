import { isTest } from "../../../semantic/tests";
import type { ClassDefinition, Expression, FunctionDefinition } from "../../../syntax/ast";
import { enclosing, lastName } from "../../../syntax/walk";
import { flag, probed } from "../../domain/flags";
import {
  type Callable,
  contentsOf,
  type Decoration,
  pathOf,
  type Setting,
  unknown,
  type Value,
} from "../../domain/values";
import { contextWith } from "../../flow";
import { canFollow, runBody } from "../../interpreter/functions";
import { hasNpuNamesake } from "../cuda/cards";
import { contextBehind } from "../cuda/guards";
import type { Host } from "../host";
import { onlySkips } from "./plain-skips";
import { plainFixture } from "./pytest";

const changesNoCall = /^(staticmethod|classmethod|no_grad|enable_grad|inference_mode|wraps)$/;

export function decorate(
  host: Host,
  node: FunctionDefinition | ClassDefinition,
  decorators: readonly Value[],
): Decoration {
  const outer = host.context;
  // A nested function may be the wrapper that a decorator puts in a test's place.
  const takesMarks = node.kind === "class" || isTest(node) || enclosing(node, "function") !== undefined;
  const effects = node.decorators.flatMap((decorator, index) => {
    const effect = effectOf(host, decorators[index] ?? unknown, decorator);
    return (effect.kind === "skip" || effect.kind === "setting") && effect.isMark && !takesMarks
      ? []
      : [{ decorator, effect }];
  });
  // A test that is switched off for good has no guard worth a word.
  const isOff = effects.some(
    ({ effect }) => effect.kind === "skip" && effect.runs.actual === false && effect.runs.ifNpuProbed === false,
  );
  if (isOff) host.context = contextWith(host.context, { reach: "unreachable" });
  if (hasNpuNamesake(node)) host.context = contextWith(host.context, { hasNpuTwin: true });
  for (const { decorator, effect } of effects) applyMark(host, decorator, effect);
  const { context } = host;
  host.context = outer;
  return {
    context,
    marks: effects.flatMap(({ effect }): Setting[] => (effect.kind === "setting" ? [effect] : [])),
    isPlain: effects.every(
      ({ decorator, effect }) => passesThrough(effect) || changesNoCall.test(lastName(decorator) ?? ""),
    ),
  };
}

function passesThrough(effect: Value): boolean {
  if (effect.kind === "skip") return effect.runs.actual !== false;
  return effect.kind === "setting" && !effect.mocks && !effect.tolerates && !effect.fixture;
}

/** `pytestmark = ...` marks all the tests after it. */
export function applyModuleMarks(host: Host, node: Expression, marks: Value): void {
  for (const mark of contentsOf(marks)) applyMark(host, node, knownEffect(mark));
}

/** Applies a skip, a mock or an expected failure to the current context. */
function applyMark(host: Host, node: Expression, mark: Value): void {
  const { context } = host;
  if (mark.kind === "skip" && mark.runs.actual === false)
    host.context = contextBehind(host, mark.runs, node, "skips", mark.isMark);
  if (mark.kind !== "setting") return;
  if (mark.mocks) host.context = contextWith(context, { mocked: [...context.mocked, mark.mocks] });
  if (mark.tolerates) host.context = contextWith(context, { tolerates: [...context.tolerates, mark.tolerates] });
}

/** Of a framework's decorator that is used without a call. */
function knownEffect(decorator: Value): Value {
  const path = pathOf(decorator) ?? "";
  const isMark = path.startsWith("pytest.mark.");
  if (path === "unittest.expectedFailure" || path === "pytest.mark.xfail")
    return { kind: "setting", tolerates: "*", isMark };
  if (path === "unittest.skip" || path === "pytest.mark.skip") return { kind: "skip", runs: flag(false), isMark };
  if (/^pytest\w*\.fixture$/.test(path)) return plainFixture;
  return isMark ? { kind: "setting", isMark } : decorator;
}

function effectOf(host: Host, decorator: Value, node: Expression): Value {
  if (decorator.kind !== "function") return knownEffect(decorator);
  const effect = effectOfOwn(host, decorator, node);
  const doesMore = effect.kind === "skip" && effect.runs.isBare && !onlySkips(decorator.node);
  return doesMore ? { ...effect, runs: { ...effect.runs, isBare: false } } : effect;
}

/** Tries one of the project's decorators, and the wrapper that it returns, to see whether they skip the test. */
function effectOfOwn(host: Host, decorator: Callable, node: Expression): Value {
  if (!canFollow(host, decorator, node)) return unknown;
  const { context, events } = host;
  const guardCount = events.guards.length;
  const tried: Callable[] = [];
  const attempt = (callable: Callable): Value => {
    tried.push(callable);
    return runBody(host, callable, node, ({ name }) => callable.defaults.get(name) ?? unknown);
  };
  const outcome = host.fork(context, () => {
    const result = attempt(decorator);
    return result.kind === "function" && canFollow(host, result, node) ? attempt(result) : result;
  });
  for (const each of tried) host.usage.add(each.node, "tried");
  const skip = contentsOf(outcome.value).find((each) => each.kind === "skip");
  const inner = events.guards
    .slice(guardCount)
    .find((guard) => guard === outcome.context.guard || skip?.runs.actual === false);
  if (!inner) return outcome.exit === "skip" ? { kind: "skip", runs: flag(false) } : outcome.value;
  // The finding goes on each use of the decorator, with the test that it skips.
  events.guards.splice(events.guards.indexOf(inner), 1);
  return { kind: "skip", runs: { ...probed(false, true, inner.probes), isBare: inner.isBare } };
}
