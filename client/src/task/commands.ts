import { type Disposable, window } from "vscode";
import { checkoutOf } from "../checkouts";
import { showProblems } from "../checks";
import { answered, command, editorCommand, saveForRun, taskCommand } from "../commands";
import { say } from "../language";
import type { Server } from "../server";

async function commitTask(server: Server, api: string): Promise<void> {
  await saveForRun();
  const plan = await server.ask("npukit/commitPlan", { api });
  const ask = async (prompt: string, value: string): Promise<string> => {
    const validateInput = (text: string): string | undefined => (text.trim() ? undefined : prompt);
    const title = say("Commit", "提交");
    return (await answered(window.showInputBox({ title, prompt, value, validateInput, ignoreFocusOut: true }))).trim();
  };
  const branch = plan.branch && (await ask(say("A name for your branch.", "你的分支名称。"), plan.branch));
  const prompt = say(`The message for ${plan.files.join(", ")}.`, `${plan.files.join("、")} 的提交说明。`);
  await server.ask("npukit/commit", { ...plan, branch, message: await ask(prompt, plan.message) });
}

/** The buttons that only the task view has. */
export function taskCommands(server: Server): Disposable[] {
  return [
    // The view searches by itself, once it knows where.
    command("chooseUpstream", () => checkoutOf(server, "upstream")),
    editorCommand("openFile", () => undefined),
    editorCommand("showProblems", showProblems),
    taskCommand("commitTask", ([api]) => api && commitTask(server, api)),
  ];
}
