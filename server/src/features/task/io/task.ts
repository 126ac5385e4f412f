import { type Localized, say } from "../../../text/localized";
import type { Api, Catalog } from "../../api/catalog";
import { reportOn } from "../../api/io/lookup";
import type { Standing, Step } from "../step";
import { commitStep, draftStep, exportStep, portsStep, runsStep, tableStep } from "./submitting-steps";
import { type Places, type Repository, type Work, workFor } from "./work";
import { auditStep, checkStep, dryRunStep, existingStep, supportStep, type Upstream, writeStep } from "./writing-steps";

const afterWriting: Standing = { state: "waiting", detail: say("", "") };

/** The steps from an API's name to its ports, each as it stands now. It runs git, and none of the user's code. */
export async function stepsOf(catalog: Catalog, api: Api, places: Places, upstream: Upstream): Promise<Step[]> {
  const { name } = api;
  const { repository } = places;
  const report = reportOn(api, repository?.root);
  const work = await workFor(catalog, api, places);
  const isReady = work !== undefined && work.patch?.state !== "unapplied";
  const onWork = async (standing: (work: Work) => Standing | Promise<Standing>): Promise<Standing> =>
    isReady ? standing(work) : afterWriting;
  const inGit = (standing: (work: Work, repository: Repository) => Standing): Standing => {
    if (repository) return work ? standing(work, repository) : afterWriting;
    return { state: "waiting", detail: say("needs a torch_npu clone", "需要 torch_npu 仓库") };
  };
  const step = (id: string, title: Localized, standing: Standing): Step => ({ id, title, ...standing });
  return [
    step("support", say("Support", "支持情况"), supportStep(report)),
    step("existing", say("Existing tests", "已有测试"), existingStep(name, upstream)),
    step("write", say("Write or adapt", "编写或适配"), writeStep(name, upstream, work, places)),
    step("check", say("Check", "检查"), await onWork(checkStep)),
    step("dry-run", say("Dry run", "模拟运行"), await onWork(dryRunStep)),
    step("audit", say("Audit", "审查"), await onWork((each) => auditStep(name, each))),
    step("runs", say("NPU runs", "NPU 运行"), await onWork((each) => runsStep(each, places))),
    ...(work?.patch ? [step("patch", say("Patch", "补丁"), exportStep(work))] : []),
    step(
      "table",
      say("Support table", "支持清单"),
      inGit((_, each) => tableStep(report, each)),
    ),
    step(
      "commit",
      say("Commit", "提交"),
      inGit((...both) => commitStep(name, ...both)),
    ),
    step(
      "draft",
      say("Pull request", "PR 描述"),
      inGit((...both) => draftStep(name, ...both)),
    ),
    step("ports", say("Ports", "移植"), inGit(portsStep)),
  ];
}
