import path from "node:path";
import { fixSafely } from "../../engine/fix";
import type { Baseline } from "../../features/check/io/baseline";
import { FindingsCache } from "../../features/check/io/cache";
import { checkText, isPatch, settingsOf } from "../../features/check/io/check";
import { selectors } from "../../rules/registry";
import type { FileTree } from "../../semantic/files";
import { say, UserError } from "../../text/localized";
import { type ConfigLayer, withCommandLine } from "../../workspace/config/config";
import { decode, encode } from "../../workspace/files/encoding";
import { fileError, internalError } from "../../workspace/files/errors";
import { sourceAt } from "../../workspace/files/neighbours";
import { assertFolder, type DiskFile, readSource } from "../../workspace/files/read";
import { cachedSource, diskForOnePass } from "../../workspace/files/tree";
import type { ConfiguredFile } from "../../workspace/search";
import { unknownRule } from "../../workspace/suggest";
import { githubReporter } from "../report/github";
import { jsonReporter } from "../report/json";
import { Places } from "../report/places";
import type { Reporter } from "../report/reporter";
import { sarifReporter } from "../report/sarif";
import { Summary } from "../report/summary";
import { textReporter } from "../report/text";
import { forEachFile, isFolder, namedTarget, targetsOf } from "../targets";
import type { Terminal } from "../terminal";

const reporters = { text: textReporter, json: jsonReporter, github: githubReporter, sarif: sarifReporter };

export interface CheckOptions {
  readonly format: keyof typeof reporters;
  readonly select?: readonly string[];
  readonly extendSelect?: readonly string[];
  readonly ignore?: readonly string[];
  readonly fix?: boolean;
  readonly diff?: boolean;
  readonly changed?: string;
  readonly stdinFilename?: string;
  readonly upstream?: string;
  readonly forceExclude?: boolean;
  readonly cache?: boolean;
}

/** Where the texts come from, and where fixed ones go. */
interface Input {
  readonly targets: readonly ConfiguredFile[];
  read(file: string): Promise<DiskFile>;
  write(file: DiskFile, text: string): Promise<void>;
  /** Where the findings go. */
  readonly terminal: Terminal;
}

export async function check(paths: readonly string[], options: CheckOptions, terminal: Terminal): Promise<number> {
  for (const name of [options.select, options.extendSelect, options.ignore].flatMap((names) => names ?? [])) {
    if (!selectors.includes(name)) throw new UserError(unknownRule(name, selectors));
  }
  if (options.select?.length === 0) throw new UserError(unknownRule("", selectors));
  const piped = options.stdinFilename !== undefined || paths.includes("-");
  const input = await (piped ? pipedInput : diskInput)(paths, options, terminal);
  const baseline = options.changed === undefined ? undefined : await baselineFor(paths[0] ?? ".", options.changed);
  const reporter = options.diff ? undefined : reporters[options.format](input.terminal);
  const tree = diskForOnePass({ writes: options.fix });
  // A fix changes files in the middle of the pass.
  const cache = options.cache && !options.fix && !piped ? new FindingsCache(tree) : undefined;
  const run = { options, input, baseline, reporter, summary: new Summary(), tree, cache };

  const failures = await forEachFile(input.targets, terminal, (target) => checkOne(target, run));
  cache?.save();
  reporter?.finish?.(failures);
  if (options.format === "text" || options.format === "github") run.summary.print(terminal, failures.length);
  return failures.length > 0 ? 2 : Number(run.summary.fails);
}

interface Run {
  readonly options: CheckOptions;
  readonly input: Input;
  readonly baseline: Baseline | undefined;
  readonly reporter: Reporter | undefined;
  readonly summary: Summary;
  readonly tree: FileTree;
  readonly cache: FindingsCache | undefined;
}

async function checkOne(target: ConfiguredFile, run: Run): Promise<void> {
  const { options, input, baseline, reporter, summary, tree, cache } = run;
  const config = withCommandLine(target.config, options);
  const file = await input.read(target.path);
  let { text } = file;
  let unwritten: unknown;
  if (options.fix || options.diff) {
    const result = isPatch(file.path)
      ? { text, fixed: 0 }
      : fixSafely(sourceAt(file.path, text, tree), await settingsOf(config));
    if (options.diff) {
      if (result.text !== text) (await import("../diff")).printDiff(file, result.text, input.terminal);
    } else {
      try {
        await input.write(file, result.text);
        if (result.text !== text) summary.addFixes(result.fixed);
        text = result.text;
      } catch (error) {
        // The faults are still in the file, so they are reported first.
        unwritten = error;
      }
    }
  }
  const report = await (cache?.check(file.path, text, config) ?? checkText(file.path, text, config, tree));
  const findings = (await baseline?.newAmong(report.findings, file.path, text, config)) ?? report.findings;
  summary.addFindings(findings);
  if (findings.length > 0) reporter?.add({ path: file.path, places: new Places(text), findings });
  const line = report.unreadableLine?.();
  if (line !== undefined) {
    summary.addUnreadable();
    const notice = say(
      `line ${line} does not parse, so a fault may be missed; look there for a syntax error`,
      `第 ${line} 行无法解析，可能漏掉问题；请检查那里是否有语法错误`,
    );
    input.terminal.err(`npukit: ${fileError(file.path, notice).text[input.terminal.language]}\n`);
  }
  if (unwritten) throw unwritten;
  const [broken] = report.failures;
  if (broken) {
    const { en, zh } = internalError(broken.error);
    throw new UserError(say(`rule ${broken.rule}: ${en}`, `规则 ${broken.rule}：${zh}`));
  }
}

function overridesOf({ upstream }: CheckOptions): ConfigLayer {
  if (upstream === undefined) return {};
  assertFolder(upstream);
  return { upstream: path.resolve(upstream) };
}

async function diskInput(paths: readonly string[], options: CheckOptions, terminal: Terminal): Promise<Input> {
  return {
    targets: await targetsOf(paths.length > 0 ? paths : ["."], overridesOf(options), options.forceExclude),
    terminal,
    read: async (file: string): Promise<DiskFile> => cachedSource(file) ?? readSource(file),
    async write(file: DiskFile, text: string): Promise<void> {
      if (text !== file.text) await (await import("../../workspace/files/write")).replaceSource(file, text);
    },
  };
}

/** With `--fix` the result is the text, so the findings that are left go to stderr. */
async function pipedInput(paths: readonly string[], options: CheckOptions, terminal: Terminal): Promise<Input> {
  if (paths.some((each) => each !== "-")) {
    throw new UserError(say("paths cannot be checked together with standard input", "不能同时检查标准输入和路径"));
  }
  const name = path.resolve(options.stdinFilename ?? "stdin.py");
  const toStderr = (text: string | Uint8Array): void => terminal.err(text.toString());
  const targets = await namedTarget(name, overridesOf(options), options.forceExclude);
  const bytes = Buffer.concat(await process.stdin.toArray());
  const printsText = options.fix && !options.diff;
  // The caller puts the output in place of its text, so a skipped text must come back too.
  if (printsText && targets.length === 0) terminal.out(bytes);
  return {
    targets,
    terminal: printsText ? { ...terminal, out: toStderr } : terminal,
    read: async (): Promise<DiskFile> => ({ path: name, ...decode(bytes) }),
    write: async (file: DiskFile, text: string): Promise<void> => terminal.out(encode(text, file.encoding)),
  };
}

async function baselineFor(firstPath: string, ref: string): Promise<Baseline> {
  const { Baseline } = await import("../../features/check/io/baseline");
  return new Baseline(path.resolve(isFolder(firstPath) ? firstPath : path.dirname(firstPath)), ref);
}
