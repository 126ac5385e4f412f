import type { Doubt } from "./doubts";
import type { Seen } from "./observation";

export type TestStatus = "passed" | "failed" | "errored" | "skipped" | "expected-failure" | "not-modelled";

export interface ReportedFailure {
  /** The exception and its message. */
  readonly message: string;
  readonly traceback: string;
  /** Its frames in the test file, outermost first, counted from 1. */
  readonly lines: readonly number[];
  /** As in `(dim=1)`. */
  readonly subtest?: string | null;
}

/** A test, or a fixture such as `setUpClass`, by the names that it ran under. */
export interface ReportedName {
  /** Empty for a module's fixture, and for a function that pytest runs. */
  readonly className: string;
  readonly name: string;
  /** The method of the file that it was generated from. */
  readonly method: string | null;
}

/** What a test did on the stand-in. Operators are named as `aten::add`. */
export interface DeviceUse {
  readonly npuOperators: readonly string[];
  /** The operators that a real NPU would hand back to the CPU. */
  readonly cpuFallbacks: readonly string[];
  /** What it used that the stand-in does not model. */
  readonly notModelled: readonly string[];
  /** torch_npu's own operators whose arguments and shapes were checked. Their values are made up. */
  readonly shapesChecked: readonly string[];
  /** Also by a stream, a storage, or a tensor that a fixture made. */
  readonly touchedNpu: boolean;
}

export interface ReportedTest extends ReportedName {
  readonly status: TestStatus;
  readonly failures: readonly ReportedFailure[];
  readonly skipReason: string | null;
  readonly skippedSubtests: readonly { readonly subtest: string; readonly reason: string }[];
  /** Outside a dry run, only `touchedNpu`, and only where torch_npu was loaded. */
  readonly device: Partial<DeviceUse> | null;
  readonly doubts: readonly Doubt[];
}

/** An exception that no test raised, such as one of an import. */
export interface ReportedCrash {
  readonly failure: ReportedFailure;
  readonly notModelled: readonly string[];
  /** The module that was not found. */
  readonly missing: string | null;
  /** The `conftest.py` that was being imported, from the project's root. */
  readonly conftest: string | null;
}

/** What python/reporter sends. `ready` says that it was loaded, and `begin` and `end` enclose a suite. */
export type ReporterEvent =
  | { readonly kind: "ready" | "begin" | "end" | "no-pytest" }
  | ({ readonly kind: "seen" } & Seen)
  | ({ readonly kind: "start" } & ReportedName)
  | ({ readonly kind: "result" } & ReportedTest)
  | ({ readonly kind: "crash" } & ReportedCrash);

/** How far a run came, by its events. A launcher such as torchrun may start several Pythons that report. */
export class Progress {
  crash: ReportedCrash | undefined;
  /** A wrapper that rewrites the output has spoilt an event, which may have been a failure. */
  isDamaged = false;
  readonly seen: Seen[] = [];
  private readonly kinds: ReporterEvent["kind"][] = [];
  private readonly running = new Map<string, ReportedName>();
  private readonly parts = new Map<string, string>();

  /** Takes a line of `PID TEXT`. A long event comes in parts, and is given with its last. */
  read(line: string, isLast: boolean): ReporterEvent | undefined {
    const space = line.indexOf(" ");
    const pid = line.slice(0, space);
    const text = (this.parts.get(pid) ?? "") + line.slice(space + 1);
    this.parts.set(pid, isLast ? "" : text);
    if (!isLast) return undefined;
    let event: ReporterEvent;
    try {
      event = JSON.parse(text);
    } catch {
      this.isDamaged = true;
      return undefined;
    }
    if (event.kind === "start") this.running.set(pid, event);
    else if (event.kind === "result") this.running.delete(pid);
    else if (event.kind === "crash") this.crash ??= event;
    else if (event.kind === "seen") this.seen.push(event);
    else this.kinds.push(event.kind);
    return event;
  }

  count(kind: "ready" | "begin" | "end" | "no-pytest"): number {
    return this.kinds.filter((each) => each === kind).length;
  }

  /** The tests that started and gave no result. */
  unfinished(): ReportedName[] {
    return [...this.running.values()];
  }
}
