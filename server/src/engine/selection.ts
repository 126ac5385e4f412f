import { rules } from "../rules/registry";
import type { Rule, Severity } from "../rules/rule";
import type { Settings } from "./settings";

export function isNamedBy(rule: Rule, selectors: readonly string[]): boolean {
  return selectors.some((selector) => selector === rule.name || selector === rule.group || selector === "all");
}

function isOn(rule: Rule, { select, extendSelect, ignore }: Settings): boolean {
  const isSelected = select ? isNamedBy(rule, select) : !rule.optIn;
  return (isSelected || isNamedBy(rule, extendSelect)) && !isNamedBy(rule, ignore);
}

export function rulesFor(settings: Settings): Rule[] {
  return rules.filter((rule) => isOn(rule, settings));
}

/** Undefined when the rule is off. */
export function severityOf(name: string, settings: Settings): Severity | undefined {
  const rule = rulesFor(settings).find((each) => each.name === name);
  return rule && (settings.severity[name] ?? rule.severity);
}
