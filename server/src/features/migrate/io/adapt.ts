import { statSync } from "node:fs";
import path from "node:path";
import type { Settings } from "../../../engine/settings";
import { isTestName } from "../../../semantic/tests";
import { parseModule } from "../../../syntax/module";
import { lastPart } from "../../../text/dotted";
import { contains } from "../../../text/edits";
import { groupedBy } from "../../../text/grouping";
import { type Localized, say, sentences, UserError } from "../../../text/localized";
import { remembered } from "../../../text/remembered";
import type { Config } from "../../../workspace/config/config";
import { configIn } from "../../../workspace/config/load";
import { sourceAt } from "../../../workspace/files/neighbours";
import { type DiskFile, readSource } from "../../../workspace/files/read";
import { shippedCatalog } from "../../api/io/tables";
import { scoreOf } from "../../audit/audit";
import { auditIfPassing } from "../../audit/io/audit";
import { engineReady, settingsOf } from "../../check/io/check";
import { discoverTests, type TestId } from "../../run/discover";
import { dryRun } from "../../run/io/dry-run";
import { subjectsOf } from "../../scaffold/subject";
import { findTests, type SearchControl, type TestHit, type TestSearch } from "../../usage/io/find-tests";
import { UseFinder } from "../../usage/uses";
import { Adapter, type Candidate, seemsOnNpu, type TryOut } from "../adapt";
import { leftoversIn } from "../migrate";
import { idOf, isCalled, testsIn } from "../scope";
import type { VerifiedMigration } from "../verify";
import { type Way, wayNames } from "../ways";
import type { VerifyOptions } from "./verify";

type ConfigOf = (file: string) => Promise<Config>;

export interface AdaptOptions {
  /** A test or a class, in place of npukit's own choice. */
  readonly test?: string | undefined;
  /** Runs the user's code, so the workspace must be trusted. */
  readonly verify?: VerifyOptions | undefined;
  readonly search?: SearchControl;
  /** For the editor, whose settings go on top of a file's configuration. */
  readonly configOf?: ConfigOf;
}

export interface AdaptedTest {
  /** What was done, or why nothing was. */
  readonly summary: Localized;
  readonly runs: number;
  /** Undefined if no test uses the API directly. */
  readonly chosen?: {
    readonly source: DiskFile;
    readonly settings: Settings;
    readonly test: string;
    readonly way: Way["name"] | undefined;
    readonly migration: Omit<VerifiedMigration, "runs">;
  };
}

const bare = (name: string): string => name.toLowerCase().replaceAll("_", "");

/** The tests that use the API directly, those that say most about it first. */
async function candidatesIn(
  hits: readonly TestHit[],
  leaf: string,
  read: (file: string) => DiskFile,
  configOf: ConfigOf,
): Promise<Candidate[]> {
  const fileAt = remembered(async (file: string) => {
    const source = read(file);
    const tests = new Map(testsIn(parseModule(source.text)).map((test) => [idOf(test), test]));
    return {
      source,
      file: sourceAt(file, source.text),
      tests,
      settings: await settingsOf(await configOf(file)),
    };
  });
  const rated: { readonly candidate: Candidate; readonly score: number }[] = [];
  for (const uses of groupedBy(hits, ({ file, test }) => `${file} ${test}`).values()) {
    const [{ file: name, test: id = "" }] = uses;
    const { source, file, tests, settings } = await fileAt(name);
    const test = tests.get(id);
    if (!test) continue;
    const lines = source.text.slice(test.start, test.end).split("\n").length;
    const signs = [
      uses.some(({ asserted, mayRaise }) => asserted && !mayRaise),
      bare(test.name.id).includes(bare(leaf)),
      uses.some(({ device }) => device !== "none"),
      bare(`${path.basename(name)} ${id}`).includes(bare(leaf)),
      uses.some(({ device }) => device !== "skipped"),
    ];
    // Among equals, the test that spends most of its lines on the API.
    const score = signs.reduce((sum, sign) => 2 * sum + Number(sign), 0) + Math.min(uses.length / lines, 0.99);
    rated.push({ candidate: { path: name, file, settings, id, uses }, score });
  }
  const sorted = rated.sort((a, b) => b.score - a.score).map(({ candidate }) => candidate);
  // If PyTorch's tests need no patch, that is the answer.
  const done = sorted.slice(0, 20).filter(seemsOnNpu).slice(0, 2);
  return [...done, ...sorted.filter((each) => !done.includes(each))];
}

/** A test that a class inherits runs under that class's name. */
function selectionOf({ file }: Candidate, ids: readonly string[]): TestId[] {
  const module = parseModule(file.text);
  const classes = discoverTests(module, file.neighbours);
  return testsIn(module)
    .filter((test) => ids.includes(idOf(test)))
    .flatMap((test) => {
      const runners = classes.filter(({ tests }) => tests.some(({ nameSpan }) => contains(test.name, nameSpan)));
      const names = runners.length > 0 ? runners.map(({ name }) => name) : [idOf(test).split(".").at(-2) ?? ""];
      return names.map((className) => ({ className, test: test.name.id }));
    });
}

function noDirectTest(api: string, { refusals, unresolved, opInfo }: TestSearch): Localized {
  return sentences(
    say(
      `No test here uses ${api} directly, so there is none to adapt. Write a new test for it.`,
      `这里没有测试直接使用 ${api}，因此没有可适配的测试。请为它新建测试。`,
    ),
    opInfo === undefined
      ? undefined
      : say("PyTorch's OpInfo tests cover it on every device.", "PyTorch 的 OpInfo 测试会在每种设备上覆盖它。"),
    unresolved === 0
      ? undefined
      : say(
          `${unresolved} uses of that name are on values of unknown type, and were not counted.`,
          `另有 ${unresolved} 处同名用法的对象类型未知，未计入。`,
        ),
    refusals.length === 0
      ? undefined
      : say(`${refusals.length} files could not be read.`, `有 ${refusals.length} 个文件无法读取。`),
  );
}

/** Works out the smallest patch that puts an API on the NPU, in a test file or a PyTorch checkout. It writes nothing. */
export async function adaptTestOf(name: string, root: string, options: AdaptOptions = {}): Promise<AdaptedTest> {
  const { test, verify, configOf = (file: string): Promise<Config> => configIn(path.dirname(file)) } = options;
  await engineReady();
  const catalog = shippedCatalog();
  const api = subjectsOf(catalog, [name])[0]?.asked ?? catalog.lookUp(name);
  const suite = path.join(root, "test");
  const hasSuite =
    statSync(root, { throwIfNoEntry: false })?.isDirectory() && statSync(suite, { throwIfNoEntry: false });
  const search = await findTests(catalog, api, hasSuite ? suite : root, options.search);
  options.search?.signal?.throwIfAborted();
  const direct = search.hits.filter((hit) => hit.use === "direct" && isTestName(lastPart(hit.test ?? "")));
  const called =
    test === undefined
      ? undefined
      : isCalled(
          direct.map((hit) => hit.test ?? ""),
          test,
        );
  const hits = direct.filter((hit) => called?.(hit.test ?? "") ?? true);
  if (test !== undefined && hits.length === 0)
    throw new UserError(
      say(`no test that uses ${api.name} is named "${test}"`, `使用 ${api.name} 的测试中没有名为“${test}”的`),
    );

  let runs = 0;
  const tryOut: TryOut = async (candidate, text, ids, audit) => {
    const { onRun, ...running } = verify ?? {};
    onRun?.(++runs);
    const config = await configOf(candidate.path);
    const how = { ...running, text, select: selectionOf(candidate, ids) };
    const { run, apis } = audit
      ? await auditIfPassing(candidate.path, config, { ...how, apis: [api.name], callsOnly: audit === "calls" })
      : { run: await dryRun(candidate.path, config, how), apis: [] };
    if (run.verdict === "unavailable" || run.verdict === "cancelled") throw new UserError(run.detail);
    return { trial: run, audit: apis[0] };
  };
  // Each is read once, so that a write can tell if it has changed since.
  const read = remembered(readSource);
  const candidates = await candidatesIn(hits, lastPart(api.name), read, configOf);
  const result = await new Adapter(api.name, new UseFinder(catalog, api)).adapt(candidates, verify && tryOut);
  if (!result) return { summary: noDirectTest(api.name, search), runs };

  const { candidate, way, reason, verdict, audit } = result;
  const { file, settings, id } = candidate;
  const text = way?.text ?? file.text;
  const only = { strategy: "explicit", moveTensors: false, only: [id] } as const;
  const migration = {
    text,
    reason,
    tests: verdict ? [verdict] : [],
    leftovers: way ? leftoversIn({ ...file, text }, settings, only) : [],
  };
  const how = way && wayNames[way.name];
  const score = audit && scoreOf(audit);
  const summary = sentences(
    how ? say(`Adapted ${id}: ${how.en}.`, `已适配 ${id}：${how.zh}。`) : reason,
    score && say(`Its audit: ${score.en}.`, `审查结果：${score.zh}。`),
    verdict?.reason && say(`It is unproved: ${verdict.reason.en}`, `它未经证实：${verdict.reason.zh}`),
    way && !verify ? say("It has not been run.", "它尚未运行过。") : undefined,
  );
  return { summary, runs, chosen: { source: read(candidate.path), settings, test: id, way: way?.name, migration } };
}
