import path from "node:path";
import { portChange } from "../../features/port/io/port";
import { needsAttention, outcomeTable, type PortReport, remarksOn } from "../../features/port/outcome";
import { type Localized, say, UserError } from "../../text/localized";
import { configIn } from "../../workspace/config/load";
import { displayPath } from "../../workspace/files/paths";
import { interruptibly } from "../interrupt";
import { printable } from "../report/frame";
import { aligned } from "../report/table";
import { printWarnings } from "../report/warnings";
import type { Terminal } from "../terminal";

interface Options {
  readonly to: readonly string[];
  readonly base?: string;
  readonly upstream?: string;
  readonly api?: readonly string[];
  readonly issue?: string;
  readonly verify?: boolean;
  readonly python?: readonly string[];
  readonly format: string;
}

export async function port(options: Options, terminal: Terminal): Promise<number> {
  const { to, base, upstream, api: apis, issue, verify, python: pythons, format } = options;
  const { language } = terminal;
  if (to.length === 0) throw new UserError(say("--to names no branch", "--to 没有指定任何分支"));
  const config = await configIn(".", { upstream: upstream && path.resolve(upstream) });
  const onMessage = (message: Localized): void => terminal.err(`${message[language]}\n`);
  const report = await interruptibly((signal) =>
    portChange(process.cwd(), to, config, { base, apis, issue, verify, pythons, signal, onMessage }),
  );
  printWarnings(report.warnings, terminal);
  terminal.err(`${report.summary[language]}\n`);
  if (format === "json") printJson(report, terminal);
  else printText(report, terminal);
  return report.results.some(needsAttention) ? 1 : 0;
}

function printJson({ results }: PortReport, { language, out }: Terminal): void {
  const rows = results.map(({ notes, findings, dryRuns, draft, push, ...rest }) => ({
    ...rest,
    notes: notes.map((note) => note[language]),
    findings: findings.map(({ path: file, message, ...finding }) => ({ file, ...finding, message: message[language] })),
    dryRuns: dryRuns.map((each) => ({ ...each, detail: each.detail[language] })),
    draft: draft ? displayPath(draft) : null,
    push: push ?? null,
  }));
  out(`${JSON.stringify(rows, null, 2)}\n`);
}

function printText({ results }: PortReport, terminal: Terminal): void {
  const { language, colors, out } = terminal;
  for (const result of results) {
    const lines = remarksOn(result, result.draft && displayPath(result.draft)).map(
      (line) => `  ${printable(line[language])}\n`,
    );
    if (lines.length > 0) out(`\n${colors.bold(result.branch)}\n${lines.join("")}`);
  }
  const pushes = results.flatMap(({ push }) => push ?? []);
  if (pushes.length > 0) out(`\n${pushes.join("\n")}\n`);
  const [headings = "", ...rows] = aligned(
    outcomeTable(results).map((row) => row.map((cell) => printable(cell[language]))),
  );
  const painted = results.map((result, index) => (needsAttention(result) ? colors.red : colors.green)(rows[index]));
  out(`\n${[colors.bold(headings), ...painted].join("\n")}\n`);
}
