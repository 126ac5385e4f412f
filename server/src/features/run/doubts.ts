import { type Localized, say } from "../../text/localized";

/** A reason not to trust a test's pass. The subject is an operator, an exception, or both. */
export interface Doubt {
  readonly kind: "dimensions" | "dtype" | "meta" | "unlike" | "thread" | "process" | "coroutine" | "generator";
  readonly subject: string;
}

export function textOfDoubt({ kind, subject }: Doubt): Localized {
  switch (kind) {
    case "dimensions":
      return say(
        `${subject} got more than 8 dimensions, which is reported to fail on an NPU`,
        `${subject} 的张量超过 8 个维度，有报告称这在 NPU 上会失败`,
      );
    case "dtype":
      return say(
        `${subject} is reported to fail with that dtype on an NPU`,
        `有报告称 ${subject} 在 NPU 上使用该数据类型会失败`,
      );
    case "meta":
      return say(`op-plugin's meta function raised, for ${subject}`, `op-plugin 的 meta 函数报错：${subject}`);
    case "unlike":
      return say(`what it compares differs in shape or dtype: ${subject}`, `比较的双方形状或数据类型不同：${subject}`);
    case "thread":
      return say(`an exception killed a thread: ${subject}`, `异常终止了一个线程：${subject}`);
    case "process":
      return say(`an exception killed a child process: ${subject}`, `异常终止了一个子进程：${subject}`);
    case "coroutine":
      return say(
        "its body never ran: it is a coroutine, and nothing awaited it",
        "函数体从未运行：它是协程，且没有被 await",
      );
    case "generator":
      return say(
        "its body never ran: it is a generator, and nothing iterated over it",
        "函数体从未运行：它是生成器，且没有被迭代",
      );
  }
}
