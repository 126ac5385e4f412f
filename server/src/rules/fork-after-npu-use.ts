import { contentsOf, placeOf, wholeText } from "../analysis/domain/values";
import type { AnalyzedFile } from "../analysis/file";
import { allArguments, argumentAt, type CallEvent, isMocked, wouldFail } from "../analysis/flow";
import { forkContext } from "../analysis/models/fork";
import { setUpMethods } from "../analysis/models/testing/roots";
import type { Node } from "../syntax/ast";
import { textOf } from "../syntax/edits";
import { siblingsOf, statementOf } from "../syntax/walk";
import { contains } from "../text/edits";
import { say } from "../text/localized";
import type { Problem, Rule } from "./rule";

const usesDefaultMethod = /^((torch\.)?multiprocessing\.(Process|Pool)|concurrent\.futures\.ProcessPoolExecutor)$/;

function setsStartMethod({ path, context }: CallEvent): boolean {
  return path?.endsWith("multiprocessing.set_start_method") === true && context.reach === "live";
}

function forksByName({ path = "", keywords }: CallEvent): boolean {
  if (path === "os.fork" || path === `${forkContext}.Process` || path === `${forkContext}.Pool`) return true;
  if (path === "torch.multiprocessing.start_processes")
    return wholeText(keywords.get("start_method")?.value) === "fork";
  const context = keywords.get("mp_context")?.value;
  return context?.kind === "instance" && context.of === forkContext;
}

function forksByDefault({ path = "", keywords }: CallEvent): boolean {
  return usesDefaultMethod.test(path) && !keywords.has("mp_context");
}

/** It initialises the NPU, if nothing has yet. Asking whether there is one does not. */
function usesNpu({ path = "", result, context, wasFollowed }: CallEvent): boolean {
  if (wasFollowed || !wouldFail(context, "RuntimeError") || isMocked(context, path)) return false;
  return (
    placeOf(result) === "npu" || /^torch(_npu)?\.npu\.(init|set_device|synchronize|current_(device|stream))$/.test(path)
  );
}

/** Whether a call that came earlier in the analysis also does in the process, whichever tests are run. */
function precedes({ context: { root } }: CallEvent, fork: CallEvent): boolean {
  if (!root || root === fork.context.root || root.name.id === "setUpModule") return true;
  return setUpMethods.includes(root.name.id) && root.parent === fork.context.root?.parent;
}

/** The arm that the child takes after `os.fork()`. */
function childArm({ module }: AnalyzedFile, { node }: CallEvent): Node[] {
  const statement = statementOf(node);
  if (!statement) return [];
  const pid = textOf(module, (statement.kind === "assignment" && statement.targets[0]) || node);
  const branch = siblingsOf(statement).find(({ kind, start }) => kind === "if" && start >= statement.start);
  const [first, second] = branch?.kind === "if" ? branch.arms : [];
  const test = first?.test ? textOf(module, first.test).replace(pid, "pid").replace(/\s/g, "") : "";
  if (first && /^(pid==0|notpid)$/.test(test)) return [first];
  return second?.keyword === "else" && /^pid((!=|>)0)?$/.test(test) ? [second] : [];
}

function functionsGiven(call: CallEvent): Node[] {
  return allArguments(call).flatMap(({ value }) => {
    const callee = value.kind === "partial" ? value.callee : value;
    return callee.kind === "function" ? [callee.node] : [];
  });
}

/** A test of the refusal itself. */
const expectsRefusal = /re-initialize|bad_fork|assertNotEqual\(.*exitcode|exitcode(, | == )1\b|assert .*exitcode != 0/;

function problemsAt(file: AnalyzedFile, fork: CallEvent): Problem[] {
  const { module, flow } = file;
  const { node, path = "", context } = fork;
  if (!wouldFail(context, "RuntimeError") || isMocked(context, path)) return [];
  if (context.root && expectsRefusal.test(textOf(module, context.root))) return [];
  const later = flow.calls.slice(flow.calls.indexOf(fork)).filter((call) => call.context.root === context.root);
  const tasks = /Pool/.test(path) ? later.filter(({ method }) => /map|^apply|^submit$/.test(method ?? "")) : [];
  const children = path === "os.fork" ? childArm(file, fork) : [fork, ...tasks].flatMap(functionsGiven);
  const isInChild = (call: CallEvent): boolean =>
    children.some((child) => child === call.context.root || contains(child, call.node));
  // A process is forked when it is started.
  const start = later.find(
    ({ method, receiver }) =>
      method === "start" &&
      fork.result.kind === "instance" &&
      receiver &&
      contentsOf(receiver.value).includes(fork.result),
  );
  const before = flow.calls.slice(0, flow.calls.indexOf(start ?? fork));
  const inParent = before.find((call) => usesNpu(call) && precedes(call, fork));
  const inChild = flow.calls.find((call) => usesNpu(call) && isInChild(call));
  if (!inParent || !inChild) return [];
  const message = say(
    'The NPU is in use before this fork, so the child raises RuntimeError when it uses the NPU. Start it with "spawn".',
    '此次 fork 之前 NPU 已被使用，子进程再使用 NPU 时会抛出 RuntimeError。请用 "spawn" 启动它。',
  );
  const related = [
    {
      start: inParent.node.start,
      end: inParent.node.end,
      message: say("The parent uses the NPU here.", "父进程在这里使用 NPU。"),
    },
    {
      start: inChild.node.start,
      end: inChild.node.end,
      message: say("The child uses it here.", "子进程在这里使用 NPU。"),
    },
  ];
  return [{ start: node.callee.start, end: node.callee.end, message, related, contexts: [context] }];
}

export const forkAfterNpuUse: Rule = {
  name: "fork-after-npu-use",
  severity: "error",
  summary: say(
    "A child uses the NPU, and is forked after its parent has.",
    "父进程使用 NPU 之后 fork 出的子进程又使用 NPU。",
  ),
  check(file): Problem[] {
    const { flow } = file;
    const choices = flow.where("calls", setsStartMethod);
    const isForkChosen = choices.every((call) => wholeText(argumentAt(call, 0, "method")?.value) === "fork");
    const byDefault = choices.length > 0 && isForkChosen ? flow.where("calls", forksByDefault) : [];
    return [...flow.where("calls", forksByName), ...byDefault].flatMap((fork) => problemsAt(file, fork));
  },
};
