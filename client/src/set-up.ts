import { type Disposable, type QuickPickItem, ViewColumn, window, workspace } from "vscode";
import { answered, command, tell, warn } from "./commands";
import { say } from "./language";
import { editorPython } from "./python";
import type { Reports } from "./reports";
import type { Server } from "./server";
import { keepChoice, keptChoice } from "./settings";

type PythonItem = QuickPickItem & { readonly executable?: string };

const anotherPython: PythonItem = { label: say("Enter a path...", "输入路径..."), alwaysShow: true };

async function pythonItems(server: Server, named: readonly string[]): Promise<PythonItem[]> {
  return (await server.ask("npukit/pythons", { named })).map(({ executable, version, torch, isUsable }) => ({
    label: `$(${isUsable ? "check" : "circle-slash"}) ${torch ? `PyTorch ${torch}` : say("No PyTorch", "未安装 PyTorch")}`,
    description: `Python ${version}`,
    detail: executable,
    executable,
  }));
}

async function choosePython(server: Server): Promise<void> {
  const uri = window.activeTextEditor?.document.uri;
  const title = say("Choose Python", "选择 Python");
  const placeHolder = say(
    "A Python with PyTorch 2.7.1 or later. The CPU build will do.",
    "需装有 PyTorch 2.7.1 或更高版本，CPU 版即可。",
  );
  const current = workspace.getConfiguration("npukit", uri).get<string>("python");
  const named = [current, await editorPython(uri)].flatMap((each) => each || []);
  const items = pythonItems(server, named).then((found) => [...found, anotherPython]);
  const picked = await answered(window.showQuickPick(items, { title, placeHolder, matchOnDetail: true }));
  const prompt = say("The path of the Python program.", "Python 程序的路径。");
  const python =
    picked.executable ?? (await answered(window.showInputBox({ title, prompt, ignoreFocusOut: true }))).trim();
  if (python === "") return;
  await keepChoice("python", python);
  const { lack } = await server.ask("npukit/pythonLack", { python });
  if (lack) warn(lack);
  else tell(say("Saved as npukit.python.", "已保存到 npukit.python。"));
}

async function checkSetUp(server: Server, reports: Reports): Promise<void> {
  const uri = window.activeTextEditor?.document.uri;
  const request = { uri: uri?.toString(), editorPython: await editorPython(uri) };
  const title = say("npukit: checking the set-up", "npukit：正在检查配置");
  const { page, summary } = await server.askAtLength(title, "npukit/doctor", request);
  await reports.show(say("Set-up", "配置检查"), page, ViewColumn.Active);
  tell(summary);
}

/** Asks for what an environment needs, and adds it to `npukit.environments`. */
async function addEnvironment(server: Server): Promise<void> {
  const title = say("Add an Environment", "添加运行环境");
  const ask = async (prompt: string, value = "", isOptional = false): Promise<string> => {
    const validateInput = (text: string): string | undefined => (isOptional || text.trim() ? undefined : prompt);
    return (await answered(window.showInputBox({ title, prompt, value, validateInput, ignoreFocusOut: true }))).trim();
  };
  const prompts = {
    ssh: say(
      "The host, as you give it to ssh. It must not ask for a password.",
      "主机名，与 ssh 命令中的写法相同。登录不能需要输入密码。",
    ),
    docker: say("The name of the running container.", "正在运行的容器的名称。"),
  };
  const ways: (QuickPickItem & { keys: (keyof typeof prompts)[] })[] = [
    { label: say("On a host, over SSH", "通过 SSH 连接的主机"), keys: ["ssh"] },
    { label: say("In a Docker container on a host", "远程主机上的 Docker 容器"), keys: ["ssh", "docker"] },
    { label: say("In a Docker container here", "本地的 Docker 容器"), keys: ["docker"] },
    { label: say("On this machine", "本机"), keys: [] },
  ];
  const placeHolder = say("Where is the NPU?", "NPU 在哪里？");
  const place: Record<string, string> = {};
  for (const key of (await answered(window.showQuickPick(ways, { title, placeHolder }))).keys)
    place[key] = await ask(prompts[key]);
  const python = await ask(say("The Python there that has torch_npu.", "该环境中装有 torch_npu 的 Python。"), "python");
  const setup = await ask(
    say(
      "A script to source first, such as CANN's set_env.sh. You may leave this empty.",
      "需要先 source 的脚本，例如 CANN 的 set_env.sh。可以留空。",
    ),
    "",
    true,
  );
  const { names } = await server.ask("npukit/environments", {});
  let number = 1;
  while (names.includes(`npu-${number}`)) number++;
  const name = await ask(
    say("A name for it. Pull requests show this name.", "环境名称。PR 中会显示此名称。"),
    `npu-${number}`,
  );
  if (names.includes(name)) {
    const question = say(`There is an environment named ${name} already.`, `已有名为 ${name} 的运行环境。`);
    await answered(window.showWarningMessage(question, { modal: true }, say("Replace It", "替换")));
  }
  // The user's own settings may hold hosts and secrets, which must not be copied into the workspace.
  const others = keptChoice<object>("environments");
  await keepChoice("environments", { ...others, [name]: { ...place, python, ...(setup && { setup }) } });
  tell(say("Saved in npukit.environments.", "已保存到 npukit.environments。"));
}

export function setUpCommands(server: Server, reports: Reports): Disposable[] {
  return [
    command("choosePython", () => choosePython(server)),
    command("checkSetUp", () => checkSetUp(server, reports)),
    command("addEnvironment", () => addEnvironment(server)),
  ];
}
