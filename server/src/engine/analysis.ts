import type { AnalyzedFile } from "../analysis/file";
import type { Memo } from "../analysis/parts";
import type { Installation } from "../analysis/process/process";
import { type Trace, trace } from "../analysis/trace";
import { branchOf, releaseNamed } from "../facts/releases";
import { transferVariable } from "../facts/transfer";
import type { Source, SourceFile } from "../semantic/project";
import { isTest } from "../semantic/tests";
import type { FunctionDefinition, Module, Node } from "../syntax/ast";
import { refuseIfTooLarge } from "../syntax/limits";
import { parseModule } from "../syntax/module";
import { nodeAt } from "../syntax/walk";
import { wordPattern } from "../syntax/words";
import { finish, shared, type Task } from "../text/task";
import type { Settings } from "./settings";

export type Analysis = AnalyzedFile;

/** One version of a file, under one installation. The editor asks about each again and again. */
class Subject {
  private readonly source: Source;
  readonly whole: () => Task<Trace>;
  /** The run of just what leads to the last place that was asked about. */
  private focused: { readonly test: Node | undefined; readonly trace: () => Task<Trace> } | undefined;

  constructor(
    private readonly file: SourceFile,
    private readonly installation: Installation,
    readonly key: string,
  ) {
    refuseIfTooLarge(file.text);
    this.source = { module: parseModule(file.text), neighbours: file.neighbours };
    this.whole = shared(this.tracing());
  }

  /** All that runs at an offset. Nothing else calls a test or the top level, so the rest of the file can wait. */
  *at(offset: number): Task<Trace> {
    const { module } = this.source;
    const around = ancestors(nodeAt(module, { start: offset, end: offset }));
    const test = around.findLast((node) => node.kind === "function" || node.kind === "lambda");
    if (test && !(test.kind === "function" && isTest(test) && !isReferredTo(module, test))) return yield* this.all();
    if (!this.focused || this.focused.test !== test)
      this.focused = { test, trace: shared(trace(this.source, this.installation, { only: test ? [test] : [] })) };
    return yield* this.focused.trace();
  }

  *all(): Task<Trace> {
    const whole = yield* this.whole();
    yield* whole.runAll();
    return whole;
  }

  analysisOf({ flow }: Trace, { hardware, unsupported, backends, release }: Settings): Analysis {
    return {
      ...this.source,
      flow,
      unsupported,
      release: releaseNamed(release),
      branch: branchOf(release),
      hardware,
      backends,
    };
  }

  private *tracing(): Task<Trace> {
    const { file, key } = this;
    const earlier = memos.get(file);
    const whole = yield* trace(this.source, this.installation, {
      earlier: earlier?.key === key ? earlier.memo : undefined,
    });
    memos.set(file, { key, memo: whole.memo });
    return whole;
  }
}

function ancestors(node: Node | undefined): Node[] {
  return node ? [node, ...ancestors(node.parent)] : [];
}

function isReferredTo({ text }: Module, { name }: FunctionDefinition): boolean {
  return new RegExp(`(?<!\\bdef\\s+)${wordPattern([name.id]).source}`).test(text);
}

const subjects = new WeakMap<SourceFile, Subject>();
/** From the last version whose analysis was finished, with the installation that it was for. */
const memos = new WeakMap<SourceFile, { readonly key: string; readonly memo: Memo }>();

/** Lets the next version of a file reuse what still stands of this one's analysis. Its neighbours must be the same. */
export function carryOver(file: SourceFile, next: SourceFile): void {
  const memo = memos.get(file);
  if (memo) memos.set(next, memo);
}

function subjectOf(file: SourceFile, { transfer, adaptors, release }: Settings): Subject {
  const readsVariable = !releaseNamed(release)?.lacks.has(transferVariable);
  const installation = { transferIsSetOutside: transfer === "on", readsVariable, adaptors };
  const key = JSON.stringify(installation);
  const last = subjects.get(file);
  const subject = last?.key === key ? last : new Subject(file, installation, key);
  subjects.set(file, subject);
  return subject;
}

/** Parses a file and follows it as an NPU host would run it. Throws a UserError for one past the limits. */
export function* analyzing(file: SourceFile, settings: Settings): Task<Analysis> {
  const subject = subjectOf(file, settings);
  return subject.analysisOf(yield* subject.whole(), settings);
}

export function analyze(file: SourceFile, settings: Settings): Analysis {
  return finish(analyzing(file, settings));
}

/** For reading the events at an offset or, with none, everywhere. Those of other places may be missing. */
export function* analyzingAt(file: SourceFile, settings: Settings, offset?: number): Task<Analysis> {
  const subject = subjectOf(file, settings);
  return subject.analysisOf(yield* offset === undefined ? subject.all() : subject.at(offset), settings);
}
