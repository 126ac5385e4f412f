import type { MethodId, TestId } from "../features/run/discover";
import type { RunReport } from "../features/run/io/run";
import { remarksOn } from "../features/run/remarks";
import { concerns, type Failure, type TestResult } from "../features/run/results";
import { verdictNames } from "../features/run/verdict";
import type { TestName, TestOutcome } from "../protocol";
import { type Language, say } from "../text/localized";

type Method = MethodId;
type Note = TestOutcome["notes"][number];

function isGenerated({ source, name }: TestResult): boolean {
  return source?.test !== undefined && source.test !== name;
}

/** By the names that device-generic and parametrized tests get: `TestAddNPU`, `test_add_npu`, `test_add[npu]`. */
function isForNpu({ className, name, source }: TestResult): boolean {
  const added = `${className.slice(source?.className.length)} ${name.slice(source?.test?.length)}`;
  return /(?<![a-z])(npu|privateuse1)(?![a-z])/i.test(added);
}

/** Over all the tests of one method. It has no verdict if one was not modelled, or if it passed only off the NPU. */
function statusOver(results: readonly TestResult[]): TestOutcome["status"] {
  const has = (wanted: string, among = results): boolean => among.some(({ status }) => status === wanted);
  if (has("errored")) return "errored";
  if (has("failed")) return "failed";
  const forNpu = results.filter(isForNpu);
  return has("passed", forNpu.length > 0 ? forNpu : results) && !has("not-modelled") ? "passed" : "skipped";
}

/**
 * Turns one environment's results into the outcomes of methods, as they come, so that they outlast a cancelled run.
 * A test that gave no result never counts as passed, and a failure that is no test's own goes to the file.
 */
export class Outcomes {
  private readonly results = new Map<Method, TestResult[]>();
  private readonly told = new Set<TestResult>();
  /** A method whose next generated test may still fail. */
  private current: Method | undefined;

  constructor(
    wanted: readonly Method[],
    private readonly place: string,
    private readonly language: Language,
    private readonly send: (outcome: TestOutcome) => void,
  ) {
    for (const method of wanted) this.results.set(method, []);
  }

  onStart(source: TestId | undefined): void {
    const { current } = this;
    if (current?.className === source?.className && current?.test === source?.test) return;
    // A device-generic method comes round again for each device, so only the end of the run can pass it.
    const isOver = current && this.generatedFrom(current).length === 0;
    if (isOver && this.statusOf(current) === "passed") this.send({ name: current, status: "passed", notes: [] });
    this.current = undefined;
  }

  onResult(result: TestResult): void {
    this.told.add(result);
    const methods = [...this.results.keys()].filter((method) => concerns(result, method));
    for (const method of methods) this.results.get(method)?.push(result);
    this.current = methods[0];
    const { status, name, failures } = result;
    if (status !== "failed" && status !== "errored") return;
    for (const method of methods) {
      const notes = failures.map((failure) => this.noteOn(failure, name === method.test ? undefined : name));
      this.send({ name: isGenerated(result) ? { ...method, generated: name } : method, status, notes });
    }
    if (methods.length > 0) return;
    const owner = result.source && { className: result.source.className };
    this.send({ name: owner, status: "errored", notes: failures.map((failure) => this.noteOn(failure, name)) });
  }

  finish(report: RunReport): void {
    const { verdict, detail, crash, dryRun } = report;
    for (const result of report.results) if (!this.told.has(result)) this.onResult(result);
    const { language } = this;
    const isCancelled = verdict === "cancelled";
    const isMishap =
      !isCancelled && !["passed", "failed", "all-skipped", "expected-failure", "not-modelled"].includes(verdict);
    const summary = `${verdictNames[verdict][language]}: ${detail[language]}`;
    const mishap = crash ? this.noteOn(crash) : { text: `[${this.place}] ${summary}` };
    const didNotRun =
      verdict === "not-modelled" && this.told.size === 0 ? summary : say("it did not run", "未被运行")[language];

    for (const [name, results] of this.results) {
      const mayGoOn = name === this.current || this.generatedFrom(name).length > 0;
      const isCutShort = results.length === 0 || (mayGoOn && this.statusOf(name) === "passed");
      if (isCancelled && isCutShort) continue;
      if (isMishap && this.told.size === 0) {
        this.send({ name, status: "errored", notes: [mishap], label: dryRun ? this.labelOf([]) : undefined });
      } else if (results.length === 0) {
        this.send({ name, status: "skipped", notes: [{ text: didNotRun }], label: this.labelOf([didNotRun]) });
      } else {
        // After a crash, the tests that were still to be generated from it are unknown.
        const isInDoubt = isMishap && this.generatedFrom(name).length > 0;
        const status = isInDoubt && this.statusOf(name) === "passed" ? "skipped" : this.statusOf(name);
        for (const result of this.generatedFrom(name)) {
          // VS Code gives a method the best of its children's states, so a pass there would hide the skip.
          const isHeld = status === "skipped" && result.status === "passed";
          const remarks = isHeld ? [say("passed, but other cases did not", "已通过，但其他用例未通过")[language]] : [];
          this.conclude(
            { ...name, generated: result.name },
            isHeld ? status : statusOver([result]),
            [result],
            dryRun,
            remarks,
          );
        }
        this.conclude(name, status, results, dryRun);
      }
    }
    const isOnEachTest = this.told.size === 0 && this.results.size > 0;
    if (isMishap && !isOnEachTest) this.send({ name: undefined, status: "errored", notes: [mishap] });
    if (dryRun) this.send({ name: undefined, status: "skipped", notes: [], label: this.labelOf([]) });
  }

  private conclude(
    name: TestName,
    status: TestOutcome["status"],
    results: readonly TestResult[],
    isDry: boolean | undefined,
    more: readonly string[] = [],
  ): void {
    const remarks = [...more, ...remarksOn(results).map((remark) => remark[this.language])];
    const reasons = status === "skipped" ? [...new Set(results.flatMap(({ skipReason }) => skipReason ?? []))] : [];
    const label = remarks.length > 0 || isDry ? this.labelOf(remarks) : undefined;
    this.send({ name, status, notes: reasons.map((text) => ({ text })), label });
  }

  private generatedFrom(method: Method): TestResult[] {
    return this.results.get(method)?.filter(isGenerated) ?? [];
  }

  private statusOf(method: Method): TestOutcome["status"] {
    return statusOver(this.results.get(method) ?? []);
  }

  private labelOf(remarks: readonly string[]): string {
    return `[${this.place}] ${remarks.join("; ")}`.trim();
  }

  private noteOn({ line, message, traceback, subtest }: Failure, name?: string): Note {
    const text = `[${[this.place, name, subtest].filter(Boolean).join(" ")}] ${message}\n\n${traceback}`;
    return { text: text.trimEnd(), line: line === undefined ? undefined : line - 1 };
  }
}
