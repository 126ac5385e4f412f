import { analyze } from "../../engine/analysis";
import type { Settings } from "../../engine/settings";
import { hasOnlyWideDtypes } from "../../fixes/generic-test";
import type { SourceFile } from "../../semantic/project";
import { type Localized, say, sentences } from "../../text/localized";
import { type ApiAudit, survivorsOf } from "../audit/audit";
import type { Use, UseFinder } from "../usage/uses";
import { Draft } from "./draft";
import { leftoversIn } from "./migrate";
import { harmTo, isWorse, type Outcome, outcomesOf, type Trial } from "./outcomes";
import { type TestVerdict, whatCameOf } from "./verdicts";
import { meetsTensorsLater, type Way, waysFor } from "./ways";

/** A test that uses the API directly. */
export interface Candidate {
  readonly path: string;
  readonly file: SourceFile;
  readonly settings: Settings;
  readonly id: string;
  readonly uses: readonly Pick<Use, "asserted" | "device">[];
}

/** Dry-runs some tests of one version of a file. It may also watch the API's calls, and then try its mutants. */
export type TryOut = (
  candidate: Candidate,
  text: string,
  ids: readonly string[],
  audit?: "calls" | "mutants",
) => Promise<{ readonly trial: Trial; readonly audit?: ApiAudit | undefined }>;

/** What came of one test. It has a way, or else a reason. */
export interface Adaptation {
  readonly candidate: Candidate;
  readonly way?: Way;
  readonly reason?: Localized;
  /** No other test need be tried. */
  readonly isSettled?: boolean;
  /** By the analysis, it needs no patch. The stand-in cannot confirm that, so a proved patch is better. */
  readonly seemsDone?: boolean;
  /** No other test of its file need be tried, since the file does not load. */
  readonly isFileBroken?: boolean;
  readonly verdict?: TestVerdict;
  readonly audit?: ApiAudit | undefined;
}

/** Each try imports PyTorch and the test file, so only the likeliest tests get one. */
const [mostTried, mostRated] = [6, 3];
/** The tests of one class tend to fail for one reason. */
const mostFailedInClass = 2;

function classOf({ path, id }: Candidate): string {
  return `${path} ${id.replace(/\.?[^.]+$/, "")}`;
}

function runsAlready(candidate: Candidate, api: string): Adaptation {
  const { id } = candidate;
  const reason = say(`${id} runs ${api} on the NPU already.`, `${id} 已经在 NPU 上运行 ${api}。`);
  return { candidate, reason, isSettled: true };
}

function needsNoDevice(candidate: Candidate, api: string): Adaptation {
  const { id } = candidate;
  const reason = say(
    `${api} needs no device: ${id} gives it no tensor, and runs on an NPU host as it is.`,
    `${api} 不需要设备：${id} 没有向它传入张量，在 NPU 主机上可以直接运行。`,
  );
  return { candidate, reason };
}

function failure(candidate: Candidate, why: Localized): Adaptation {
  const { id } = candidate;
  return { candidate, reason: say(`${id} could not be adapted: ${why.en}`, `无法适配 ${id}：${why.zh}`) };
}

export function seemsOnNpu({ file, settings, id, uses }: Candidate): boolean {
  if (!uses.some(({ device, asserted }) => device === "npu" && asserted)) return false;
  const test = new Draft(file, settings).tests.get(id);
  return test !== undefined && !hasOnlyWideDtypes(analyze(file, settings), test);
}

/** Finds the test, and the way, with which the smallest patch puts an API on the NPU. */
export class Adapter {
  constructor(
    private readonly api: string,
    private readonly finder: UseFinder,
  ) {}

  /** The candidates come best first. With no `tryOut`, nothing runs, and the analysis alone decides. */
  async adapt(candidates: readonly Candidate[], tryOut: TryOut | undefined): Promise<Adaptation | undefined> {
    const results: Adaptation[] = [];
    const proved = (): Adaptation[] => results.filter(({ verdict }) => verdict?.verdict === "proved");
    const hasFailedOften = (candidate: Candidate): boolean =>
      results.filter((each) => !proved().includes(each) && classOf(each.candidate) === classOf(candidate)).length >=
      mostFailedInClass;
    const isLeft = (candidate: Candidate): boolean =>
      !results.some(
        (each) => each.candidate === candidate || (each.isFileBroken && each.candidate.path === candidate.path),
      );
    const next = (): Candidate | undefined =>
      candidates.find((each) => isLeft(each) && !hasFailedOften(each)) ?? candidates.find(isLeft);
    for (let candidate = next(); candidate; candidate = next()) {
      const result = tryOut ? await this.byRunning(candidate, tryOut) : this.byAnalysis(candidate);
      if (result.isSettled) return result;
      results.push(result);
      if (proved().length === mostRated || results.length === mostTried) break;
    }
    const kills = ({ audit }: Adaptation): number => audit?.mutants.filter(({ killed }) => killed).length ?? 0;
    const [best] = proved().sort((a, b) => kills(b) - kills(a) || (a.way?.size ?? 0) - (b.way?.size ?? 0));
    return best ?? results.find(({ seemsDone }) => seemsDone) ?? results.find(({ way }) => way) ?? results[0];
  }

  /** After the change, the analysis sees the API on the NPU and finds no fault in the test. */
  private isVouched({ file, settings, id }: Candidate, { name, text, isSure }: Way): boolean {
    const changed = { ...file, text };
    // What was on CUDA, or what a hook will be given, is now on the NPU, even where the analysis has lost sight of it.
    const isWhole = name === "cuda" || name === "transfer" || meetsTensorsLater(file, settings, id, this.finder);
    const fits = isWhole ? /^(npu|unknown|none)$/ : /^npu$/;
    if (!isSure || !this.finder.usesIn(changed, settings).uses.some((use) => use.test === id && fits.test(use.device)))
      return false;
    return leftoversIn(changed, settings, { strategy: "explicit", moveTensors: false, only: [id] }).every(
      ({ rule }) => rule === "cuda-leftover" || rule === "float64-on-npu",
    );
  }

  private byAnalysis(candidate: Candidate): Adaptation {
    const { file, settings, id, uses } = candidate;
    if (seemsOnNpu(candidate)) return runsAlready(candidate, this.api);
    if (uses.every(({ device }) => device === "none") && !meetsTensorsLater(file, settings, id, this.finder))
      return needsNoDevice(candidate, this.api);
    const { ways, reason } = waysFor(file, settings, id, this.finder);
    const way = ways.find((each) => this.isVouched(candidate, each));
    if (way) return { candidate, way, isSettled: true };
    if (reason) return { candidate, reason };
    return failure(candidate, ways.length > 0 ? onlyARunCanTell : nothingToMove);
  }

  private async byRunning(candidate: Candidate, tryOut: TryOut): Promise<Adaptation> {
    const { file, settings, id } = candidate;
    const { module } = analyze(file, settings);
    const first = await tryOut(candidate, file.text, [id], "calls");
    const before = outcomesOf(module, file, first.trial, first.trial)(id);
    const actsLater = meetsTensorsLater(file, settings, id, this.finder);
    const isOnNpu = ({ status, touchedNpu }: Outcome, audit: ApiAudit | undefined): boolean =>
      status === "passed" && (callsOnNpu(audit) || (actsLater && touchedNpu && isGivenNoTensor(audit)));
    const isFit = seemsOnNpu(candidate) || !candidate.uses.some(({ device }) => device === "npu");
    if (isFit && isOnNpu(before, first.audit)) return runsAlready(candidate, this.api);
    if (before.status === "not-modelled" && seemsOnNpu(candidate)) {
      const { reason } = runsAlready(candidate, this.api);
      return { candidate, reason: sentences(reason, notConfirmed), seemsDone: true };
    }
    if (before.status === "passed" && !actsLater && isGivenNoTensor(first.audit))
      return needsNoDevice(candidate, this.api);
    if (before.status === "missing")
      return { ...failure(candidate, whatCameOf(before)), isFileBroken: first.trial.verdict === "crashed" };

    const { ways, reason } = waysFor(file, settings, id, this.finder);
    let unproved: Adaptation | undefined;
    let refusal: Localized | undefined;
    for (const way of ways) {
      const { trial, audit } = await tryOut(candidate, way.text, [id], "mutants");
      const after = outcomesOf(module, file, trial, first.trial)(id);
      const holds = isOnNpu(after, audit) && !isWorse(before, after);
      const isOpen = !unproved && cannotTell(after, audit) && !isWorse(before, after) && this.isVouched(candidate, way);
      const harm = holds || isOpen ? await this.harmToOthers(candidate, way, tryOut) : undefined;
      if (holds && !harm) {
        const isSettled = audit !== undefined && survivorsOf(audit).length === 0;
        return { candidate, way, audit, verdict: { name: id, verdict: "proved" }, isSettled };
      }
      const why = harm ?? (after.status === "passed" ? notSeenOnNpu : whatCameOf(after));
      if (isOpen && !harm) unproved = { candidate, way, verdict: { name: id, verdict: "unproved", reason: why } };
      refusal ??= why;
    }
    return unproved ?? (reason ? { candidate, reason } : failure(candidate, refusal ?? nothingToMove));
  }

  /** Runs the other tests whose code a way changes, before and after. The import changes them all. */
  private async harmToOthers(
    candidate: Candidate,
    { name, text }: Way,
    tryOut: TryOut,
  ): Promise<Localized | undefined> {
    const { file, settings, id } = candidate;
    const [old, now] = [new Draft(file, settings), new Draft({ ...file, text }, settings)];
    const others = [...old.tests.keys()].filter(
      (other) => other !== id && (name === "transfer" || old.codeOf(other) !== now.codeOf(other)),
    );
    if (others.length === 0) return undefined;
    const before = await tryOut(candidate, file.text, others);
    return harmTo(before.trial, (await tryOut(candidate, text, others)).trial);
  }
}

function callsOnNpu(audit: ApiAudit | undefined): boolean {
  return audit?.tests.some(({ devices }) => devices.includes("npu")) ?? false;
}

function isGivenNoTensor(audit: ApiAudit | undefined): boolean {
  return audit !== undefined && audit.tests.length > 0 && audit.tests.every(({ devices }) => devices.length === 0);
}

/** The stand-in neither proves nor refutes it. A call may be out of sight, as when torch.compile folds it. */
function cannotTell({ status, touchedNpu }: Outcome, audit: ApiAudit | undefined): boolean {
  const isUnseen = audit?.obstacle !== null || audit.tests.length === 0;
  return status === "not-modelled" || (status === "passed" && touchedNpu && isUnseen);
}

const nothingToMove = say("npukit found no tensor in it to move.", "npukit 没有在其中找到可迁移的张量。");
const notConfirmed = say("The stand-in cannot confirm that.", "替身设备无法确认这一点。");
const notSeenOnNpu = say("it passes, but the API was not seen on the NPU.", "它能通过，但未见该 API 在 NPU 上被调用。");
const onlyARunCanTell = say(
  "the analysis cannot vouch for any way. Verifying by a dry run tries more.",
  "静态分析无法确认任何一种改法。通过模拟运行验证可以尝试更多改法。",
);
