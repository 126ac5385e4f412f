import path from "node:path";
import { placeOf } from "../../../facts/patch-place";
import { say, UserError } from "../../../text/localized";
import type { Config } from "../../../workspace/config/config";
import { decode } from "../../../workspace/files/encoding";
import { readSource } from "../../../workspace/files/read";
import { orNothing } from "../../../workspace/files/tree";
import { changesSince, contentAt, forkPoint, lastPublishedCommit, requireRepository } from "../../../workspace/git";
import { checkoutFor } from "../../api/io/checkout";
import { reportOn } from "../../api/io/lookup";
import { settingsOf } from "../../check/io/check";
import { draftOf } from "../draft";
import { blankMark } from "../markdown";
import { distinct } from "../subjects";
import { describePatch, describeTestFile } from "./changed-tests";

const templatePath = ".gitcode/PULL_REQUEST_TEMPLATE.md";

export interface Draft {
  /** Markdown, in Chinese. */
  readonly text: string;
  /** How many marked blanks are left to the author. */
  readonly blanks: number;
  /** The commit that the changes were taken from. */
  readonly base: string;
}

/**
 * Fills the template of the checkout around a folder from its changes, committed or not. It runs and writes nothing.
 * They are those since `since` or, by default, since the last commit that a remote has too.
 */
export async function draftPullRequest(folder: string, config: Config, since?: string): Promise<Draft> {
  const root = requireRepository(folder);
  const template = readSource(path.join(root, templatePath)).text;
  const base = forkPoint(root, since ?? lastPublishedCommit(root) ?? "HEAD");
  const changes = changesSince(root, base).filter((change) => change.path !== "npukit.toml");
  const settings = await settingsOf(config);
  const files = changes.flatMap(({ path: name, oldPath, deleted }) => {
    const isPatch = placeOf(name) !== undefined;
    if (deleted || !(isPatch || /^test\/.*\.py$/.test(name))) return [];
    const bytes = oldPath === undefined ? undefined : contentAt(root, base, oldPath);
    // The change may be the very repair of a file that did not decode.
    const before = bytes && (orNothing(decode)(bytes)?.text ?? bytes.toString());
    const revision = { root, path: name, before, config, settings };
    return isPatch ? describePatch(revision) : describeTestFile(revision);
  });
  if (files.length === 0) {
    const commit = base.slice(0, 9);
    throw new UserError(
      say(
        `No test or patch has changed since ${commit}. If your commits start earlier, name their base (--base).`,
        `自 ${commit} 以来没有改动任何测试或补丁。如果你的提交更早，请指定其基线（--base）。`,
      ),
    );
  }
  const others = changes.map((change) => change.path).filter((name) => !files.some((file) => file.path === name));
  const apis = distinct(files.flatMap((file) => file.apis)).map((api) => reportOn(api, checkoutFor(root, config)));
  const text = draftOf(template, { files, others, apis });
  return { text, blanks: text.split(blankMark).length - 1, base };
}
