export type TestStatus = "passed" | "failed" | "errored" | "skipped" | "expected-failure";

/** A test, or a fixture such as `setUpClass`, by the names that the run printed. */
export interface PrintedTest {
  /** Empty for a module's fixture. */
  readonly className: string;
  readonly name: string;
  /** Undefined if the run ended while the test ran. */
  readonly status: TestStatus | undefined;
  readonly skipReason: string | undefined;
  /** One for each failure: a test with subtests may have several. */
  readonly failures: readonly PrintedFailure[];
}

export interface PrintedFailure {
  /** As in `(dim=1)`. */
  readonly subtest: string | undefined;
  readonly traceback: string;
}

/** unittest's closing lines. */
export interface Summary {
  readonly ran: number;
  readonly skipped: number;
  readonly successful: boolean;
}

interface Entry {
  readonly className: string;
  readonly name: string;
  /** Every status word that was seen. The test's own output may hold such words too. */
  readonly claims: TestStatus[];
  readonly blocks: { kind: TestStatus; subtest: string | undefined; lines: string[] }[];
  skipReason?: string;
  unexpectedSuccess?: boolean;
}

// `test_a (__main__.Class)` up to Python 3.10, and `test_a (__main__.Class.test_a)` since; then a subtest's parameters.
const title =
  /(test(?:(?! \.\.\. ).){0,400}?|runTest|(?:setUp|tearDown)(?:Class|Module)) \((__main__|(?:__main__|[\w.]*test[\w.]*?)\.[^\s().]+)(?:\.\1)?\)(?: ([[(].*?[\])]))?(?: \.\.\. | \.\.\.$|$)/g;
// xmlrunner, which PyTorch and torch_npu use when they think they are in CI, adds times and says `skip`.
const statusWord =
  /(?:^|\.\.\. )(ok|FAIL|ERROR|expected failure|unexpected success|skip(?:: (.*?))?)(?: \([\d.]+s\))?$|skipped (['"].*['"])$/;
const blockHeader = /^(FAIL|ERROR|UNEXPECTED SUCCESS)(?: \[[\d.]+s\])?: /;
const statuses: Readonly<Record<string, TestStatus>> = {
  ok: "passed",
  FAIL: "failed",
  ERROR: "errored",
  "expected failure": "expected-failure",
  "unexpected success": "failed",
  "UNEXPECTED SUCCESS": "failed",
};
const doubleRule = "=".repeat(70);
const singleRule = "-".repeat(70);

/** Reads what `python file.py -v` prints, as it comes. The tests' own output may stand anywhere in it. */
export class OutputReader {
  summary: Summary | undefined;
  private readonly entries = new Map<string, Entry>();
  private current: Entry | undefined;
  private block: string[] | undefined;
  private ran: number | undefined;
  private previousLine = "";
  private pending = "";

  /** `onSettled` hears of a test that passed or was skipped, once the next one starts. Failures are told at the end. */
  constructor(private readonly onSettled: (test: PrintedTest) => void = (): void => {}) {}

  push(chunk: string): void {
    const lines = chunk.split("\n");
    lines[0] = this.pending + lines[0];
    this.pending = lines.pop() ?? "";
    // A test's title comes at its start, and the line's end only with its result.
    if (this.pending.endsWith(") ... ") && this.pending.search(title) >= 0) {
      lines.push(this.pending);
      this.pending = "";
    }
    for (const line of lines) this.readLine(line.replace(/\r$/, ""));
  }

  finish(): PrintedTest[] {
    this.push("\n");
    return [...this.entries.values()].map((entry) => describe(entry, this.summary !== undefined));
  }

  private readLine(line: string): void {
    const header = this.previousLine === doubleRule ? blockHeader.exec(line) : null;
    const ran = this.previousLine === singleRule ? /^Ran (\d+) tests? in /.exec(line) : null;
    this.previousLine = line;
    if (header) this.openBlock(line, statuses[header[1] ?? ""] ?? "errored");
    else if (ran) {
      this.ran = Number(ran[1]);
      this.block = undefined;
    } else if (this.block) this.block.push(line);
    else if (!this.readVerdict(line)) this.readProgress(line);
  }

  private readVerdict(line: string): boolean {
    const verdict = /^(OK|FAILED|NO TESTS RAN)(?: \((.*)\))?$/.exec(line);
    if (!verdict || this.ran === undefined) return false;
    const skipped = Number(/skipped=(\d+)/.exec(verdict[2] ?? "")?.[1] ?? 0);
    this.summary = { ran: this.ran, skipped, successful: verdict[1] !== "FAILED" };
    this.ran = undefined;
    return true;
  }

  private readProgress(line: string): void {
    // Up to Python 3.10, a test whose subtests failed prints no result, so the next title follows on its line.
    for (const match of line.matchAll(title)) {
      const entry = this.entryFor(match);
      const ended = this.current !== entry && this.current ? describe(this.current, false) : undefined;
      if (ended?.status && ended.status !== "failed" && ended.status !== "errored") this.onSettled(ended);
      this.current = entry;
      // An earlier summary was that of a suite which some test ran.
      this.summary = undefined;
    }
    const [, word = "", plainReason, quotedReason] = statusWord.exec(line) ?? [];
    if (!this.current || (word === "" && quotedReason === undefined)) return;
    this.current.claims.push(statuses[word] ?? "skipped");
    this.current.skipReason ??= plainReason ?? (quotedReason && unquote(quotedReason));
    this.current.unexpectedSuccess ||= word === "unexpected success";
  }

  private openBlock(line: string, kind: TestStatus): void {
    const [match] = line.matchAll(title);
    this.block = [];
    const entry = match ? this.entryFor(match) : this.entry("", line.replace(blockHeader, ""));
    entry.blocks.push({ kind, subtest: match?.[3], lines: this.block });
  }

  private entryFor([, printed = "", qualifier = ""]: RegExpMatchArray): Entry {
    const parts = qualifier.split(".");
    return this.entry(parts.length > 1 ? (parts.at(-1) ?? "") : "", printed);
  }

  private entry(className: string, name: string): Entry {
    const key = `${className}.${name}`;
    const entry = this.entries.get(key) ?? { className, name, claims: [], blocks: [] };
    this.entries.set(key, entry);
    return entry;
  }
}

function describe(entry: Entry, isComplete: boolean): PrintedTest {
  const { className, name, blocks } = entry;
  const status = statusOf(entry, isComplete);
  const printed = blocks.map(({ subtest, lines }) => ({ subtest, traceback: tracebackIn(lines) }));
  // An unexpected success has no traceback to say why it failed, and up to Python 3.10 no block either.
  const isBare = entry.unexpectedSuccess && printed.every(({ traceback }) => traceback === "");
  const failures = isBare ? [{ subtest: undefined, traceback: "unexpected success" }] : printed;
  return { className, name, status, failures, skipReason: status === "skipped" ? entry.skipReason : undefined };
}

/** A complete run lists every failure at its end, and that list cannot be confused with the tests' output. */
function statusOf({ claims, blocks, unexpectedSuccess }: Entry, isComplete: boolean): TestStatus | undefined {
  if (blocks.length > 0) return blocks.some(({ kind }) => kind === "errored") ? "errored" : "failed";
  if (unexpectedSuccess) return "failed";
  const isFailure = (claim: TestStatus): boolean => claim === "failed" || claim === "errored";
  if (!isComplete) return claims.find(isFailure) ?? claims[0];
  // The first, since up to Python 3.10 the skip of a whole class is a bare line after the test before it.
  return claims.find((claim) => !isFailure(claim)) ?? "passed";
}

/** Less the docstring and rule before it, and the rule after it. */
function tracebackIn(lines: readonly string[]): string {
  const body = lines.slice(lines.indexOf(singleRule) + 1);
  const end = body.findLastIndex((line) => line !== "" && line !== singleRule && line !== doubleRule);
  return body.slice(0, end + 1).join("\n");
}

/** Undoes Python's `repr`, as far as a reason for a skip needs. */
function unquote(quoted: string): string {
  return quoted.slice(1, -1).replace(/\\([\\'"nt])/g, (_, escaped: string) => ("nt".includes(escaped) ? " " : escaped));
}
