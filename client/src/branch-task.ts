import { type Memento, window } from "vscode";
import type { TaskAnswers } from "../../server/src/protocol";
import { checkoutOf, knownCheckouts } from "./checkouts";
import { answered } from "./commands";
import { say } from "./language";
import type { Server } from "./server";

async function askText(prompt: string, value: string | undefined): Promise<string | undefined> {
  return (await answered(window.showInputBox({ prompt, value, ignoreFocusOut: true }))).trim() || undefined;
}

/** What `npukit pr` takes as options. The editor asks once for each branch. */
export class BranchTask {
  private constructor(
    private readonly server: Server,
    private readonly memory: Memento,
    private readonly key: string,
  ) {}

  static async of(server: Server, memory: Memento, checkout: string): Promise<BranchTask> {
    const branch = await server.ask("npukit/branch", { checkout });
    return new BranchTask(server, memory, JSON.stringify(["task", checkout, branch]));
  }

  get remembered(): TaskAnswers | undefined {
    return this.memory.get(this.key);
  }

  /** The base is seldom wrong, so it is asked for only when the answers are changed. */
  async ask(withBase: boolean, given: readonly string[] = []): Promise<TaskAnswers> {
    const former = this.remembered ?? {};
    const prompts = {
      apis: say(
        "The APIs of the task. Leave it empty to use the APIs that your commits and tests name.",
        "本任务的 API。留空则使用提交和测试中写明的 API。",
      ),
      issue: say(
        "The task's issue: its number or its link. You may leave this empty.",
        "任务的 issue 编号或链接，可以留空。",
      ),
      base: say(
        "The branch or commit that your work starts from. Leave it empty to use the release branch.",
        "你的改动所基于的分支或提交。留空则使用它所在的版本分支。",
      ),
    };
    const typed = given.length > 0 ? given.join(" ") : await askText(prompts.apis, former.apis?.join(", "));
    const apis = typed?.split(/[\s,，、]+/).filter(Boolean);
    const issue = await askText(prompts.issue, former.issue);
    const base = withBase ? await askText(prompts.base, former.base) : undefined;

    const known = (await knownCheckouts(this.server)).upstream;
    const audit = {
      label: say("Audit the tests", "审查测试"),
      description: say("runs them here, in a dry run", "在本机模拟运行这些测试"),
      picked: former.audit ?? true,
    };
    const search = {
      label: say("Search PyTorch's tests", "检索 PyTorch 社区用例"),
      description: say("asks for its checkout", "需要选择其代码目录"),
      picked: former.upstream !== undefined,
    };
    const placeHolder = say("What should npukit do for the draft?", "为草稿收集哪些依据");
    const chosen = await answered(
      window.showQuickPick(known ? [audit] : [audit, search], { placeHolder, canPickMany: true }),
    );
    const upstream = known ?? (chosen.includes(search) ? await checkoutOf(this.server, "upstream") : undefined);
    const answers = { apis, issue, base, upstream, audit: chosen.includes(audit) };
    await this.memory.update(this.key, answers);
    return answers;
  }
}
