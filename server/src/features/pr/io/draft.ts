import { existsSync, readFileSync, realpathSync } from "node:fs";
import path from "node:path";
import { advice } from "../../../text/advice";
import { type Localized, say, sentences, UserError } from "../../../text/localized";
import { baseBranch, lastPublishedCommit } from "../../../workspace/branches";
import type { Config } from "../../../workspace/config/config";
import { configFileNames } from "../../../workspace/config/load";
import { encode } from "../../../workspace/files/encoding";
import { naming } from "../../../workspace/files/errors";
import { isInside, relativePath } from "../../../workspace/files/paths";
import { readSource } from "../../../workspace/files/read";
import { disk } from "../../../workspace/files/tree";
import { changesBetween, changesSince, forkPoint, gitFields, requireRepository } from "../../../workspace/git";
import { settingsOf } from "../../check/io/check";
import { pristineIn } from "../../patch/io/upstream";
import { draftOf } from "../draft";
import { blankMark } from "../markdown";
import { titleOf } from "../task";
import type { Proposal } from "./changed-tests";
import { factsOf, isTestOrPatch, type TaskOptions } from "./facts";
import { exposedConfiguration, exposureWarning } from "./private-config";

export const templatePath = ".gitcode/PULL_REQUEST_TEMPLATE.md";

export interface Draft {
  readonly title: string;
  /** The title, then Markdown in Chinese. */
  readonly text: string;
  /** How many marked blanks are left to the author. */
  readonly blanks: number;
  /** The commit that the changes were taken from. */
  readonly base: string;
  /** To be told before anything else. */
  readonly warnings: readonly Localized[];
}

export interface DraftOptions extends TaskOptions {
  /** The commit that the changes start from. By default, the last that a remote's release branch has. */
  readonly base?: string;
  /** The editor's texts by path, which stand in for the files. */
  readonly typed?: ReadonlyMap<string, string>;
}

/**
 * Fills the template of the checkout around a folder from its changes, committed or not. It writes nothing, and runs
 * the tests only for an `audit`.
 */
export async function draftPullRequest(folder: string, config: Config, options: DraftOptions = {}): Promise<Draft> {
  const { base: since, typed = new Map() } = options;
  const root = requireRepository(folder);
  const template = readSource(path.join(root, templatePath)).text;
  const base = forkPoint(root, since ?? lastPublishedCommit(root) ?? "HEAD");
  const unsaved = unsavedIn(root, typed);
  const tracked = changesBetween(root, base).map((change) => change.path);
  const isOwnConfiguration = (name: string): boolean =>
    [configFileNames[0], "SKILL.md"].includes(path.posix.basename(name)) && !tracked.includes(name);
  const saved = changesSince(root, base).filter((change) => !isOwnConfiguration(change.path));
  const onlyTyped = [...unsaved.keys()].filter(
    (name) => isTestOrPatch(name) && !saved.some((change) => change.path === name),
  );
  const changes = [...saved, ...onlyTyped.map((name) => ({ path: name, oldPath: name, deleted: false }))];
  const exposed = exposedConfiguration(root, base);
  const proposal: Proposal = {
    root,
    tree: disk,
    bytesOf(name: string): Buffer | undefined {
      const [file, text] = [path.join(root, name), unsaved.get(name)];
      if (text !== undefined) return encode(text, readSource(file).encoding);
      return existsSync(file) ? naming(file, () => readFileSync(file)) : undefined;
    },
    upstream: config.upstream !== undefined && existsSync(config.upstream) ? pristineIn(config.upstream) : undefined,
    config,
    settings: await settingsOf(config),
  };
  const submission = { base, changes, branch: baseBranch(root)?.name, messages: messagesSince(root, base) };
  const facts = await factsOf(submission, proposal, options);
  if (facts.files.length === 0) {
    const commit = base.slice(0, 9);
    throw new UserError(
      sentences(
        ...exposed.map(exposureWarning),
        advice(
          say(
            `No test or patch has changed since ${commit}. If your commits start earlier, name their base (--base).`,
            `自 ${commit} 以来没有改动任何测试或补丁。如果你的提交更早，请指定其基线（--base）。`,
          ),
          say(
            `No test or patch has changed since ${commit}. If your commits start earlier, name their base with Change Answers.`,
            `自 ${commit} 以来没有改动任何测试或补丁。如果你的提交更早，请用“修改回答”指定其基线。`,
          ),
        ),
      ),
    );
  }
  const text = draftOf(template, facts, exposed);
  const warnings = [...exposed.map(exposureWarning), ...facts.notes];
  return { title: titleOf(facts), text, blanks: text.split(blankMark).length - 1, base, warnings };
}

export function summaryOf({ base, blanks }: Draft): Localized {
  const commit = base.slice(0, 9);
  return say(
    `Drafted from the changes since ${commit}. The first line is the title. Tick the boxes yourself. Blanks to fill: ${blanks}${blanks > 0 ? ` (search for ${blankMark})` : ""}.`,
    `已根据 ${commit} 以来的改动起草。第一行是标题，复选框请自行勾选。待填写：${blanks} 处${blanks > 0 ? `（请搜索${blankMark}）` : ""}。`,
  );
}

/** Of HEAD's own commits, oldest first. */
export function messagesSince(root: string, base: string): string[] {
  const format = ["-z", "--no-show-signature", "--no-merges", "--reverse", "--format=%B"];
  return gitFields(root, ["log", ...format, `${base}..HEAD`, "--"]);
}

/** The files whose text in the editor is not that on the disk, by their paths from the root. */
export function unsavedIn(root: string, typed: ReadonlyMap<string, string>): Map<string, string> {
  // An editor drops a BOM, and gives all lines one kind of end.
  const plain = (text: string): string => text.replace(/^\uFEFF|\r/g, "");
  return new Map(
    [...typed].flatMap(([file, text]) => {
      const saved = disk.textOf(file);
      if (saved === undefined || plain(saved) === plain(text)) return [];
      const real = realpathSync(file);
      return isInside(root, real) ? [[relativePath(root, real), text] as const] : [];
    }),
  );
}
