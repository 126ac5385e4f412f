import { lineEnd } from "../syntax/edits";
import { docstringOf } from "../syntax/walk";
import { say } from "../text/localized";
import type { Problem, Rule } from "./rule";

export const missingModuleDocstring: Rule = {
  name: "missing-module-docstring",
  severity: "warning",
  summary: say("A test file does not say which APIs it tests.", "测试文件没有说明它测试哪些 API。"),
  optIn: true,
  group: "review",
  check({ module, flow }): Problem[] {
    const [first] = module.lines;
    if (!first || !module.isWhole || flow.tests.length === 0 || docstringOf(module.body)) return [];
    const message = say(
      "This file has no module docstring. Start it with one that gives the full names of the APIs that it tests.",
      "此文件没有模块文档字符串。请在开头添加，并写出所测 API 的完整名称。",
    );
    return [{ start: first.start, end: Math.min(first.end, lineEnd(module.text, first.start).start), message }];
  },
};
