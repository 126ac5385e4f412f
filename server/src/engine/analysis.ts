import { deviceCues } from "../devices/cues";
import type { SourceFile } from "../devices/neighbours";
import { trace } from "../devices/trace";
import { parseModule } from "../python/module";
import type { RuleContext } from "../rules/rule";
import { refuseIfTooLarge } from "./limits";
import { rulesFor } from "./selection";
import type { Settings } from "./settings";

export type Analysis = RuleContext;

/** The last analysis of each file, since the editor asks about one version again and again. */
const latest = new WeakMap<
  SourceFile,
  { readonly settings: Settings; readonly key: string; readonly analysis: Analysis }
>();

/**
 * Parses a file and follows it as an NPU host would run it. The flow has the functions that the selected rules need
 * or, with `cues`, those that have to do with devices or with that pattern.
 */
export function analyze(file: SourceFile, settings: Settings, cues?: RegExp): Analysis {
  const key = String(cues);
  const known = latest.get(file);
  if (known?.settings === settings && known.key === key) return known.analysis;
  refuseIfTooLarge(file.text);
  const module = known?.analysis.module ?? parseModule(file.text);
  const { neighbours } = file;
  const ruleCues = cues ? undefined : cuesFor(settings);
  const flow = trace(module, {
    neighbours,
    transferIsOn: settings.transfer === "on",
    cues: cues ? [deviceCues, cues] : ruleCues,
    needsNames: ruleCues === undefined,
  });
  const analysis = { module, flow, neighbours, unsupported: settings.unsupported };
  latest.set(file, { settings, key, analysis });
  return analysis;
}

function cuesFor(settings: Settings): RegExp[] | undefined {
  const lists = rulesFor(settings).map((rule) => rule.cues);
  return lists.every((list) => list !== undefined) ? [...new Set(lists.flat())] : undefined;
}
