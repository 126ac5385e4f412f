import { Random } from "../random";
import { Draft, indented, opposite } from "./draft";
import { freshTensor, move, operand, spelling, tensor } from "./tensors";
import { uses } from "./uses";

const header = `import copy
import os

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from torch.nn.utils.rnn import PackedSequence, pack_padded_sequence`;

/** By how they come out when run. No checker can know the `hidden` ones. */
const conditions = {
  true: ["torch.npu.is_available()", "torch.npu.device_count() > 0"],
  // Not a lone CUDA probe: that runs, yet is rightly reported as a dead guard.
  false: ["not torch.npu.is_available()", "torch.npu.device_count() == 0"],
  hiddenTrue: ["os.getpid() > 0", 'os.environ.get("NPUKIT_UNSET") is None'],
  hiddenFalse: ["os.getpid() < 0", 'os.path.exists("no such file")'],
};

/** A small program about devices: a script, a function or a TestCase. About half have one slip that makes them fail. */
export function deviceProgram(seed: number): string {
  const random = new Random(seed);
  const form = random.pick("script", "function", "case", "case");
  const draft = new Draft(random, form === "case");
  const setUp = form === "case" && random.chance(60) ? attributes(draft) : [];
  const body = [...assignment(draft), ...assignment(draft)];
  const length = 2 + random.below(4);
  const slipAt = random.chance(60) ? random.below(length) : length;
  for (let step = 0; step < length; step++) {
    while (random.chance(45)) body.push(...random.pick(assignment, reassignment, reassignment)(draft));
    draft.slipping ||= step === slipAt;
    body.push(...statement(draft));
  }
  const top = [header, ...draft.definitions];
  if (form === "script") return file(...top, body);
  if (form === "function") return file(...top, ["def test_devices():", ...indented(body)]);
  const members = [...setUp, "def test_devices(self):", ...indented(body)];
  top[0] += "\nfrom torch.testing._internal.common_utils import TestCase, run_tests";
  return file(
    ...top,
    ["class TestDevices(TestCase):", ...indented(members)],
    'if __name__ == "__main__":\n    run_tests()',
  );
}

function file(...parts: (string | string[])[]): string {
  return `${parts.map((part) => [part].flat().join("\n")).join("\n\n\n")}\n`;
}

function attributes(draft: Draft): string[] {
  const lines = ["self.first", "self.second"].map((name) => {
    const device = draft.anyDevice();
    const value = tensor(draft, device);
    draft.tensors.set(name, device);
    return `${name} = ${value}`;
  });
  return ["def setUp(self):", ...indented(["super().setUp()", ...lines]), ""];
}

function assignment(draft: Draft): string[] {
  const [first, second] = [draft.anyDevice(), draft.anyDevice()];
  const [a, b] = [tensor(draft, first), tensor(draft, second)];
  const both = "def on_both(t):\n    return t.cpu(), t.npu()";
  const box = draft.name("inputs");
  return draft.random.oneOf(
    () => [`${draft.bind(first)} = ${a}`],
    () => [`${draft.bind(first)} = ${a}`],
    () => [`${draft.bind(first)}: torch.Tensor = ${a}`],
    () => [`${draft.bind(first)} = ${draft.bind(first)} = ${a}`],
    () => [`${draft.bind(first)}, ${draft.bind(second)} = ${a}, ${b}`],
    () => [`${draft.bind(first)}, *_, ${draft.bind(second)} = [${a}, None, ${b}]`],
    () => [`${draft.bind("cpu")}, ${draft.bind("npu")} = ${draft.define(both)}(${a})`],
    () => [`${draft.bind(first)}, _ = ${a}.sort()`],
    () => [`${draft.bind(first)}, ${draft.bind(first)} = ${a}.repeat(2, 1).chunk(2)`],
    () => [`${box} = {"a": ${a}, "b": ${b}}`, `${draft.bind(second)} = ${box}["b"]`],
  );
}

/** Changes, or only seems to change, where a variable is. */
function reassignment(draft: Draft): string[] {
  const { random, tensors } = draft;
  const [[name, from], [other, otherDevice]] = [random.pick(...tensors), random.pick(...tensors)];
  const to = opposite(from);
  const moved = `${name}${move(draft, to)}`;
  const assign = `${name} = ${moved}`;
  const moving = (...lines: string[]) => {
    tensors.set(name, to);
    return lines;
  };
  if (random.chance(12)) {
    return random.oneOf(
      () => moving(`if ${random.pick(...conditions.hiddenTrue)}:`, `    ${assign}`),
      () => [`if ${random.pick(...conditions.hiddenFalse)}:`, `    ${assign}`],
      () => [`${name} = ${moved} if ${random.pick(...conditions.hiddenFalse)} else ${name}`],
      () => ["for _ in range(min(0, os.getpid())):", `    ${assign}`],
      () => moving(`while ${random.pick(...conditions.hiddenTrue)}:`, `    ${assign}`, "    break"),
    );
  }
  return random.oneOf(
    () => moving(assign),
    () => moving(assign),
    // Unlike a module, a tensor does not move in place.
    () => [moved],
    () => moving(`if ${random.pick(...conditions.true)}:`, `    ${assign}`),
    () => [`if ${random.pick(...conditions.false)}:`, `    ${assign}`],
    () => moving(`if ${random.pick(...conditions.hiddenFalse)}:`, `    ${assign}`, "else:", `    ${assign} * 2`),
    () => moving("for _ in range(2):", `    ${assign}`),
    () => moving("try:", `    ${assign}`, "finally:", "    torch.npu.synchronize()"),
    () => {
      tensors.set(name, otherDevice).set(other, from);
      return [`${name}, ${other} = ${other}, ${name}`];
    },
  );
}

function statement(draft: Draft): string[] {
  const { random } = draft;
  return draft.depth < 2 && random.chance(25)
    ? random.pick(branch, loop, deviceScope)(draft)
    : random.pick(...uses)(draft);
}

/** The statements of a block that is run at least once. */
function block(draft: Draft): string[] {
  draft.depth++;
  const lines = [...(draft.random.chance(40) ? assignment(draft) : []), ...statement(draft)];
  draft.depth--;
  return indented(lines);
}

/** A fault in a branch that may be taken is a fault even if one run misses it, so only ruled-out branches hold one. */
function branch(draft: Draft): string[] {
  const { random } = draft;
  const clash = `    ${tensor(draft, "npu", 0)} + ${freshTensor(draft, "cpu")}`;
  return random.oneOf(
    () => [`if ${random.pick(...conditions.true, ...conditions.hiddenTrue)}:`, ...block(draft)],
    () => [`if ${random.pick(...conditions.true)}:`, ...block(draft), "else:", clash],
    () => ["if torch.npu.is_available():", ...block(draft), "elif torch.cuda.is_available():", clash],
    () => ["with torch.no_grad():", ...block(draft)],
  );
}

function loop(draft: Draft): string[] {
  const name = draft.name("each");
  const device = draft.anyDevice();
  return draft.random.oneOf(
    () => [`for ${name} in range(2):`, ...block(draft)],
    () => [`${name} = 0`, `while ${name} < 2:`, ...block(draft), `    ${name} += 1`],
    () => [
      `for ${name} in (${operand(draft, device, 0)}, ${operand(draft, device, 0)}):`,
      `    ${name} * ${tensor(draft, device)}`,
    ],
    () => [
      `for ${name} in ["cpu", "npu"]:`,
      `    torch.ones(2, 2, device=${name}) + ${tensor(draft, device)}${draft.needed(device) === device ? `.to(${name})` : ""}`,
    ],
  );
}

function deviceScope(draft: Draft): string[] {
  const outer = draft.ambient;
  const inner = opposite(outer);
  const isGlobal = draft.depth === 0 && draft.random.chance(30);
  const opening = isGlobal ? `torch.set_default_device(${spelling(draft, inner)})` : `with torch.device("${inner}"):`;
  draft.ambient = inner;
  const lines = block(draft);
  draft.ambient = outer;
  if (!isGlobal) return [opening, ...lines];
  return [
    opening,
    ...lines.map((line) => line.slice(4)),
    `torch.set_default_device(${draft.random.pick("None", '"cpu"')})`,
  ];
}
