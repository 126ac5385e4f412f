import { pathOf } from "../analysis/domain/values";
import type { AnalyzedFile } from "../analysis/file";
import { type ExecutionContext, isMocked } from "../analysis/flow";
import type { Node } from "../syntax/ast";
import { say } from "../text/localized";
import type { Problem, Rule } from "./rule";

interface Use {
  readonly node: Node;
  readonly path: string | undefined;
  readonly context: ExecutionContext;
}

/** Calls give the methods of values; mentions give what is read, passed on or used as a decorator. */
function usesIn({ flow }: AnalyzedFile): Use[] {
  return [
    ...flow.calls.map(({ node, path, context }) => ({ node: node.callee, path, context })),
    ...flow.mentions
      .filter(({ isWrite }) => !isWrite)
      .map(({ node, value, context }) => ({ node, path: pathOf(value), context })),
  ];
}

export const unsupportedApi: Rule = {
  name: "unsupported-api",
  severity: "hint",
  optIn: true,
  summary: say(
    "An API that the support table crosses out for your release and hardware.",
    "支持清单中标为不支持你的版本和硬件的 API。",
  ),
  check(file): Problem[] {
    if (!file.unsupported) return [];
    const { release, hardware, names } = file.unsupported;
    return usesIn(file).flatMap(({ node, path, context }) => {
      if (path === undefined || !names.has(path)) return [];
      if (context.reach !== "live" || context.tolerates.length > 0 || isMocked(context, path)) return [];
      const message = say(
        `The ${release} support table crosses out ${path} for ${hardware}. Many such APIs do work, so run the test before you avoid it.`,
        `${release} 的支持清单将 ${path} 标为不支持 ${hardware}。不少这样的 API 实际可用，请先运行测试再决定是否避开它。`,
      );
      // Of a method, its name alone: the receiver can be a long expression.
      const start = node.kind === "attribute" ? node.end - node.name.length : node.start;
      return [{ start, end: node.end, message }];
    });
  },
};
