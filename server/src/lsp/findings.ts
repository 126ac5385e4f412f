import { type Diagnostic, DiagnosticSeverity } from "vscode-languageserver/node";
import type { Finding } from "../engine/finding";
import type { Severity } from "../rules/rule";
import type { Lines } from "../text/lines";
import type { Language } from "../text/localized";
import { rulePagePath } from "../workspace/rule-pages";
import { rangeOf } from "./ranges";
import { uriOf } from "./uris";

const severities: Readonly<Record<Severity, DiagnosticSeverity>> = {
  error: DiagnosticSeverity.Error,
  warning: DiagnosticSeverity.Warning,
  info: DiagnosticSeverity.Information,
  hint: DiagnosticSeverity.Hint,
};

export function diagnosticOf(
  finding: Finding,
  { uri, lines }: { readonly uri: string; readonly lines: Lines },
  language: Language,
): Diagnostic {
  return {
    range: rangeOf(lines, finding),
    severity: severities[finding.severity],
    source: "npukit",
    code: finding.rule,
    codeDescription: { href: uriOf(rulePagePath(finding.rule, language)) },
    message: finding.message[language],
    relatedInformation: [
      ...finding.related.map((related) => ({
        location: { uri, range: rangeOf(lines, related) },
        message: related.message[language],
      })),
      ...(finding.elsewhere ?? []).map(({ file, start, end, message }) => ({
        location: { uri: uriOf(file), range: { start, end } },
        message: message[language],
      })),
    ],
  };
}
