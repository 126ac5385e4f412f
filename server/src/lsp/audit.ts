import {
  type Diagnostic,
  type DiagnosticRelatedInformation,
  DiagnosticSeverity,
  Range,
} from "vscode-languageserver/node";
import { type ApiAudit, type AuditFinding, findingsOf, scoreOf } from "../features/audit/audit";
import { auditFile } from "../features/audit/io/audit";
import { notingAudit } from "../features/task/io/trials";
import { Lines } from "../text/lines";
import { type Language, type Localized, say } from "../text/localized";
import { readSource } from "../workspace/files/read";
import { coverageOf } from "./coverage";
import type { Folders } from "./folders";
import { type Session, signalOf } from "./session";
import { requirePath, uriOf } from "./uris";

const severities = {
  error: DiagnosticSeverity.Error,
  warning: DiagnosticSeverity.Warning,
  info: DiagnosticSeverity.Information,
} as const;

/** What no test reaches is one entry, with the API's lines under it: there may be dozens, all on one line of the test. */
function diagnosticsOf(audit: ApiAudit, lines: Lines, language: Language): Diagnostic[] {
  const relatedOf = ({ source }: AuditFinding, message: Localized): DiagnosticRelatedInformation[] => {
    if (!source) return [];
    const range = Range.create(source.line - 1, 0, source.line - 1, 0);
    return [{ location: { uri: uriOf(source.file), range }, message: message[language] }];
  };
  const entryOf = ({ severity, line, message }: AuditFinding, related: DiagnosticRelatedInformation[]): Diagnostic => {
    const text = lines.textOf(line - 1);
    return {
      range: Range.create(line - 1, Math.max(text.search(/\S/), 0), line - 1, text.length),
      severity: severities[severity],
      source: say("npukit: audit", "npukit：审查")[language],
      message: message[language],
      relatedInformation: related,
    };
  };
  const findings = findingsOf(audit);
  const unreached = findings.filter(({ severity, source }) => severity === "info" && source);
  const message = say(
    `Lines and branches of ${audit.api} that no test reaches: ${unreached.length}.`,
    `${audit.api} 中有 ${unreached.length} 处代码行或分支未被测试执行。`,
  );
  return [
    ...findings
      .filter((each) => !unreached.includes(each))
      .map((each) => entryOf(each, relatedOf(each, say("The API's source", "API 的源码")))),
    ...unreached.slice(0, 1).map((first) =>
      entryOf(
        { ...first, message },
        unreached.flatMap((each) => relatedOf(each, each.message)),
      ),
    ),
  ];
}

export function serveAudits(session: Session, folders: Folders): void {
  const { language } = session;
  session.serve("npukit/audit", async ({ uri, apis, tests, editorPython, workDoneToken }, token) => {
    session.requireTrust();
    const file = requirePath(uri);
    const lines = new Lines(readSource(file).text);
    const reporter = session.connection.window.attachWorkDoneProgress(workDoneToken);
    const config = await folders.dryRunConfigFor(file);
    const report = await notingAudit(file, () =>
      auditFile(file, config, {
        apis,
        select: tests,
        editorPython,
        signal: signalOf(token),
        onProgress: (message: Localized): void => reporter.report(message[language]),
        onMutant: (done: number, total: number): void =>
          reporter.report(Math.floor((100 * done) / total), `${done}/${total}`),
      }),
    );
    const diagnostics = report.apis.flatMap((audit) => diagnosticsOf(audit, lines, language));
    const scores = report.apis.map((each) => `${each.api}: ${scoreOf(each)[language]}`);
    const ran = say(`Dry run: ${report.run.detail.en}`, `模拟运行：${report.run.detail.zh}`)[language];
    return {
      diagnostics,
      coverage: report.apis.flatMap(coverageOf),
      summary: [ran, ...scores].join(say(". ", "。")[language]),
    };
  });
}
