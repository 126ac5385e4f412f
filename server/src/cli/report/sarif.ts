import path from "node:path";
import { pathToFileURL } from "node:url";
import type { Log, PhysicalLocation, ReportingDescriptor, Result } from "sarif";
import { version } from "../../../../package.json";
import type { Elsewhere } from "../../engine/finding";
import { rules } from "../../rules/registry";
import type { Rule } from "../../rules/rule";
import type { Language } from "../../text/localized";
import { displayPath } from "../../workspace/files/paths";
import { disk } from "../../workspace/files/tree";
import { rulePagePath } from "../../workspace/rule-pages";
import type { Terminal } from "../terminal";
import type { Place } from "./places";
import type { FileReport, Reporter } from "./reporter";

const levels = { error: "error", warning: "warning", info: "note", hint: "note" } as const;

export function sarifReporter({ language, out }: Terminal): Reporter {
  const results: Result[] = [];
  return {
    add({ path: file, places, findings }: FileReport): void {
      for (const finding of findings) {
        results.push({
          ruleId: finding.rule,
          ruleIndex: rules.findIndex((rule) => rule.name === finding.rule),
          level: levels[finding.severity],
          message: { text: finding.message[language] },
          locations: [{ physicalLocation: locationOf(file, places.of(finding)) }],
          relatedLocations: [
            ...finding.related.map((each) => ({ ...each, at: locationOf(file, places.of(each)) })),
            ...(finding.elsewhere ?? []).map((each) => ({ ...each, at: locationOf(each.file, placeOf(each)) })),
          ].map(({ message, at }, id) => ({ id, message: { text: message[language] }, physicalLocation: at })),
        });
      }
    },
    finish(failures: readonly string[]): void {
      const driver = { name: "npukit", version, rules: rules.map((rule) => describe(rule, language)) };
      const toolExecutionNotifications = failures.map((text) => ({ level: "error" as const, message: { text } }));
      const log: Log = {
        $schema: "https://json.schemastore.org/sarif-2.1.0.json",
        version: "2.1.0",
        runs: [
          {
            tool: { driver },
            invocations: [{ executionSuccessful: failures.length === 0, toolExecutionNotifications }],
            originalUriBaseIds: { "%SRCROOT%": { uri: pathToFileURL(path.join(process.cwd(), path.sep)).href } },
            columnKind: "utf16CodeUnits",
            results,
          },
        ],
      };
      out(`${JSON.stringify(log, undefined, 2)}\n`);
    },
  };
}

function describe(rule: Rule, language: Language): ReportingDescriptor {
  const page = disk.textOf(rulePagePath(rule.name, language));
  return {
    id: rule.name,
    shortDescription: { text: rule.summary[language] },
    fullDescription: { text: introductionOf(page ?? "", language) || rule.summary[language] },
    help: { text: rule.summary[language], markdown: page },
    defaultConfiguration: { level: levels[rule.severity], enabled: !rule.optIn },
  };
}

/** The first paragraphs of a rule's page as plain text, as many as fit GitHub's limit of 1,024 characters. */
function introductionOf(page: string, language: Language): string {
  const space = language === "zh" ? "" : " ";
  let text = "";
  for (const paragraph of page.split(/\r?\n\r?\n/).slice(1)) {
    const plain = paragraph
      .replace(/\[([^\]]*)\]\([^)]*\)/g, "$1")
      .replace(/\r?\n/g, space)
      .trim();
    if (/^(#|```|\||- )/.test(plain) || /[:：]$/.test(plain) || text.length + plain.length >= 1024) break;
    text += (text && space) + plain;
  }
  return text;
}

function placeOf({ start, end }: Elsewhere): Place {
  return { line: start.line + 1, column: start.character + 1, endLine: end.line + 1, endColumn: end.character + 1 };
}

function locationOf(file: string, { line, column, endLine, endColumn }: Place): PhysicalLocation {
  const name = displayPath(file);
  return {
    artifactLocation: path.isAbsolute(name)
      ? { uri: pathToFileURL(name).href }
      : { uri: name.split("/").map(encodeURIComponent).join("/"), uriBaseId: "%SRCROOT%" },
    region: { startLine: line, startColumn: column, endLine, endColumn },
  };
}
