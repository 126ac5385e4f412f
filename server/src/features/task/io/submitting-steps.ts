import { readFileSync } from "node:fs";
import path from "node:path";
import { say } from "../../../text/localized";
import { isReleaseBranch } from "../../../workspace/branches";
import { orNothing } from "../../../workspace/files/tree";
import { git, gitLines } from "../../../workspace/git";
import { hasNpuHere } from "../../../workspace/npu";
import type { ApiReport } from "../../api/describe";
import { tablesIn } from "../../api/io/checkout";
import { isPrivate } from "../../api/names";
import { type Evidence, isProved } from "../../pr/evidence";
import { evidenceFor } from "../../pr/io/evidence";
import { brokeDown } from "../../pr/standing";
import { keptLogs } from "../../run/io/logs";
import { verdictNames } from "../../run/verdict";
import { type Standing, type Step, stateOver } from "../step";
import { uncommittedFiles } from "./commit";
import { draftTrialOf } from "./trials";
import type { Places, Repository, Work } from "./work";
import { isSaved, runAction } from "./writing-steps";

// From tests that pass to a branch for each release.

const bytesAt = orNothing((file: string) => readFileSync(file));

function runStanding(evidence: Evidence, work: Work): Standing {
  const last = isSaved(work) ? evidence.runs.at(-1) : undefined;
  if (!last) {
    const isStale = evidence.differing !== undefined || evidence.runs.length > 0;
    return {
      state: "todo",
      detail: isStale ? say("changed since its run", "运行后已修改") : say("not run", "尚未运行"),
    };
  }
  const more = last.detail;
  if (last.verdict === "failed" || brokeDown(last))
    return { state: "failed", detail: verdictNames[last.verdict], more };
  if (!last.host?.device) return { state: "attention", detail: say("there was no NPU", "运行时没有 NPU"), more };
  if (isProved(evidence, work.tests)) return { state: "done", detail: verdictNames.passed, more };
  return { state: "attention", detail: say("not all passed on the NPU", "未全部在 NPU 上通过"), more };
}

export async function runsStep(work: Work, { folder, repository, config }: Places): Promise<Standing> {
  const add = { title: say("Add an Environment", "添加运行环境"), command: "addEnvironment" };
  if (Object.keys(config.environments).length === 0 && !hasNpuHere()) {
    return { state: "todo", detail: say("no NPU is set up", "尚未配置 NPU"), actions: [add] };
  }
  const { root = folder, changed = [] } = repository ?? {};
  const claim = { file: work.file, bytes: bytesAt(work.file) ?? Buffer.alloc(0), contents: bytesAt };
  const scope = {
    root,
    changed,
    config,
    bytesOf: (name: string): Buffer | undefined => bytesAt(path.join(root, name)),
  };
  const parts = (await evidenceFor(claim, scope)).map((evidence): Step => {
    const { environment = "", label, runs } = evidence;
    const release = runs.findLast((run) => run.release)?.release ?? label;
    const title = release ? `${release} (${environment})` : environment;
    return { id: environment, title: say(title, title), ...runStanding(evidence, work) };
  });
  const passed = parts.filter(({ state }) => state === "done").length;
  return {
    state: stateOver(parts),
    detail: say(`${passed} of ${parts.length} passed`, `${passed}/${parts.length} 个环境通过`),
    parts,
    actions: [runAction(work, say("Run on the NPU", "在 NPU 上运行"), "runEverywhere"), add],
  };
}

export function exportStep({ file, patch }: Work): Standing {
  const actions = [{ title: say("Export the Patch", "导出补丁"), command: "exportPatch", file }];
  if (patch?.state === "unexported") return { state: "todo", detail: say("not exported", "尚未导出"), actions };
  return { state: "done", detail: say("up to date", "已是最新"), more: patch && say(patch.name, patch.name), actions };
}

export function tableStep({ name, releases }: ApiReport, { root }: Repository): Standing {
  if (isPrivate(name)) return { state: "needless", detail: say("not for a private API", "私有 API 无需列出") };
  const here = tablesIn(root).map(({ release }) => releases.find((each) => each.release === release));
  if (here.length === 0)
    return {
      state: "needless",
      detail: say("only on master", "仅 master 分支有"),
      more: say(
        "This branch has no tables. Add the entry on master.",
        "此分支没有支持清单。请在 master 分支上添加条目。",
      ),
    };
  const listed = here.map((each) => each?.listed === true && !each.missingInCheckout);
  const count = listed.filter(Boolean).length;
  return {
    // An older release may not have the API.
    state: listed.at(-1) ? "done" : "todo",
    detail: say(`in ${count} of ${here.length} tables`, `已列入 ${count}/${here.length} 份清单`),
    actions: [{ title: say("Add to the Tables", "添加到支持清单"), command: "addSupport", given: { apis: [name] } }],
  };
}

export function commitStep(api: string, work: Work, repository: Repository): Standing {
  if (work.patch?.state === "unexported") return { state: "waiting", detail: say("export it first", "请先导出补丁") };
  const { branch = "HEAD" } = repository;
  const files = uncommittedFiles(work, repository);
  if (files.length === 0 && isSaved(work)) return { state: "done", detail: say(`on ${branch}`, `位于 ${branch}`) };
  return {
    state: "todo",
    detail: say("not committed", "尚未提交"),
    more: say(files.join(", "), files.join("、")),
    actions: [{ title: say("Commit", "提交"), command: "commitTask", given: { apis: [api] } }],
  };
}

export function draftStep(api: string, work: Work, { root }: Repository): Standing {
  if (work.patch?.state === "unexported") return { state: "waiting", detail: say("export it first", "请先导出补丁") };
  const actions = [
    { title: say("Draft the Pull Request", "起草 PR"), command: "draftPullRequest", given: { apis: [api] } },
  ];
  const draft = draftTrialOf(root).known;
  if (!draft || keptLogs(work.file).some(({ startedAt }) => startedAt > draft.at)) {
    return { state: "todo", detail: say("no current draft", "没有最新的草稿"), actions };
  }
  const detail = say(`drafted; blanks: ${draft.blanks}`, `已起草，${draft.blanks} 处待填写`);
  const more = say(
    "Fill in its blanks, push your branch, and open the pull request yourself.",
    "请填写待填项，推送分支，然后自行创建 PR。",
  );
  return { state: "done", detail, more, actions };
}

export function portsStep(work: Work, repository: Repository): Standing {
  const { root, branch } = repository;
  const isCommitted = work.patch?.state !== "unexported" && uncommittedFiles(work, repository).length === 0;
  if (branch === undefined || !isCommitted) return { state: "waiting", detail: say("commit first", "请先提交") };
  // A ported commit keeps the date of its original.
  const date = git(root, ["log", "-1", "--no-show-signature", "--format=%ct", "HEAD", "--"]);
  const format = "--format=%(committerdate:unix) %(refname:lstrip=2)";
  const parts = gitLines(root, ["for-each-ref", format, `refs/heads/${branch}-*`]).flatMap((line): Step[] => {
    const [ported, name = ""] = line.split(" ");
    const target = name.slice(branch.length + 1);
    const standing: Standing =
      ported === date
        ? { state: "done", detail: say(name, name) }
        : { state: "attention", detail: say("lacks the last commit", "缺少最新的提交") };
    return isReleaseBranch(target) ? [{ id: target, title: say(target, target), ...standing }] : [];
  });
  const actions = [{ title: say("Port to Release Branches", "移植到其他版本分支"), command: "port" }];
  if (parts.length === 0) return { state: "todo", detail: say("none yet", "尚未移植"), actions };
  return {
    state: stateOver(parts),
    detail: say(`branches: ${parts.length}`, `${parts.length} 个分支`),
    parts,
    actions,
  };
}
