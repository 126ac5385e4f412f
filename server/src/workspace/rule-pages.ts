import path from "node:path";
import type { Language } from "../text/localized";
import { packageRoot } from "./files/paths";

/** Where the package keeps a rule's page. */
export function rulePagePath(rule: string, language: Language): string {
  return path.join(packageRoot(), "docs", "rules", language === "zh" ? "zh-CN" : "", `${rule}.md`);
}
