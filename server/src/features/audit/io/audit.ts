import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { say, UserError } from "../../../text/localized";
import type { Config } from "../../../workspace/config/config";
import { sourceAt } from "../../../workspace/files/neighbours";
import { readSource } from "../../../workspace/files/read";
import { pythonSource } from "../../../workspace/python";
import { shippedCatalog } from "../../api/io/tables";
import { settingsOf } from "../../check/io/check";
import { apisUnderTest, subjectsIn } from "../../pr/subjects";
import { type DryRunOptions, dryRun } from "../../run/io/dry-run";
import type { RunReport } from "../../run/io/run";
import { verdictNames } from "../../run/verdict";
import { listedDtypes, subjectsOf } from "../../scaffold/subject";
import type { ApiAudit, Mutant } from "../audit";
import { nameOf } from "../mutants";

export interface AuditOptions extends DryRunOptions {
  /** Names as a user types them. Default: those that a pull request of the file would name. */
  readonly apis?: readonly string[];
  /** Runs every test against every mutant, where the first failure would otherwise do. */
  readonly everyKiller?: boolean;
  /** Watches the calls, and tries no mutant. */
  readonly callsOnly?: boolean;
  /** A mutant is about to be tried. */
  onMutant?(done: number, total: number): void;
}

export interface AuditReport {
  /** The dry run, with every API as it is. */
  readonly run: RunReport;
  readonly apis: readonly ApiAudit[];
}

/** What python/probe/audit/trials.py writes. */
interface Answer extends Omit<ApiAudit, "dtypesNeverTried" | "mutants"> {
  readonly dtypesTried: readonly string[];
  readonly mutants: readonly Omit<Mutant, "name" | "killed">[];
}

async function apisIn(file: string, text: string, config: Config): Promise<string[]> {
  const { declared, tests } = subjectsIn(sourceAt(file, text), await settingsOf(config), shippedCatalog());
  const names = apisUnderTest(declared, [], tests).map(({ name }) => name);
  if (names.length > 0) return names;
  throw new UserError(
    say(
      "the file does not say which APIs it tests. Name them in its docstring, or with --api.",
      "无法确定该文件测试的是哪些 API。请在文档字符串中写明，或用 --api 指定。",
    ),
    "apis",
  );
}

/**
 * Dry-runs a file, and then runs it again with each mutant of its APIs. It executes the user's code, so the workspace
 * must be trusted. Throws a UserError if it is cancelled, or if no test passes.
 */
export async function auditFile(file: string, config: Config, options: AuditOptions = {}): Promise<AuditReport> {
  const report = await auditIfPassing(file, config, options);
  if (report.apis.length === 0) throw notAudited(report.run);
  return report;
}

/** The same, but a run that allows no audit comes back with no APIs. */
export async function auditIfPassing(file: string, config: Config, options: AuditOptions): Promise<AuditReport> {
  const { apis = [], everyKiller = false, callsOnly = false, onMutant, onOutput } = options;
  const text = options.text ?? readSource(file).text;
  const catalog = shippedCatalog();
  await settingsOf(config);
  const subjects = subjectsOf(catalog, apis.length > 0 ? apis : await apisIn(file, text, config));

  const folder = await mkdtemp(path.join(tmpdir(), "npukit-audit-"));
  const progress = new RegExp(`\\n?${path.basename(folder)} (\\d+) (\\d+)\\n?`, "g");
  try {
    const names = subjects.map(({ tested }) => tested.name);
    await writeFile(path.join(folder, "request.json"), JSON.stringify({ names, everyKiller, callsOnly }));
    const run = await dryRun(file, config, {
      ...options,
      plugin: { script: pythonSource("probe/audit/plugin.py"), argument: folder },
      onOutput(output: string): void {
        for (const [, done, total] of output.matchAll(progress)) onMutant?.(Number(done), Number(total));
        onOutput?.(output.replace(progress, ""));
      },
    });
    const written = await readFile(path.join(folder, "answer.json"), "utf8").catch(() => undefined);
    if (written === undefined || !run.results.some(({ status }) => status === "passed")) return { run, apis: [] };
    const answers: Answer[] = JSON.parse(written);
    // A docstring may name the private module that its API is in.
    const omitsModules = apis.length === 0 && answers.some(({ obstacle }) => obstacle !== "module");
    return {
      run,
      apis: subjects.flatMap(({ asked }, index) => {
        if (!answers[index] || (omitsModules && answers[index].obstacle === "module")) return [];
        const { dtypesTried, mutants, ...answer } = answers[index];
        const listed = dtypesTried.length > 0 ? listedDtypes(catalog, asked, config.release, config.hardware) : [];
        return {
          ...answer,
          api: asked.name,
          dtypesNeverTried: listed.filter((dtype) => !dtypesTried.includes(dtype)),
          mutants: mutants.map((each) => ({ name: nameOf(each), killed: each.killedBy.length > 0, ...each })),
        };
      }),
    };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

function notAudited({ verdict, detail }: RunReport): UserError {
  if (verdict === "cancelled") return new UserError(verdictNames.cancelled);
  if (verdict === "unavailable") return new UserError(detail);
  const { en, zh } = verdictNames[verdict];
  return new UserError(
    verdict === "passed"
      ? say(
          "the tests passed, but Python ended before the mutants were tried",
          "测试已通过，但 Python 在尝试变异体之前就退出了",
        )
      : say(
          `an audit needs tests that pass a dry run (${en}: ${detail.en})`,
          `审查需要能通过模拟运行的测试（${zh}：${detail.zh}）`,
        ),
  );
}
