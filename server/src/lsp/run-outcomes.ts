import type { TestId } from "../features/run/discover";
import type { RunReport } from "../features/run/io/run";
import { remarksOn } from "../features/run/remarks";
import { concerns, type Failure, type TestResult } from "../features/run/results";
import { verdictNames } from "../features/run/verdict";
import type { TestName, TestOutcome } from "../protocol";
import { type Language, say } from "../text/localized";

type Method = Required<TestName>;
type Note = TestOutcome["notes"][number];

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
    if (current && this.statusOf(current) === "passed") this.send({ name: current, status: "passed", notes: [] });
    this.current = undefined;
  }

  onResult(result: TestResult): void {
    this.told.add(result);
    const methods = [...this.results.keys()].filter((method) => concerns(result, method));
    for (const method of methods) this.results.get(method)?.push(result);
    this.current = methods[0];
    const { status, name, failures } = result;
    if (status !== "failed" && status !== "errored") return;
    for (const method of methods.length > 0 ? methods : [undefined]) {
      const notes = failures.map((failure) => this.noteOn(failure, name === method?.test ? undefined : name));
      this.send({ name: method, status: method ? status : "errored", notes });
    }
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
      const isCutShort = results.length === 0 || (name === this.current && this.statusOf(name) === "passed");
      if (isCancelled && isCutShort) continue;
      if (isMishap && this.told.size === 0) {
        this.send({ name, status: "errored", notes: [mishap], label: dryRun ? this.labelOf([]) : undefined });
      } else if (results.length === 0) {
        this.send({ name, status: "skipped", notes: [{ text: didNotRun }], label: this.labelOf([didNotRun]) });
      } else {
        const status = this.statusOf(name);
        const remarks = remarksOn(results).map((remark) => remark[language]);
        const reasons = status === "skipped" ? [...new Set(results.flatMap(({ skipReason }) => skipReason ?? []))] : [];
        const label = remarks.length > 0 || dryRun ? this.labelOf(remarks) : undefined;
        this.send({ name, status, notes: reasons.map((text) => ({ text })), label });
      }
    }
    const isOnEachTest = this.told.size === 0 && this.results.size > 0;
    if (isMishap && !isOnEachTest) this.send({ name: undefined, status: "errored", notes: [mishap] });
    if (dryRun) this.send({ name: undefined, status: "skipped", notes: [], label: this.labelOf([]) });
  }

  /** Over all the tests generated from it. One that was not modelled leaves it without a verdict. */
  private statusOf(method: Method): TestOutcome["status"] {
    const statuses = new Set(this.results.get(method)?.map(({ status }) => status));
    if (statuses.has("errored")) return "errored";
    if (statuses.has("failed")) return "failed";
    return statuses.has("passed") && !statuses.has("not-modelled") ? "passed" : "skipped";
  }

  private labelOf(remarks: readonly string[]): string {
    return `[${this.place}] ${remarks.join("; ")}`.trim();
  }

  private noteOn({ line, message, traceback, subtest }: Failure, name?: string): Note {
    const text = `[${[this.place, name, subtest].filter(Boolean).join(" ")}] ${message}\n\n${traceback}`;
    return { text: text.trimEnd(), line: line === undefined ? undefined : line - 1 };
  }
}
