import { setImmediate } from "node:timers/promises";
import { staysInside } from "../../../facts/patch-place";
import { Lines } from "../../../text/lines";
import { type Localized, say, UserError } from "../../../text/localized";
import { fileError } from "../../../workspace/files/errors";
import { applyHunks } from "../apply";
import { faultsOf } from "../faults";
import type { FilePatch } from "../parse";
import { hunkLineNumbers } from "./apply";
import { patchFilesIn, readPatch, type StoredPatch } from "./store";
import { type Pristine, pristineIn } from "./upstream";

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

/** Whether each patch of a torch_npu checkout applies to a PyTorch checkout, less its user's own changes. Neither is changed. */
export async function statusOfPatches(
  checkout: string,
  upstream: string,
  { signal, onProgress }: StatusOptions = {},
): Promise<PatchStatus[]> {
  const pristine = pristineIn(upstream);
  const files = patchFilesIn(checkout);
  if (files.length === 0)
    throw fileError(checkout, say("it has no patch under test_upstream", "test_upstream 下没有补丁"));
  const statuses: PatchStatus[] = [];
  for (const file of files) {
    await setImmediate(undefined, { signal });
    const verdict = verdictOn(checkout, file, pristine);
    statuses.push({ patch: file, applies: verdict.state === "applies" || verdict.state === "fuzzy", ...verdict });
    onProgress?.(statuses.length, files.length);
  }
  return statuses;
}

function verdictOn(checkout: string, file: string, pristine: Pristine): Verdict {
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
    const files: Files = new Map();
    const verdicts = stored.patch.files.map((section) => verdictOnSection(stored, section, pristine, files));
    // git writes a plain rename with no hunk, and so with no section.
    for (const [, from = "", to = ""] of stored.text.matchAll(
      /^(?:rename|copy) from ([^"\r\n]+)\r?\n\w+ to ([^\r\n]+)/gm,
    )) {
      if ([from, to].every((name) => pristine.textOf(name) === undefined)) verdicts.push(missing(from));
    }
    const rank = ({ state }: Verdict): number => patchStates.indexOf(state);
    return verdicts.sort((a, b) => rank(b) - rank(a))[0] ?? { state: "applies" };
  } catch (error) {
    if (error instanceof UserError) return { state: "malformed", detail: error.text };
    throw error;
  }
}

/** The files as the earlier sections of a patch have left them. Undefined is a file that is gone. */
type Files = Map<string, string | undefined>;

function missing(path: string): Verdict {
  return { state: "missing", detail: say(`upstream has no ${path}`, `上游没有 ${path}`) };
}

function verdictOnSection(stored: StoredPatch, section: FilePatch, pristine: Pristine, files: Files): Verdict {
  const { path, oldPath, move, change, hunks } = section;
  const textOf = (name: string): string | undefined => (files.has(name) ? files.get(name) : pristine.textOf(name));
  const source = (move ? [oldPath, path] : [oldPath, path].sort(byPreference)).find(
    (name) => textOf(name) !== undefined,
  );
  const creates = change === "create" || hunks[0]?.old.first === 0;
  if (!staysInside(path) || (source === undefined && !creates)) return missing(move ? oldPath : path);
  const original = textOf(source ?? path) ?? "";
  if (change === "create" && original !== "") {
    return { state: "conflicts", detail: say(`${path} exists already`, `${path} 已存在`) };
  }
  const { text, placed, rejected } = applyHunks(original, hunks, "exact");
  if (move === "rename") files.set(oldPath, undefined);
  files.set(move ? path : (source ?? path), change === "delete" ? undefined : text);
  if (change === "delete" && rejected.length === 0 && text !== "") {
    return { state: "conflicts", detail: say(`${path} has more than it deletes`, `${path} 的内容多于补丁删除的部分`) };
  }
  const troubled = rejected.length > 0 ? rejected : placed.filter(({ fuzz }) => fuzz > 0).map(({ hunk }) => hunk);
  if (troubled.length === 0) return { state: "applies" };
  const lines = hunkLineNumbers(stored, troubled);
  const cause =
    rejected.length > 0 && applyHunks(original, hunks).rejected.length === 0
      ? say(": the line ends differ, in CR or in a last newline", "：换行不一致（CR 或文件末尾的换行符）")
      : say("", "");
  const detail = say(
    `${troubled.length} of ${hunks.length} hunks, at line ${lines}${cause.en}`,
    `${hunks.length} 个补丁块中的 ${troubled.length} 个，位于第 ${lines} 行${cause.zh}`,
  );
  return { state: rejected.length > 0 ? "conflicts" : "fuzzy", detail };
}

/** Of a section's two names, `patch` takes the one with fewer folders, then the shorter. */
function byPreference(a: string, b: string): number {
  return a.split("/").length - b.split("/").length || a.length - b.length;
}
