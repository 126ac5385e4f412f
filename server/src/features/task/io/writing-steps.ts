import path from "node:path";
import { type Localized, say } from "../../../text/localized";
import { disk } from "../../../workspace/files/tree";
import type { ApiReport } from "../../api/describe";
import { isPrivate, leafOf, parentOf } from "../../api/names";
import type { TestId } from "../../run/discover";
import { blanksIn } from "../../scaffold/file";
import type { TestSearch } from "../../usage/io/find-tests";
import { searchSummary } from "../../usage/wording";
import type { Action, Standing } from "../step";
import { trialOf } from "./trials";
import type { Places, Work } from "./work";

// From an API's name to tests that pass an audit.

/** What is known of PyTorch's own tests: the search's result, why there is none, or how far it has come. */
export type Upstream = TestSearch | { readonly failure: Localized } | { readonly percent: number } | "unset";

export function supportStep({ name, known, releases, nearNames }: ApiReport): Standing {
  const actions = [{ title: say("Look Up", "查询"), command: "lookUpApi", given: { apis: [name] } }];
  const listed = releases.filter((each) => each.listed).map(({ release }) => release);
  if (!known && !isPrivate(name)) {
    const more = nearNames[0] ? say(`Did you mean ${nearNames[0]}?`, `是否想输入 ${nearNames[0]}？`) : undefined;
    return { state: "attention", detail: say("the name is unknown", "未知的名称"), more, actions };
  }
  const detail = say(
    `listed in ${listed.length} of ${releases.length} releases`,
    `已列入 ${listed.length}/${releases.length} 个版本`,
  );
  return { state: "done", detail, more: say(listed.join(", "), listed.join("、")), actions };
}

function directTests(upstream: Upstream): number | undefined {
  if (upstream === "unset" || !("hits" in upstream)) return undefined;
  const direct = upstream.hits.filter(({ use, test, asserted }) => use === "direct" && asserted && test);
  return new Set(direct.map(({ file, test }) => `${file} ${test}`)).size;
}

export function existingStep(api: string, upstream: Upstream): Standing {
  const actions = [{ title: say("List the Tests", "列出测试"), command: "findTests", given: { apis: [api] } }];
  if (upstream === "unset") {
    const choose = { title: say("Search PyTorch's Tests", "搜索 PyTorch 的测试"), command: "chooseUpstream" };
    return { state: "todo", detail: say("not searched", "尚未搜索"), actions: [choose] };
  }
  if ("percent" in upstream) {
    const { percent } = upstream;
    return { state: "busy", detail: say(`searching PyTorch: ${percent}%`, `正在搜索 PyTorch：${percent}%`) };
  }
  if ("failure" in upstream) return { state: "failed", detail: upstream.failure, actions };
  const count = directTests(upstream) ?? 0;
  const isUnsure = count === 0 && upstream.unresolved + upstream.refusals.length > 0;
  const none = isUnsure ? say("none found, some unclear", "未能确认") : say("none in PyTorch", "PyTorch 中没有");
  const detail = count > 0 ? say(`${count} in PyTorch`, `PyTorch 中有 ${count} 个`) : none;
  return { state: "done", detail, more: searchSummary(upstream), actions };
}

export function writeStep(api: string, upstream: Upstream, work: Work | undefined, { config }: Places): Standing {
  if (!work) {
    const given = { apis: [api] };
    const write = { title: say("Write a New Test", "新建测试"), command: "newTest", given };
    const adapt = { title: say("Adapt PyTorch's Test", "适配 PyTorch 的测试"), command: "adaptTest", given };
    const actions = directTests(upstream) ? [adapt, write] : [write];
    if (config.python) return { state: "todo", detail: say("no test yet", "还没有测试"), actions };
    return {
      state: "todo",
      detail: say("choose a Python first", "请先选择 Python"),
      more: say(
        "With a Python that has PyTorch, npukit can try the tests that it writes. Without one, it leaves you more to fill in.",
        "有了装有 PyTorch 的 Python，npukit 可以试运行它生成的测试；否则需要你填写的内容更多。",
      ),
      actions: [{ title: say("Choose Python", "选择 Python"), command: "choosePython" }, ...actions],
    };
  }
  const { file, text, before, patch } = work;
  const open = { title: say("Open the File", "打开文件"), command: "openFile", file };
  const more = say(file, file);
  if (patch?.state === "unapplied") {
    const actions = [{ title: say("Apply the Patch", "应用补丁"), command: "applyPatch", file }];
    return { state: "attention", detail: say("the patch is not applied", "补丁尚未应用"), more, actions };
  }
  const blanks = blanksIn(text) - blanksIn(before);
  const name = path.basename(file);
  const detail = blanks > 0 ? say(`TODO blanks: ${blanks}`, `${blanks} 处 TODO 待填写`) : say(name, name);
  return { state: blanks > 0 ? "attention" : "done", detail, more, actions: [open] };
}

export function checkStep({ file, before, problems }: Work): Standing {
  const actions = [
    { title: say("Show Problems", "显示问题"), command: before === "" ? "review" : "showProblems", file },
  ];
  if (problems.length === 0) return { state: "done", detail: say("no problems", "没有问题"), actions };
  const detail = say(`problems: ${problems.length}`, `${problems.length} 个问题`);
  return { state: problems.includes("error") ? "failed" : "attention", detail, actions };
}

/** A button that runs the task's tests, and no others of their file. */
export function runAction(work: Work, title: Localized, command: string, more: Action["given"] = {}): Action {
  const idOf = (name: string): TestId => ({ className: parentOf(name), test: leafOf(name) });
  const tests = work.isWholeFile ? [] : work.tests.map(({ name }) => idOf(name));
  return { title, command, file: work.file, given: { tests, ...more } };
}

/** What was kept is about the file on the disk. */
export function isSaved({ file, text }: Work): boolean {
  return disk.textOf(file)?.replace(/^\uFEFF|\r/g, "") === text;
}

const notRun = say("not run since the last edit", "修改后尚未运行");

export async function dryRunStep(work: Work): Promise<Standing> {
  const actions = [runAction(work, say("Dry Run", "模拟运行"), "dryRun")];
  const trial = isSaved(work) ? (await trialOf("dry-run", work.file)).known : undefined;
  if (!trial) return { state: "todo", detail: notRun, actions };
  if (trial.mishap) return { state: "failed", detail: trial.mishap, actions };
  const results = work.tests.map(({ name }) => trial.tests[name] ?? []);
  const count = (isOf: (statuses: readonly string[]) => boolean): number => results.filter(isOf).length;
  const failed = count((statuses) => statuses.includes("failed") || statuses.includes("errored"));
  const passed = count((statuses) => statuses.length > 0 && statuses.every((status) => status === "passed"));
  if (failed > 0) return { state: "failed", detail: say(`${failed} failed`, `${failed} 个失败`), actions };
  if (passed > 0 && passed === results.length)
    return { state: "done", detail: say(`${passed} passed`, `${passed} 个通过`), actions };
  const detail = say(`${passed} of ${results.length} passed`, `${passed}/${results.length} 个通过`);
  const more = say(
    "The others did not run, were skipped, are not modelled, or passed with doubts.",
    "其余测试未运行、被跳过、未建模，或通过但存疑。",
  );
  return { state: count((statuses) => statuses.length === 0) > 0 ? "todo" : "attention", detail, more, actions };
}

export async function auditStep(api: string, work: Work): Promise<Standing> {
  const actions = [runAction(work, say("Audit", "审查"), "audit", { apis: [api] })];
  const trial = isSaved(work) ? (await trialOf("audit", work.file)).known?.[api] : undefined;
  if (!trial) return { state: "todo", detail: notRun, actions };
  return { state: trial.isClean ? "done" : "attention", detail: trial.score, actions };
}
