import type { MutantId, MutantKind } from "../../facts/mutants";
import { type Localized, say } from "../../text/localized";

/** Unique among an API's mutants, as in `forward:ignores-argument:alpha`. */
export function nameOf({ kind, member, subject, line }: MutantId): string {
  return [member, kind, line, subject].filter(Boolean).join(":");
}

/** `it` is the API or its method, and `subject` is in code quotes. */
type Wording = (it: string, subject: string, mutant: MutantId) => Localized;

const wrongs: Readonly<Record<MutantKind, Wording>> = {
  "does-nothing": (it) => say(`${it} does nothing`, `${it} 什么都不做`),
  "returns-input": (it) => say(`${it} returns its input`, `${it} 直接返回输入`),
  "one-answer": (it, _, { subject }) =>
    subject
      ? say(`${it} always uses the arguments of its first call`, `${it} 总是使用第一次调用的参数`)
      : say(`${it} always gives its first answer`, `${it} 总是返回第一次的结果`),
  "five-percent-off": (it) => say(`the result of ${it} is 5% off`, `${it} 的结果偏差 5%`),
  "one-element-wrong": (it, _, { subject }) =>
    subject
      ? say(`one element of item ${subject} of ${it}'s result is wrong`, `${it} 结果的第 ${subject} 项中有一个元素错误`)
      : say(`one element of ${it}'s result is wrong`, `${it} 的结果中有一个元素错误`),
  "result-on-cpu": (it) => say(`${it} leaves its result on the CPU`, `${it} 把结果留在 CPU 上`),
  "other-dtype": (it) => say(`the result of ${it} has another dtype`, `${it} 的结果是另一种 dtype`),
  "ignores-argument": (_, subject) => say(`${subject} is ignored`, `${subject} 被忽略`),
  "swallows-errors": (it) => say(`${it} swallows its errors`, `${it} 吞掉异常`),
  "always-fails": (it) => say(`${it} always raises`, `${it} 总是抛出异常`),
  "wrong-gradient": (it) => say(`the gradient of ${it} is wrong`, `${it} 的梯度错误`),
  "fails-on-npu": (it) => say(`${it} fails on the NPU`, `${it} 在 NPU 上报错`),
  "is-none": (it) => say(`${it} is None`, `${it} 为 None`),
  "negated-condition": (_, subject) => say(`the condition ${subject} is negated`, `条件 ${subject} 被取反`),
  "dropped-statement": (_, subject) => say(`${subject} is left out`, `${subject} 被删去`),
  "dropped-assertion": (_, subject) => say(`the check of ${subject} is left out`, `对 ${subject} 的检查被删去`),
};

const compareValues = say("Compare every value, with a tight tolerance.", "请用较严的容差比较每个值。");
const checkLine = say("Assert what that line changes.", "请断言该行带来的变化。");
const expectError = say("Assert that it raises.", "请断言它会抛出异常。");

const remedies: Readonly<Record<MutantKind, Localized>> = {
  "does-nothing": say("Assert its result or its effect.", "请断言它的结果或效果。"),
  "returns-input": say("Use an input that it must change.", "请使用一个必然被它改变的输入。"),
  "one-answer": say("Add a case with another answer.", "请增加一个结果不同的用例。"),
  "five-percent-off": compareValues,
  "one-element-wrong": compareValues,
  "result-on-cpu": say("Assert the result's device.", "请断言结果所在的设备。"),
  "other-dtype": say("Assert the result's dtype.", "请断言结果的 dtype。"),
  "ignores-argument": say("Add a case in which it changes the result.", "请增加一个该参数会改变结果的用例。"),
  "swallows-errors": expectError,
  "always-fails": say("Add a call that succeeds.", "请增加一次成功的调用。"),
  "wrong-gradient": say("Compare the gradient's values.", "请比较梯度的值。"),
  "fails-on-npu": say("Call it with values on the NPU.", "请用 NPU 上的数据调用它。"),
  "is-none": say("Assert its value.", "请断言它的值。"),
  "negated-condition": say("Assert what differs between its two sides.", "请断言两个分支之间的差别。"),
  "dropped-statement": checkLine,
  "dropped-assertion": expectError,
};

export function quoted(source: string): string {
  return `\`${source.length > 80 ? `${source.slice(0, 77)}...` : source}\``;
}

/** What is wrong with a mutant of an API, as a clause: "`alpha` is ignored". */
export function wrongOf(api: string, mutant: MutantId): Localized {
  const leaf = api.slice(api.lastIndexOf(".") + 1);
  const it = quoted(mutant.member ? `${leaf}.${mutant.member}` : leaf);
  return wrongs[mutant.kind](it, quoted(mutant.subject ?? ""), mutant);
}

export function survivalOf(api: string, mutant: MutantId): Localized {
  const [wrong, remedy] = [wrongOf(api, mutant), remedies[mutant.kind]];
  return say(`The tests still pass if ${wrong.en}. ${remedy.en}`, `即使 ${wrong.zh}，测试仍会通过。${remedy.zh}`);
}
