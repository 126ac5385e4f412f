import { deviceCues } from "../analysis/cues";
import type { AnalyzedFile } from "../analysis/file";
import type { SourceFile } from "../analysis/neighbours";
import { Trace, type TraceOptions } from "../analysis/trace";
import type { FunctionDefinition, Module } from "../syntax/ast";
import { parseModule } from "../syntax/module";
import { reviseModule } from "../syntax/revise";
import { refuseIfTooLarge } from "./limits";
import type { Settings } from "./settings";

export type Analysis = AnalyzedFile;

interface Traced {
  /** The options that it was made with. */
  readonly key: string;
  readonly trace: Trace;
}

/** What is known of one version of a file, since the editor asks about it again and again. */
interface Memory {
  readonly module: Module;
  /** How many edits the tree has been through. */
  readonly revisions: number;
  /** The one function in which it differs from the version before, whose trace for the rules is `earlier`. */
  readonly edited?: FunctionDefinition;
  earlier?: Traced | undefined;
  forRules?: Traced;
  forCues?: Traced;
}

const memories = new WeakMap<SourceFile, Memory>();

/** A revised tree holds on to pieces of its old texts, so now and then it is made anew. */
const maxRevisions = 100;

/**
 * Lets the next version of a file, among the same neighbours, start from what is known of this one. An analysis that
 * was given out for this one is then no longer valid.
 */
export function carryOver(file: SourceFile, next: SourceFile): void {
  const memory = memories.get(file);
  memories.delete(file);
  if (memory) memories.set(next, memory);
}

/**
 * Parses a file and follows it as an NPU host would run it. The flow has the functions that the selected rules need
 * or, with `cues`, those that have to do with devices or with that pattern.
 */
export function analyze(file: SourceFile, settings: Settings, cues?: RegExp): Analysis {
  const memory = memoryOf(file);
  const { neighbours } = file;
  const wanted = cues ? [deviceCues, cues] : undefined;
  const transferIsOn = settings.transfer === "on";
  const options = { neighbours, transferIsOn, cues: wanted, needsNames: cues !== undefined || wanted === undefined };
  const key = [transferIsOn, wanted ?? "all"].join();
  const slot = cues ? "forCues" : "forRules";
  let traced = memory[slot];
  if (traced?.key !== key) {
    traced = { key, trace: cues ? new Trace(memory.module, options) : traceForRules(memory, key, options) };
    memory[slot] = traced;
  }
  return { module: memory.module, flow: traced.trace.flow, neighbours, unsupported: settings.unsupported };
}

function memoryOf(file: SourceFile): Memory {
  const { text } = file;
  const known = memories.get(file);
  if (known?.module.text === text) return known;
  refuseIfTooLarge(text);
  const edited = known && known.revisions < maxRevisions ? reviseModule(known.module, text) : undefined;
  const memory: Memory =
    known && edited
      ? { module: known.module, revisions: known.revisions + 1, edited, earlier: known.forRules }
      : { module: parseModule(text), revisions: 0 };
  memories.set(file, memory);
  return memory;
}

function traceForRules(memory: Memory, key: string, options: TraceOptions): Trace {
  const { module, edited, earlier } = memory;
  memory.earlier = undefined;
  if (edited && earlier?.key === key && earlier.trace.rerun(edited)) return earlier.trace;
  // The next keystroke will most likely be in the same test, which must have run if it is to run again.
  return new Trace(module, options, edited);
}
