import type { AnalyzedFile } from "../analysis/file";
import type { Memo } from "../analysis/parts";
import { type Trace, trace } from "../analysis/trace";
import { releaseNamed } from "../facts/releases";
import { transferVariable } from "../facts/transfer";
import type { SourceFile } from "../semantic/project";
import type { Module } from "../syntax/ast";
import { refuseIfTooLarge } from "../syntax/limits";
import { parseModule } from "../syntax/module";
import { finish } from "../text/task";
import type { Settings } from "./settings";

export type Analysis = AnalyzedFile;

/** What is known of one version of a file. The editor asks about each again and again. */
interface Known {
  /** The installation that it was analysed for, as JSON. */
  readonly key: string;
  readonly memo: Memo;
  /** Absent until this version itself has been analysed. */
  readonly own?: Pick<Trace, "flow"> & { readonly module: Module };
}

const known = new WeakMap<SourceFile, Known>();

/** Lets the next version of a file reuse what still stands of this one's analysis. Its neighbours must be the same. */
export function carryOver(file: SourceFile, next: SourceFile): void {
  const last = known.get(file);
  if (last) known.set(next, { key: last.key, memo: last.memo });
}

/** Parses a file and follows it as an NPU host would run it. Throws a UserError for one past the limits. */
export function analyze(file: SourceFile, settings: Settings): Analysis {
  const { text, neighbours } = file;
  const { transfer, adaptors, hardware, unsupported, isMigration = false } = settings;
  const release = releaseNamed(settings.release);
  const readsVariable = !release?.lacks.has(transferVariable);
  const installation = { transferIsSetOutside: transfer === "on", readsVariable, adaptors, isMigration };
  const key = JSON.stringify(installation);
  const last = known.get(file)?.key === key ? known.get(file) : undefined;
  let own = last?.own;
  if (!own) {
    refuseIfTooLarge(text);
    const module = parseModule(text);
    const { flow, memo } = finish(trace({ module, neighbours }, installation, last?.memo));
    own = { module, flow };
    known.set(file, { key, memo, own });
  }
  return { ...own, neighbours, unsupported, release, hardware, backends: settings.backends };
}
