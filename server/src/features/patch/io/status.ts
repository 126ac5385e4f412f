import { setImmediate } from "node:timers/promises";
import { Lines } from "../../../text/lines";
import { type Localized, say, UserError } from "../../../text/localized";
import { fileError } from "../../../workspace/files/errors";
import { assertFolder } from "../../../workspace/files/read";
import { applyHunks } from "../apply";
import { faultsOf } from "../faults";
import type { FilePatch } from "../parse";
import { hunkLineNumbers } from "./apply";
import { patchFilesIn, readPatch, type StoredPatch } from "./store";
import { pristineText } from "./upstream";

/** From best to worst. `patch -p1` succeeds in the first two. */
export const patchStates = ["applies", "fuzzy", "conflicts", "missing", "malformed"] as const;
export type PatchState = (typeof patchStates)[number];

export const patchStateNames: Readonly<Record<PatchState, Localized>> = {
  applies: say("applies", "可应用"),
  fuzzy: say("fuzzy", "需模糊匹配"),
  conflicts: say("conflicts", "冲突"),
  missing: say("missing", "缺少文件"),
  malformed: say("malformed", "格式错误"),
};

interface Verdict {
  readonly state: PatchState;
  readonly detail?: Localized;
}

export interface PatchStatus extends Verdict {
  /** The patch's absolute path. */
  readonly patch: string;
  readonly applies: boolean;
}

export interface StatusOptions {
  readonly signal?: AbortSignal;
  onProgress?(done: number, total: number): void;
}

/** Whether each patch of a torch_npu checkout applies to a PyTorch checkout's HEAD. Neither is changed. */
export async function statusOfPatches(
  checkout: string,
  upstream: string,
  { signal, onProgress }: StatusOptions = {},
): Promise<PatchStatus[]> {
  assertFolder(upstream);
  const files = patchFilesIn(checkout);
  if (files.length === 0)
    throw fileError(checkout, say("it has no patch under test_upstream", "test_upstream 下没有补丁"));
  const statuses: PatchStatus[] = [];
  for (const file of files) {
    await setImmediate(undefined, { signal });
    const verdict = verdictOn(checkout, file, upstream);
    statuses.push({ patch: file, applies: verdict.state === "applies" || verdict.state === "fuzzy", ...verdict });
    onProgress?.(statuses.length, files.length);
  }
  return statuses;
}

function verdictOn(checkout: string, file: string, upstream: string): Verdict {
  try {
    const stored = readPatch(checkout, file);
    const fault = faultsOf(stored.patch, stored.text, stored.place).find(({ fatal }) => fatal);
    if (fault) {
      const line = new Lines(stored.text).positionAt(fault.start).line + 1;
      return {
        state: "malformed",
        detail: say(`line ${line}: ${fault.message.en}`, `第 ${line} 行：${fault.message.zh}`),
      };
    }
    const verdicts = stored.patch.files.map((section) => verdictOnSection(stored, section, upstream));
    const rank = ({ state }: Verdict): number => patchStates.indexOf(state);
    return verdicts.sort((a, b) => rank(b) - rank(a))[0] ?? { state: "applies" };
  } catch (error) {
    if (error instanceof UserError) return { state: "malformed", detail: error.text };
    throw error;
  }
}

function verdictOnSection(stored: StoredPatch, { path, change, hunks }: FilePatch, upstream: string): Verdict {
  const original = pristineText(upstream, path);
  if (change === "create") {
    const exists = original !== undefined && original !== applyHunks("", hunks).text;
    return exists
      ? { state: "conflicts", detail: say(`${path} exists already`, `${path} 已存在`) }
      : { state: "applies" };
  }
  if (original === undefined) return { state: "missing", detail: say(`upstream has no ${path}`, `上游没有 ${path}`) };
  const { placed, rejected } = applyHunks(original, hunks);
  const troubled = rejected.length > 0 ? rejected : placed.filter(({ fuzz }) => fuzz > 0).map(({ hunk }) => hunk);
  if (troubled.length === 0) return { state: "applies" };
  const lines = hunkLineNumbers(stored, troubled);
  const detail = say(
    `${troubled.length} of ${hunks.length} hunks, at line ${lines}`,
    `${hunks.length} 个补丁块中的 ${troubled.length} 个，位于第 ${lines} 行`,
  );
  return { state: rejected.length > 0 ? "conflicts" : "fuzzy", detail };
}
