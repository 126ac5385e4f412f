import { rules } from "../../rules/registry";
import type { Rule } from "../../rules/rule";
import { say, UserError } from "../../text/localized";
import { readSource } from "../../workspace/files/read";
import { rulePagePath } from "../../workspace/rule-pages";
import { unknownRule } from "../../workspace/suggest";
import { aligned } from "../report/table";
import { severityNames } from "../report/text";
import type { Terminal } from "../terminal";

/** Prints a rule's page, or lists a group or all the rules. */
export function rule(name: string | undefined, terminal: Terminal): number {
  if (rules.some((each) => each.name === name) && name) {
    terminal.out(readSource(rulePagePath(name, terminal.language)).text);
    return 0;
  }
  const listed = rules.filter((each) => name === undefined || name === "all" || each.group === name);
  if (listed.length === 0)
    throw new UserError(
      unknownRule(
        name ?? "",
        rules.map((each) => each.name),
      ),
    );
  printTable(listed, terminal);
  return 0;
}

function printTable(listed: readonly Rule[], { language, colors, out }: Terminal): void {
  const kindOf = ({ severity, optIn, group }: Rule): string =>
    severityNames[severity][language] + (optIn || group ? ` (${group ?? say("opt-in", "需启用")[language]})` : "");
  const rows = listed.map((each) => [colors.bold(each.name), kindOf(each), each.summary[language]]);
  out(`${aligned(rows).join("\n")}\n`);
}
