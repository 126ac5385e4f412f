import { readFileSync } from "node:fs";
import path from "node:path";
import type { Settings } from "../../../engine/settings";
import type { Config } from "../../../workspace/config/config";
import { sourceAt } from "../../../workspace/files/neighbours";
import { readSource } from "../../../workspace/files/read";
import type { Api } from "../../api/catalog";
import { shippedCatalog } from "../../api/io/tables";
import { applyHunks } from "../../patch/apply";
import { faultsOf } from "../../patch/faults";
import { readPatch, sectionsFor } from "../../patch/io/store";
import { pristineText } from "../../patch/io/upstream";
import { type FilePatch, parsePatch } from "../../patch/parse";
import { hashOf, keptLogs } from "../../run/io/logs";
import { environmentsOf } from "../../run/io/run";
import { changesBetween, changesInHunk } from "../adaptations";
import { type ChangedTest, type Evidence, touches } from "../draft";
import { apisUnderTest, subjectsIn } from "../subjects";

export interface Described extends ChangedTest {
  readonly apis: readonly Api[];
}

/** A changed file of a checkout. */
export interface Revision {
  readonly root: string;
  readonly path: string;
  /** Its text at the base, if it was there. */
  readonly before: string | undefined;
  readonly config: Config;
  readonly settings: Settings;
}

export function describeTestFile(revision: Revision): Described {
  const file = path.join(revision.root, revision.path);
  const { text } = readSource(file);
  return describe(revision, file, revision.before ?? "", text, hashOf(readFileSync(file)));
}

/** One for each upstream file that the patch changes. */
export function describePatch(revision: Revision): Described[] {
  const { root, before, config } = revision;
  const { patch, text, place } = readPatch(root, path.join(root, revision.path));
  const isSound = !faultsOf(patch, text, place).some(({ fatal }) => fatal);
  return patch.files.map((section) => {
    const original =
      config.upstream && (section.change === "create" ? "" : pristineText(config.upstream, section.path));
    const applied = original !== undefined && isSound ? applyHunks(original, section.hunks) : undefined;
    if (!config.upstream || original === undefined || applied?.rejected.length !== 0)
      return fromHunks(revision, section);
    const formerHunks = sectionsFor(parsePatch(before ?? ""), section.path).flatMap(({ hunks }) => hunks);
    const former = applyHunks(original, formerHunks).text;
    const file = path.join(config.upstream, section.path);
    return {
      ...describe(revision, file, former, applied.text, hashOf(Buffer.from(applied.text))),
      target: section.path,
    };
  });
}

function fromHunks({ path: name, before }: Revision, { path: target, hunks }: FilePatch): Described {
  const formerLines = new Set(before?.split(/\r?\n/));
  const changes = hunks
    .flatMap((hunk) =>
      changesInHunk(
        hunk.new.first,
        hunk.lines.map(({ mark, text }) => mark + text),
      ),
    )
    .filter(({ added, removed }) =>
      [...added.map((line) => `+${line}`), ...removed.map((line) => `-${line}`)].some((line) => !formerLines.has(line)),
    );
  return { path: name, target, isNew: before === undefined, changes, tests: undefined, evidence: [], apis: [] };
}

function describe(revision: Revision, file: string, before: string, after: string, sha256: string): Described {
  const changes = changesBetween(before, after);
  const { tests: all, declared } = subjectsIn(sourceAt(file, after), revision.settings, shippedCatalog());
  const tests = all.filter((test) => changes.some((change) => touches(change, test)));
  return {
    path: revision.path,
    target: undefined,
    isNew: revision.before === undefined,
    changes,
    tests,
    evidence: evidenceFor(file, sha256, revision.config),
    apis: apisUnderTest(declared, tests),
  };
}

/** Every environment that is configured or has a log. A log counts only if it is of these very bytes. */
function evidenceFor(file: string, sha256: string, config: Config): Evidence[] {
  const logs = keptLogs(file);
  const expected = logs.length > 0 && Object.keys(config.environments).length === 0 ? [] : environmentsOf(config);
  const names = new Set([...expected.map(({ name }) => name), ...logs.map(({ environment }) => environment)]);
  return [...names].map((environment) => {
    const log = logs.find((each) => each.environment === environment);
    if (log && log.sha256 === sha256) return { environment, release: log.release, run: log };
    return {
      environment,
      release: expected.find(({ name }) => name === environment)?.release,
      run: log ? "stale" : "missing",
    };
  });
}
