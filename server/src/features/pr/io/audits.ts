import { groupedBy } from "../../../text/grouping";
import { UserError } from "../../../text/localized";
import { decode } from "../../../workspace/files/encoding";
import type { Api } from "../../api/catalog";
import type { ApiAudit, Coverage } from "../../audit/audit";
import { type AuditOptions, auditFile } from "../../audit/io/audit";
import { localNames } from "../../run/io/private-names";
import { redacted } from "../../run/privacy";
import type { Audits } from "../facts";
import { isSameApi } from "../subjects";
import type { Described, Proposal } from "./changed-tests";

const secondsForEachFile = 600;

/** Audits the tests that the pull request changes or, in a patched file, relies on. It runs them. */
export async function auditsOf(
  files: readonly Described[],
  apis: readonly Api[],
  { root, config, upstream }: Proposal,
  options: AuditOptions,
): Promise<Audits> {
  const all: ApiAudit[] = [];
  const failures: Audits["failures"][number][] = [];
  let release: string | undefined;
  for (const { path, target, isNew, claim, tests = [], allTests } of files) {
    const relevant = allTests.filter(
      (test) => tests.includes(test) || test.uses.some((used) => apis.some((api) => isSameApi(used, api))),
    );
    const isWhole = (isNew && target === undefined) || relevant.some(({ id }) => !id) || relevant.length === 0;
    try {
      if (!claim) failures.push({ file: path, why: "补丁未能应用" });
      if (!claim || (target !== undefined && relevant.length === 0)) continue;
      const report = await auditFile(
        claim.file,
        { ...config, checkout: config.checkout ?? root },
        {
          ...options,
          apis: apis.map(({ name }) => name),
          text: decode(claim.bytes).text,
          select: isWhole ? undefined : relevant.flatMap(({ id }) => id ?? []),
          timeout: secondsForEachFile,
        },
      );
      all.push(...report.apis);
      release = report.run.release;
    } catch (error) {
      if (!(error instanceof UserError) || options.signal?.aborted) throw error;
      failures.push({ file: target ?? path, why: redacted(error.text.zh, [localNames(root, upstream?.root ?? root)]) });
    }
  }
  if (all.length + failures.length === 0)
    failures.push(...files.map(({ path }) => ({ file: path, why: "未找到相关用例" })));
  return { release, failures, apis: [...groupedBy(all, ({ api }) => api).values()].map((each) => each.reduce(joined)) };
}

/** A mutant that one file lets through may be caught by another. */
function joined(a: ApiAudit, b: ApiAudit): ApiAudit {
  const worth = ({ obstacle, tests, isValue }: ApiAudit): number =>
    obstacle ? 1 : tests.length > 0 || isValue ? 2 : 0;
  if (worth(a) < 2 || worth(b) < 2) return worth(a) >= worth(b) ? a : b;
  const mutants = groupedBy([...a.mutants, ...b.mutants], ({ name }) => name);
  const isOnNpu = [...a.tests, ...b.tests].some(({ devices }) => devices.includes("npu"));
  return {
    ...a,
    tests: [...a.tests, ...b.tests],
    uncounted: [...a.uncounted, ...b.uncounted],
    lines: coveredByEither(a.lines, b.lines),
    branches: coveredByEither(a.branches, b.branches),
    parametersNeverGiven: a.parametersNeverGiven.filter((name) => b.parametersNeverGiven.includes(name)),
    dtypesNeverTried: a.dtypesNeverTried.filter((name) => b.dtypesNeverTried.includes(name)),
    mutants: [...mutants.values()]
      .flatMap((each) => each.find(({ killed }) => killed) ?? each.slice(0, 1))
      .filter(({ kind }) => !(isOnNpu && kind === "fails-on-npu")),
  };
}

function coveredByEither<Item>(a: Coverage<Item> | null, b: Coverage<Item> | null): Coverage<Item> | null {
  if (!a || !b) return a ?? b;
  const byOther = new Set(b.covered.map((each) => JSON.stringify(each)));
  const missed = a.missed.filter((each) => !byOther.has(JSON.stringify(each)));
  const covered = [...a.covered, ...a.missed.filter((each) => !missed.includes(each))];
  return { run: a.total - missed.length, total: a.total, covered, missed };
}
