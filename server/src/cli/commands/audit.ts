import path from "node:path";
import { type ApiAudit, type Caller, findingsOf, scoreOf } from "../../features/audit/audit";
import { auditFile } from "../../features/audit/io/audit";
import { survivalOf } from "../../features/audit/mutants";
import { notingAudit } from "../../features/task/io/trials";
import { type Language, type Localized, say } from "../../text/localized";
import { configIn } from "../../workspace/config/load";
import { displayPath } from "../../workspace/files/paths";
import { printNotes } from "../report/runs";
import type { Terminal } from "../terminal";

interface Options {
  readonly api?: readonly string[];
  readonly python?: string;
  readonly timeout?: number;
  readonly format: string;
}

/** 2 if some API was not audited, 1 if a mutant survives or a test fails, and 0 otherwise. */
export async function audit(
  file: string,
  { api, python, timeout, format }: Options,
  terminal: Terminal,
): Promise<number> {
  const { language } = terminal;
  const interrupt = new AbortController();
  const cancel = (): void => interrupt.abort();
  process.once("SIGINT", cancel).once("SIGTERM", cancel);
  const status = (text: string): void => void (process.stderr.isTTY && terminal.err(`\r\x1b[K${text}`));
  status(say("Dry run", "模拟运行")[language]);
  const config = await configIn(path.dirname(file));
  const { run, apis } = await notingAudit(file, () =>
    auditFile(file, config, {
      apis: api,
      python,
      timeout,
      signal: interrupt.signal,
      onProgress: (message: Localized): void => terminal.err(`${message[language]}\n`),
      onMutant: (done, total): void =>
        status(say(`Mutant ${done + 1} of ${total}`, `变异体 ${done + 1}/${total}`)[language]),
    }),
  ).finally(() => {
    status("");
    process.off("SIGINT", cancel).off("SIGTERM", cancel);
  });

  const failed = run.results.filter((result) => result.status !== "passed");
  printNotes({ ...run, results: failed, file: displayPath(file) }, { ...terminal, out: terminal.err });
  if (format === "json")
    terminal.out(
      `${JSON.stringify(
        apis.map((each) => toJson(each, language)),
        null,
        2,
      )}\n`,
    );
  else for (const each of apis) print(displayPath(file), each, terminal);
  const severities = apis.flatMap(findingsOf).map(({ severity }) => severity);
  if (severities.includes("error")) return 2;
  return severities.includes("warning") || run.verdict !== "passed" ? 1 : 0;
}

function toJson(audit: ApiAudit, language: Language): object {
  const mutants = audit.mutants.map((each) => ({
    ...each,
    message: each.killed ? null : survivalOf(audit.api, each)[language],
  }));
  return { ...audit, mutants };
}

function described({ name, direct, devices }: Caller): Localized {
  const places = devices.map((each) => each.toUpperCase());
  const how = direct ? say("calls it", "直接调用") : say("reaches it through PyTorch", "经由 PyTorch 间接调用");
  return places.length > 0
    ? say(`${name} ${how.en} on the ${places.join(" and the ")}`, `${name} 在 ${places.join(" 和 ")} 上${how.zh}`)
    : say(`${name} ${how.en}, with no tensor`, `${name} ${how.zh}，不涉及张量`);
}

function print(file: string, audit: ApiAudit, { language, colors, out }: Terminal): void {
  const paints = { error: colors.red, warning: colors.yellow, info: colors.dim };
  out(`${colors.bold(audit.api)}: ${scoreOf(audit)[language]}\n`);
  for (const caller of audit.tests) out(`  ${described(caller)[language]}\n`);
  for (const { severity, line, message, source } of findingsOf(audit)) {
    const inSource = source && `${source.file.replace(/^.*\/(?=torch(_npu)?\/)/, "")}:${source.line}`;
    const place = severity === "info" && inSource ? inSource : `${file}:${line}`;
    const also = inSource && place !== inSource ? colors.dim(` (${inSource})`) : "";
    out(`  ${place}: ${paints[severity](severity)}: ${message[language]}${also}\n`);
  }
}
